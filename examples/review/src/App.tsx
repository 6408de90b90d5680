import { useCallback, useState } from "react";

import { Chat } from "./chat/Chat";
import { Desk } from "./desk/Desk";
import type { Passage } from "./desk/passages";
import { useOpenDocument } from "./desk/useOpenDocument";
import { Documents } from "./Documents";
import type { Session } from "./session";
import { useMatter } from "./useMatter";

export function App({ session }: { session: Session }) {
  const [matter, refresh] = useMatter(session);
  const remembered = `document:${session.matter}`;
  const [path, setPath] = useState(() => sessionStorage.getItem(remembered) ?? "");
  const [passage, setPassage] = useState<Passage>();
  const opened = useOpenDocument(session, path);
  const title = matter.documents?.find((entry) => entry.path === path)?.title;

  const open = useCallback(
    (next: string, at?: Passage) => {
      const stranded =
        next !== path && opened?.provider.state.unsaved && opened.provider.state.status !== "live";
      if (stranded && !confirm("Your latest typing has not been saved. Leave this document and lose it?"))
        return;
      sessionStorage.setItem(remembered, next);
      setPath(next);
      setPassage(at);
      if (next !== path) void refresh();
    },
    [opened, path, refresh, remembered],
  );

  return (
    <div className="app">
      <title>{title ? `${title} · Chambers` : "Chambers"}</title>
      <header className="masthead">
        <span className="wordmark">Chambers</span>
        <bdi>{matter.title}</bdi>
      </header>
      <Chat
        session={session}
        documents={matter.documents}
        path={path}
        provider={opened?.provider}
        show={open}
        onFinish={refresh}
      />
      {path ? (
        opened && (
          <Desk
            key={path}
            {...{ session, opened, passage }}
            title={title ?? ""}
            others={matter.documents?.filter((entry) => entry.path !== path) ?? []}
            close={() => open("")}
          />
        )
      ) : (
        <Documents session={session} matter={matter} refresh={refresh} open={open} />
      )}
    </div>
  );
}
