import { isSuggesting, setSuggesting } from "@chambers/web";
import type { ChambersProvider, SyncState } from "@chambers/web/sync";
import { type ReactNode, useCallback, useSyncExternalStore } from "react";

import { avatarColour, initials } from "../format";
import type { OpenDocument } from "./useOpenDocument";

interface Props {
  openDocument: OpenDocument;
  title: string;
  onClose: () => void;
  children: ReactNode;
}

export function Toolbar({ openDocument: { provider, person }, title, onClose, children }: Props) {
  return (
    <div className="toolbar">
      <button className="link" onClick={onClose}>
        Documents
      </button>
      <span className="muted" aria-hidden>
        /
      </span>
      <h1>
        <bdi>{title}</bdi>
      </h1>
      <SyncStatus provider={provider} />
      <PresenceList provider={provider} self={person} />
      <select
        aria-label="Mode"
        title="Suggesting marks each change for review. Editing changes the text directly."
        defaultValue={isSuggesting(provider.doc) ? "suggesting" : "editing"}
        onChange={({ target }) => setSuggesting(provider.doc, target.value === "suggesting")}
      >
        <option value="suggesting">Suggesting</option>
        <option value="editing">Editing</option>
      </select>
      {children}
    </div>
  );
}

/** The status changes at every keystroke, so it bypasses React, which walks the whole editor before each update. */
function SyncStatus({ provider }: { provider: ChambersProvider }) {
  const bindElement = useCallback(
    (element: HTMLDivElement) => {
      const render = () => {
        element.dataset.status = provider.state.status;
        element.textContent = statusLabel(provider.state);
      };
      render();
      return provider.subscribe(render);
    },
    [provider],
  );
  return (
    <div className="sync">
      <div className="sync-status" ref={bindElement} />
    </div>
  );
}

function statusLabel({ status, unsaved }: SyncState): string {
  return {
    connecting: "Connecting…",
    live: unsaved ? "Saving…" : "Saved",
    offline: "Offline",
    ended: "Closed",
  }[status];
}

function PresenceList({ provider: { awareness }, self }: { provider: ChambersProvider; self: string }) {
  const subscribe = useCallback(
    (onChange: () => void) => {
      awareness.on("change", onChange);
      return () => awareness.off("change", onChange);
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
    <ul className="presence-list" aria-label="Also here">
      {(JSON.parse(present) as [string, string][]).map(([id, name]) => (
        <li
          key={id}
          className="avatar"
          style={{ background: avatarColour(name) }}
          title={name}
          aria-label={name}
        >
          {initials(name)}
        </li>
      ))}
    </ul>
  );
}
