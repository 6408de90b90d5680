import type { Audience } from "@chambers/web/client";
import { useState } from "react";

import { errorMessage } from "../session";

interface Props {
  label: "Comment" | "Reply";
  /** An internal thread accepts only internal replies. */
  internalOnly?: boolean;
  live: boolean;
  onSubmit: (text: string, audience: Audience) => Promise<void>;
  onCancel?: () => void;
}

/** Each comment is internal by default, whatever the last one was. If sending fails, the text is kept. */
export function CommentForm({ label, internalOnly, live, onSubmit, onCancel }: Props) {
  const [text, setText] = useState("");
  const [external, setExternal] = useState(false);
  const [sending, setSending] = useState(false);
  const [error, setError] = useState("");

  async function submit() {
    setSending(true);
    setError("");
    try {
      await onSubmit(text, external ? "external" : "internal");
      setText("");
      setExternal(false);
    } catch (failure) {
      setError(errorMessage(failure));
    }
    setSending(false);
  }

  return (
    <div className="comment-form">
      <textarea
        aria-label={label}
        placeholder={label}
        ref={label === "Comment" ? focusWithoutScrolling : undefined}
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
      {error && (
        <p className="error" role="alert">
          {error}
        </p>
      )}
      <footer>
        <button className="primary" disabled={!live || sending || !text.trim()} onClick={() => void submit()}>
          {label} {external ? "to the other side" : "internally"}
        </button>
        {onCancel && <button onClick={onCancel}>Cancel</button>}
      </footer>
    </div>
  );
}

/** A new card starts at the top of the sidebar, and `autoFocus` would scroll there. */
function focusWithoutScrolling(field: HTMLElement | null): void {
  field?.focus({ preventScroll: true });
}
