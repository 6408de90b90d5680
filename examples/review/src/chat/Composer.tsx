import { useState } from "react";

interface Props {
  name: string;
  working: boolean;
  /** An approval is unanswered. */
  waiting: boolean;
  ask: (text: string) => void;
  stop: () => void;
}

export function Composer({ name, working, waiting, ask, stop }: Props) {
  const [text, setText] = useState("");
  const ready = text.trim() !== "" && !working && !waiting;

  function send() {
    if (!ready) return;
    ask(text.trim());
    setText("");
  }

  return (
    <div className="composer">
      <textarea
        aria-label={`Message to ${name}`}
        placeholder={waiting ? "Approve or deny the step above first" : `Ask ${name}, or give an instruction`}
        spellCheck={false}
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
          event.preventDefault();
          send();
        }}
      />
      {working ? (
        <button onClick={stop}>Stop</button>
      ) : (
        <button className="primary" disabled={!ready} onClick={send}>
          Send
        </button>
      )}
    </div>
  );
}
