import type { Audience, CommentAction, CommentPlace, Thread } from "@chambers/web/client";
import { memo } from "react";

import { threadCard } from "../desk/passages";
import { count } from "../wording";
import { Byline } from "./Byline";
import { CommentForm } from "./CommentForm";

interface Props {
  thread: Thread;
  clause?: string;
  active: boolean;
  live: boolean;
  setActive: (card: string) => void;
  comment: (place: CommentPlace, text: string, audience: Audience) => Promise<void>;
  decideComments: (action: CommentAction, comments: Thread["comments"]) => void;
}

export const ThreadCard = memo(function ThreadCard({
  thread,
  clause,
  active,
  live,
  setActive,
  comment,
  decideComments,
}: Props) {
  const card = threadCard(thread.id);
  const { comments, resolved } = thread;

  function remove(at: number) {
    const replies = at ? 0 : comments.length - 1;
    const what = at ? "this reply" : `this comment${replies ? ` and ${count(replies, "answer")} to it` : ""}`;
    if (confirm(`Delete ${what}?`)) decideComments("delete", at ? comments.slice(at, at + 1) : comments);
  }

  return (
    <section
      className="card thread"
      data-card={card}
      data-resolved={resolved}
      aria-current={active}
      aria-label={`${resolved ? "Resolved comments" : "Comments"}${clause ? ` on clause ${clause}` : ""}`}
      tabIndex={0}
      onFocus={({ target, currentTarget }) => target === currentTarget && setActive(card)}
    >
      {comments.map(({ id, author, date, text, audience }, at) => (
        <div key={id} className="comment" data-audience={audience}>
          <Byline author={author || "Unknown author"} date={date} clause={at ? undefined : clause} />
          <div className="standing">
            <p className="audience">{audience === "internal" ? "Internal" : "The other side sees this"}</p>
            {!at && (
              <button
                className="plain"
                disabled={!live}
                onClick={() => decideComments(resolved ? "reopen" : "resolve", comments)}
              >
                {resolved ? "Reopen" : "Resolve"}
              </button>
            )}
            <button className="plain" disabled={!live} onClick={() => remove(at)}>
              Delete
            </button>
          </div>
          {!at && thread.quote && <q className="change">{thread.quote}</q>}
          <p className="words">{text}</p>
        </div>
      ))}
      {resolved && <p className="quiet">✓ Resolved</p>}
      <CommentForm
        noun="Reply"
        internalOnly={comments[0]?.audience === "internal"}
        live={live}
        send={(text, audience) => comment({ reply_to: thread.id }, text, audience)}
      />
    </section>
  );
});
