import { useChat } from "@ai-sdk/react";
import {
  type ChambersChatTransport,
  type ChambersMessage,
  type TurnBody,
  approvalsAnswered,
} from "@chambers/web/chat";
import type { Entry } from "@chambers/web/client";
import type { ChambersProvider } from "@chambers/web/sync";
import { useLayoutEffect, useRef } from "react";

import type { Passage } from "../desk/passages";
import { explain } from "../session";
import { Composer } from "./Composer";
import { Reply } from "./Reply";

const OPENING = "We act for the Customer. Review this draft and mark it up in our favour.";

export interface Surroundings {
  documents?: Entry[];
  /** Of the open document, if there is one. */
  path: string;
  provider?: ChambersProvider;
  show: (path: string, passage?: Passage) => void;
  onFinish: () => Promise<void>;
}

interface Props extends Surroundings {
  transport: ChambersChatTransport;
  earlier: ChambersMessage[];
  loadError?: string;
  beginAgain: () => void;
}

export function Conversation({
  transport,
  earlier,
  loadError,
  beginAgain,
  documents,
  path,
  provider,
  show,
  onFinish,
}: Props) {
  const { messages, status, error, sendMessage, stop, addToolApprovalResponse } = useChat<ChambersMessage>({
    transport,
    messages: earlier,
    resume: !loadError,
    sendAutomaticallyWhen: approvalsAnswered,
    experimental_throttle: 40,
    onFinish: () => void onFinish(),
  });
  const working = status === "submitted" || status === "streaming";
  const last = messages.at(-1);
  const waiting = !working && last?.metadata?.ending === "awaiting-approval";
  const about = messages.findLast(({ metadata }) => metadata?.model)?.metadata;
  const name = about?.agentName ?? "Lawrence";

  const log = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (following.current) log.current?.scrollTo({ top: log.current.scrollHeight, behavior: "instant" });
  }, [messages, status]);

  async function ask(text: string) {
    following.current = true;
    // The agent should read the latest typing. Offline, the message's own failure says more than waiting would.
    if (provider?.state.status === "live") await provider.saved().catch(() => undefined);
    await sendMessage({ text }, { body: { attachments: path ? [path] : [] } satisfies TurnBody });
  }

  return (
    <>
      <header>
        <h2>{name}</h2>
        {messages.length > 0 || loadError ? (
          <button className="plain" disabled={working || waiting} onClick={beginAgain}>
            New conversation
          </button>
        ) : null}
      </header>
      {about?.model === "scripted" && (
        <p className="banner" role="note">
          <b>Scripted model.</b> These replies follow a fixed script. Set ANTHROPIC_API_KEY to use Claude.
        </p>
      )}
      <div
        className="log"
        role="log"
        aria-busy={working}
        tabIndex={0}
        ref={log}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
          following.current = scrollHeight - scrollTop - clientHeight < 60;
        }}
      >
        {!messages.length && !loadError && (
          <div className="welcome">
            <p>{name} reads this matter and proposes changes as tracked suggestions. You decide each one.</p>
            {path ? (
              <button onClick={() => void ask(OPENING)}>{OPENING}</button>
            ) : (
              <p className="quiet">Open a document to begin.</p>
            )}
          </div>
        )}
        {messages.map((message) =>
          message.role === "user" ? (
            <p key={message.id} className="question">
              {message.parts.map((part) => (part.type === "text" ? part.text : ""))}
            </p>
          ) : (
            <Reply
              key={message.id}
              {...{ message, documents, show }}
              running={working && message === last}
              answer={addToolApprovalResponse}
            />
          ),
        )}
        {working && <p className="working quiet">Working…</p>}
        {(loadError ?? (error && !last?.metadata?.errorText)) && (
          <p className="problem" role="alert">
            {loadError ?? explain(error)}
          </p>
        )}
      </div>
      <Composer {...{ name, working, waiting }} ask={(text) => void ask(text)} stop={() => void stop()} />
    </>
  );
}
