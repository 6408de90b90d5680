import type { Audience, CommentPlace, Thread } from "@chambers/web/client";
import { memo } from "react";

import { threadCard } from "../desk/passages";
import { Byline } from "./Byline";
import { CommentForm } from "./CommentForm";

interface Props {
  thread: Thread;
  clause?: string;
  active: boolean;
  live: boolean;
  setActive: (card: string) => void;
  comment: (place: CommentPlace, text: string, audience: Audience) => Promise<void>;
}

export const ThreadCard = memo(function ThreadCard({ thread, clause, active, live, setActive, comment }: Props) {
  const card = threadCard(thread.id);
  return (
    <section
      className="card thread"
      data-card={card}
      aria-current={active}
      aria-label={`Comments${clause ? ` on clause ${clause}` : ""}`}
      tabIndex={0}
      onFocus={({ target, currentTarget }) => target === currentTarget && setActive(card)}
    >
      {thread.comments.map(({ id, author, date, text, audience }, at) => (
        <div key={id} className="comment" data-audience={audience}>
          <Byline author={author || "Unknown author"} date={date} clause={at ? undefined : clause} />
          <p className="audience">{audience === "internal" ? "Internal" : "The other side sees this"}</p>
          {!at && thread.quote && <q className="change">{thread.quote}</q>}
          <p className="words">{text}</p>
        </div>
      ))}
      {thread.resolved && <p className="quiet">Marked as done in Word</p>}
      <CommentForm
        noun="Reply"
        internalOnly={thread.comments[0]?.audience === "internal"}
        live={live}
        send={(text, audience) => comment({ reply_to: thread.id }, text, audience)}
      />
    </section>
  );
});
