import type { Suggestion } from "@chambers/web/client";
import { useEffect, useEffectEvent } from "react";

import { count } from "../wording";
import { focusCard } from "./placing";

/** Goes from card to card: also with F8 and Shift+F8, from anywhere on the page. */
export function Stepper({ suggestions, active }: { suggestions: Suggestion[]; active?: string }) {
  const at = suggestions.findIndex(({ id }) => id === active);
  const step = (by: number) =>
    focusCard(suggestions.at((at < 0 ? Math.min(by, 0) : at + by) % suggestions.length)?.id);
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    if (event.key !== "F8") return;
    event.preventDefault();
    step(event.shiftKey ? -1 : 1);
  });
  useEffect(() => {
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);

  const none = !suggestions.length;
  return (
    <div className="stepper" role="group" aria-label="Suggestions">
      <span role="status">
        {none
          ? "No suggestions"
          : `${at < 0 ? "" : `${at + 1} of `}${count(suggestions.length, "suggestion")}`}
      </span>
      <button
        aria-label="Previous suggestion"
        title="Previous (Shift+F8)"
        disabled={none}
        onClick={() => step(-1)}
      >
        ↑
      </button>
      <button aria-label="Next suggestion" title="Next (F8)" disabled={none} onClick={() => step(1)}>
        ↓
      </button>
    </div>
  );
}
