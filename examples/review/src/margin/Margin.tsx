import type { Audience, CommentAction, CommentPlace, Suggestion, Thread, Verdict } from "@chambers/web/client";
import { useCallback, useEffect, useLayoutEffect, useMemo, useRef, useState } from "react";

import { blockOf, commentedIn, elementsOf, light, threadCard } from "../desk/passages";
import type { Shown } from "../desk/review";
import type { Selected } from "../desk/selection";
import type { Opened } from "../desk/useOpenDocument";
import { explain } from "../session";
import { count } from "../wording";
import { Card } from "./Card";
import { CommentForm } from "./CommentForm";
import { focusCard, place } from "./placing";
import { ThreadCard } from "./ThreadCard";

/** The card of a comment that is being written. */
export const DRAFT = "new comment";

const DONE = { accept: "Accepted", reject: "Rejected", confirm: "Followed the advice on" };

interface Props {
  shown: Shown;
  sheet: HTMLElement;
  opened: Opened;
  live: boolean;
  active?: string;
  setActive: (id: string | undefined) => void;
  draft?: Selected;
  endDraft: () => void;
  onNotice: (message: string) => void;
}

export function Margin({
  shown: { suggestions, threads, clauses },
  sheet,
  opened,
  live,
  active,
  setActive,
  draft,
  endDraft,
  onNotice,
}: Props) {
  const { review } = opened;
  const margin = useRef<HTMLElement>(null);
  /** Cards that are being decided, or have been and are about to go. */
  const [settled, setSettled] = useState<ReadonlySet<Suggestion>>(new Set());
  const revisions = useMemo(() => Map.groupBy(suggestions, (each) => each.revisionId), [suggestions]);
  const advised = useMemo(() => suggestions.filter((each) => each.recommendation), [suggestions]);

  useLayoutEffect(() => {
    const arrange = () => {
      const texts = new Map([...elementsOf(sheet, suggestions), ...commentedIn(sheet, threads)]);
      if (draft) texts.set(DRAFT, [blockOf(sheet, draft.block_id) ?? sheet]);
      if (margin.current) place(margin.current, texts, active);
      light("active", texts.get(active ?? "") ?? []);
    };
    // It calls back once at the start, and then only when typing adds or takes away a line.
    const observer = new ResizeObserver(arrange);
    for (const each of [sheet, ...(margin.current?.querySelectorAll(".thread") ?? [])]) observer.observe(each);
    return () => observer.disconnect();
  }, [sheet, suggestions, threads, draft, active]);

  useEffect(() => {
    const follow = ({ target }: Event) => {
      const marked = (target as Element).closest<HTMLElement>("[data-suggestion], [data-comment]")?.dataset;
      setActive(marked?.comment ? threadCard(marked.comment) : marked?.suggestion);
    };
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
    async (verdict: Verdict, card: Suggestion, many?: Suggestion[]) => {
      const all = review.shown?.suggestions ?? [];
      const byKey = document.activeElement?.matches(":focus-visible");
      setSettled(new Set(many ?? [card]));
      try {
        const { decided, skipped } = await (many
          ? review.decideMany(verdict, many)
          : review.decide(verdict, card));
        setSettled(new Set(all.filter(({ id }) => decided.includes(id))));
        const why = `the text has been changed since${verdict === "confirm" ? " or the advice conflicts" : ""}`;
        const left = skipped.length ? ` Left ${skipped.length} for you to decide singly, as ${why}.` : "";
        onNotice(`${DONE[verdict]} ${count(decided.length, "suggestion")}.${left}`);
        const onward = [...all.slice(all.indexOf(card)), ...all].find(({ id }) => !decided.includes(id));
        if (byKey) focusCard(onward?.id);
      } catch (error) {
        setSettled(new Set());
        onNotice(explain(error));
      }
    },
    [review, onNotice],
  );

  const comment = useCallback(
    async (on: CommentPlace, text: string, audience: Audience) => {
      await opened.provider.saved();
      await opened.document.comment(on, text, audience);
    },
    [opened],
  );

  const decideComments = useCallback(
    (action: CommentAction, comments: Thread["comments"]) => {
      opened.document.decideComments(action, comments).catch((error: unknown) => onNotice(explain(error)));
    },
    [opened, onNotice],
  );

  return (
    <aside className="margin" ref={margin} aria-label="Suggestions and comments">
      {!suggestions.length && !threads.length && !draft && (
        <p className="quiet">
          Suggestions appear here, beside their text. Nothing changes until you accept it.
        </p>
      )}
      {suggestions.map((each) => (
        <Card
          key={each.id}
          suggestion={each}
          clause={each.blockIds.map((id) => clauses.get(id)).find(Boolean)}
          active={each.id === active}
          revision={each.id === active ? revisions.get(each.revisionId) : undefined}
          advised={each.recommendation && advised}
          disabled={!live || settled.has(each)}
          {...{ select, decide }}
        />
      ))}
      {threads.map((each) => (
        <ThreadCard
          key={each.id}
          thread={each}
          clause={clauses.get(each.blockId)}
          active={threadCard(each.id) === active}
          {...{ live, setActive, comment, decideComments }}
        />
      ))}
      {draft && (
        <section className="card thread" data-card={DRAFT} aria-current aria-label="New comment">
          {draft.find ? <q className="change">{draft.find}</q> : <p className="quiet">On this paragraph</p>}
          <CommentForm
            noun="Comment"
            live={live}
            send={(text, audience) => comment(draft, text, audience).then(endDraft)}
            cancel={endDraft}
          />
        </section>
      )}
    </aside>
  );
}
