import type { ChambersProvider, SyncState } from "@chambers/web/sync";
import { type ReactNode, useCallback, useSyncExternalStore } from "react";

import { colourOf, initials } from "../wording";
import type { Opened } from "./useOpenDocument";

interface Props {
  opened: Opened;
  title: string;
  close: () => void;
  children: ReactNode;
}

export function Toolbar({ opened: { provider, person }, title, close, children }: Props) {
  return (
    <div className="toolbar">
      <button className="plain" onClick={close}>
        Documents
      </button>
      <span className="quiet" aria-hidden>
        /
      </span>
      <h1>
        <bdi>{title}</bdi>
      </h1>
      <Status provider={provider} />
      <People provider={provider} self={person} />
      {children}
    </div>
  );
}

/** It changes at every keystroke, so it goes round React, which walks the whole editor before each update. */
function Status({ provider }: { provider: ChambersProvider }) {
  const follow = useCallback(
    (element: HTMLElement) => {
      const show = () => {
        element.dataset.status = provider.state.status;
        element.textContent = statusOf(provider.state);
      };
      show();
      return provider.subscribe(show);
    },
    [provider],
  );
  return <span className="sync" ref={follow} />;
}

function statusOf({ status, unsaved }: SyncState): string {
  return {
    connecting: "Connecting…",
    live: unsaved ? "Saving…" : "Saved",
    offline: "Offline",
    ended: "Closed",
  }[status];
}

function People({ provider: { awareness }, self }: { provider: ChambersProvider; self: string }) {
  const subscribe = useCallback(
    (changed: () => void) => {
      awareness.on("change", changed);
      return () => awareness.off("change", changed);
    },
    [awareness],
  );
  const present = useSyncExternalStore(subscribe, () => {
    const users = [...awareness.getStates().values()].map(
      ({ user }) => user as { id?: string; name?: string } | undefined,
    );
    return JSON.stringify([
      ...new Map(users.flatMap((user) => (user?.name && user.id !== self ? [[user.id, user.name]] : []))),
    ]);
  });
  return (
    <ul className="people" aria-label="Also here">
      {(JSON.parse(present) as [string, string][]).map(([id, name]) => (
        <li key={id} className="avatar" style={{ background: colourOf(id) }} title={name} aria-label={name}>
          {initials(name)}
        </li>
      ))}
    </ul>
  );
}
