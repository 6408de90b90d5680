import type { Suggestion } from "@chambers/web/client";
import { useCallback, useEffect, useLayoutEffect, useMemo, useRef, useState } from "react";

import { elementsOf, light } from "../desk/passages";
import type { Review, Shown, Verdict } from "../desk/review";
import { explain } from "../session";
import { count } from "../wording";
import { Card } from "./Card";
import { focusCard, place } from "./placing";

interface Props {
  shown: Shown;
  sheet: HTMLElement;
  review: Review;
  live: boolean;
  active?: string;
  setActive: (id: string | undefined) => void;
  onNotice: (message: string) => void;
}

export function Margin({
  shown: { suggestions, clauses },
  sheet,
  review,
  live,
  active,
  setActive,
  onNotice,
}: Props) {
  const margin = useRef<HTMLElement>(null);
  /** Cards that are being decided, or have been and are about to go. */
  const [settled, setSettled] = useState<ReadonlySet<Suggestion>>(new Set());
  const revisions = useMemo(() => Map.groupBy(suggestions, (each) => each.revisionId), [suggestions]);

  useLayoutEffect(() => {
    const arrange = () => {
      const texts = elementsOf(sheet, suggestions);
      if (margin.current) place(margin.current, texts, active);
      light("active", texts.get(active ?? "") ?? []);
    };
    // It calls back once at the start, and then only when typing adds or takes away a line.
    const observer = new ResizeObserver(arrange);
    observer.observe(sheet);
    return () => observer.disconnect();
  }, [sheet, suggestions, active]);

  useEffect(() => {
    const follow = ({ target }: Event) =>
      setActive((target as Element).closest<HTMLElement>("[data-suggestion]")?.dataset.suggestion);
    sheet.addEventListener("click", follow);
    return () => sheet.removeEventListener("click", follow);
  }, [sheet, setActive]);

  const select = useCallback(
    (suggestion: Suggestion, byKey: boolean) => {
      setActive(suggestion.id);
      if (byKey) elementsOf(sheet, [suggestion]).get(suggestion.id)?.[0]?.scrollIntoView({ block: "center" });
    },
    [sheet, setActive],
  );

  // Someone who is waiting in the conversation is taken to what arrives. Someone at work in the text is not.
  const known = useRef(suggestions);
  useEffect(() => {
    const before = new Set(known.current.map(({ id }) => id));
    const arrived = suggestions.find(({ id, source }) => source === "agent" && !before.has(id));
    known.current = suggestions;
    if (
      arrived &&
      document.querySelector(".chat:is(:focus-within, :hover)") &&
      !sheet.matches(":focus-within")
    )
      select(arrived, true);
  }, [suggestions, sheet, select]);

  const decide = useCallback(
    async (verdict: Verdict, card: Suggestion, revision?: Suggestion[]) => {
      const all = review.shown?.suggestions ?? [];
      const byKey = document.activeElement?.matches(":focus-visible");
      setSettled(new Set(revision ?? [card]));
      try {
        const { decided, skipped } = await (revision
          ? review.decideRevision(verdict, revision)
          : review.decide(verdict, card));
        setSettled(new Set(all.filter(({ id }) => decided.includes(id))));
        const left = skipped.length
          ? ` Left ${skipped.length} for you to decide singly, as the text has been changed since.`
          : "";
        onNotice(
          `${verdict === "accept" ? "Accepted" : "Rejected"} ${count(decided.length, "suggestion")}.${left}`,
        );
        const onward = [...all.slice(all.indexOf(card)), ...all].find(({ id }) => !decided.includes(id));
        if (byKey) focusCard(onward?.id);
      } catch (error) {
        setSettled(new Set());
        onNotice(explain(error));
      }
    },
    [review, onNotice],
  );

  return (
    <aside className="margin" ref={margin} aria-label="Suggestions">
      {!suggestions.length && (
        <p className="quiet">
          Suggestions appear here, beside their text. Nothing changes until you accept it.
        </p>
      )}
      {suggestions.map((each) => (
        <Card
          key={each.id}
          suggestion={each}
          clause={clauses.get(each.blockIds[0] ?? "")}
          active={each.id === active}
          revision={each.id === active ? revisions.get(each.revisionId) : undefined}
          disabled={!live || settled.has(each)}
          {...{ select, decide }}
        />
      ))}
    </aside>
  );
}
