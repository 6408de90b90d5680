import type { Suggestion } from "@chambers/web/client";
import { useEffect, useEffectEvent } from "react";

import { pluralize } from "../format";
import { focusCard } from "./cardLayout";

/** Moves to the previous or next suggestion. F8 and Shift+F8 do the same from anywhere on the page. */
export function SuggestionNav({ suggestions, active }: { suggestions: Suggestion[]; active?: string }) {
  const index = suggestions.findIndex(({ id }) => id === active);
  const step = (by: number) =>
    focusCard(suggestions.at((index < 0 ? Math.min(by, 0) : index + by) % suggestions.length)?.id);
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
    <div className="suggestion-nav" role="group" aria-label="Suggestions">
      <span role="status">
        {none
          ? "No suggestions"
          : `${index < 0 ? "" : `${index + 1} of `}${pluralize(suggestions.length, "suggestion")}`}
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
