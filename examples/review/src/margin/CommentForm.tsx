import type { Audience } from "@chambers/web/client";
import { useState } from "react";

import { explain } from "../session";

interface Props {
  noun: "Comment" | "Reply";
  /** An internal thread takes nothing for the other side. */
  internalOnly?: boolean;
  live: boolean;
  send: (text: string, audience: Audience) => Promise<void>;
  cancel?: () => void;
}

/** Each comment starts as internal, whatever the last one was. One that is refused keeps its words. */
export function CommentForm({ noun, internalOnly, live, send, cancel }: Props) {
  const [text, setText] = useState("");
  const [external, setExternal] = useState(false);
  const [sending, setSending] = useState(false);
  const [problem, setProblem] = useState("");

  async function submit() {
    setSending(true);
    setProblem("");
    try {
      await send(text, external ? "external" : "internal");
      setText("");
      setExternal(false);
    } catch (error) {
      setProblem(explain(error));
    }
    setSending(false);
  }

  return (
    <div className="comment-form">
      <textarea
        aria-label={noun}
        placeholder={noun}
        ref={noun === "Comment" ? focusInPlace : undefined}
        spellCheck={false}
        maxLength={10_000}
        readOnly={sending}
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
      {!internalOnly && (
        <label>
          <input type="checkbox" checked={external} onChange={({ target }) => setExternal(target.checked)} />
          Let the other side see this
        </label>
      )}
      {problem && (
        <p className="problem" role="alert">
          {problem}
        </p>
      )}
      <footer>
        <button className="primary" disabled={!live || sending || !text.trim()} onClick={() => void submit()}>
          {noun} {external ? "to the other side" : "internally"}
        </button>
        {cancel && <button onClick={cancel}>Cancel</button>}
      </footer>
    </div>
  );
}

/** A new card starts at the top of the margin, to which `autoFocus` would scroll. */
function focusInPlace(field: HTMLElement | null): void {
  field?.focus({ preventScroll: true });
}
