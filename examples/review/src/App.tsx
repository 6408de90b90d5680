import { useCallback, useState } from "react";

import { Chat } from "./chat/Chat";
import type { CitationTarget } from "./editor/highlights";
import { useOpenDocument } from "./editor/useOpenDocument";
import { useMatter } from "./hooks/useMatter";
import { DocumentListPage } from "./pages/DocumentListPage";
import { DocumentPage } from "./pages/DocumentPage";
import type { Session } from "./session";

export function App({ session }: { session: Session }) {
  const [matter, refresh] = useMatter(session);
  const storageKey = `document:${session.matter}`;
  const [path, setPath] = useState(() => sessionStorage.getItem(storageKey) ?? "");
  const [citation, setCitation] = useState<CitationTarget>();
  const openDocument = useOpenDocument(session, path);
  const title = matter.documents?.find((entry) => entry.path === path)?.title;

  const open = useCallback(
    (next: string, target?: CitationTarget) => {
      const wouldLoseTyping =
        next !== path &&
        openDocument?.provider.state.unsaved &&
        openDocument.provider.state.status !== "live";
      if (
        wouldLoseTyping &&
        !confirm("Your latest typing has not been saved. Leave this document and lose it?")
      )
        return;
      sessionStorage.setItem(storageKey, next);
      setPath(next);
      setCitation(target);
      if (next !== path) void refresh();
    },
    [openDocument, path, refresh, storageKey],
  );

  return (
    <div className="app">
      <title>{title ? `${title} · Chambers` : "Chambers"}</title>
      <header className="app-header">
        <span className="logo">Chambers</span>
        <bdi>{matter.title}</bdi>
      </header>
      <Chat
        session={session}
        documents={matter.documents}
        path={path}
        provider={openDocument?.provider}
        onOpen={open}
        onFinish={refresh}
      />
      {path ? (
        openDocument && (
          <DocumentPage
            key={path}
            {...{ session, openDocument, citation }}
            title={title ?? ""}
            otherDocuments={matter.documents?.filter((entry) => entry.path !== path) ?? []}
            onClose={() => open("")}
          />
        )
      ) : (
        <DocumentListPage session={session} matter={matter} refresh={refresh} onOpen={open} />
      )}
    </div>
  );
}
