import { ChambersChatTransport, type ChambersMessage } from "@chambers/web/chat";
import { useEffect, useState } from "react";

import { type Session, errorMessage } from "../session";
import { type ChatContext, Conversation } from "./Conversation";

interface Thread {
  key: number;
  transport: ChambersChatTransport;
  messages: ChambersMessage[];
  error?: string;
}

/** Restores this tab's conversation after a reload, or starts a new one. */
export function Chat({ session, ...context }: ChatContext & { session: Session }) {
  const storageKey = `thread:${session.matter}:${session.agent}`;
  const [threadKey, setThreadKey] = useState(0);
  const [thread, setThread] = useState<Thread>();

  useEffect(() => {
    const transport = new ChambersChatTransport(session.chambers, {
      agent: session.agent,
      scopeRef: session.matter,
      threadId: sessionStorage.getItem(storageKey) ?? "",
      onThread: (id) => sessionStorage.setItem(storageKey, id),
    });
    transport.loadMessages().then(
      (messages) => setThread({ key: threadKey, transport, messages }),
      (error: unknown) => setThread({ key: threadKey, transport, messages: [], error: errorMessage(error) }),
    );
  }, [session, storageKey, threadKey]);

  function onNewThread() {
    sessionStorage.removeItem(storageKey);
    setThreadKey(threadKey + 1);
  }

  return (
    <aside className="chat" aria-label="Conversation">
      {thread && (
        <Conversation
          key={thread.key}
          {...context}
          transport={thread.transport}
          initialMessages={thread.messages}
          loadError={thread.error}
          onNewThread={onNewThread}
        />
      )}
    </aside>
  );
}
