import { ChambersChatTransport, type ChambersMessage } from "@chambers/web/chat";
import { useEffect, useState } from "react";

import { type Session, explain } from "../session";
import { Conversation, type Surroundings } from "./Conversation";

interface Thread {
  key: number;
  transport: ChambersChatTransport;
  messages: ChambersMessage[];
  error?: string;
}

/** Brings back this tab's conversation after a reload, or begins a new one. */
export function Chat({ session, ...surroundings }: Surroundings & { session: Session }) {
  const remembered = `thread:${session.matter}:${session.agent}`;
  const [begun, setBegun] = useState(0);
  const [thread, setThread] = useState<Thread>();

  useEffect(() => {
    const transport = new ChambersChatTransport(session.chambers, {
      agent: session.agent,
      scopeRef: session.matter,
      threadId: sessionStorage.getItem(remembered) ?? "",
      onThread: (id) => sessionStorage.setItem(remembered, id),
    });
    transport.loadMessages().then(
      (messages) => setThread({ key: begun, transport, messages }),
      (error: unknown) => setThread({ key: begun, transport, messages: [], error: explain(error) }),
    );
  }, [session, remembered, begun]);

  function beginAgain() {
    sessionStorage.removeItem(remembered);
    setBegun(begun + 1);
  }

  return (
    <aside className="chat" aria-label="Conversation">
      {thread && (
        <Conversation
          key={thread.key}
          {...surroundings}
          transport={thread.transport}
          earlier={thread.messages}
          loadError={thread.error}
          beginAgain={beginAgain}
        />
      )}
    </aside>
  );
}
