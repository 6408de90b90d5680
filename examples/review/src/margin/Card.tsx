import { type Suggestion, type Verdict, docEdit } from "@chambers/web/client";
import { memo } from "react";

import { Change } from "../Change";
import { count } from "../wording";
import { Byline } from "./Byline";

interface Props {
  suggestion: Suggestion;
  clause?: string;
  active: boolean;
  /** The suggestions that were made together with it, itself included. */
  revision?: Suggestion[];
  /** All that have a recommendation, if this one has. */
  advised?: Suggestion[];
  disabled: boolean;
  select: (suggestion: Suggestion, byKey: boolean) => void;
  decide: (verdict: Verdict, suggestion: Suggestion, many?: Suggestion[]) => Promise<void>;
}

export const Card = memo(function Card({
  suggestion,
  clause,
  active,
  revision,
  advised,
  disabled,
  select,
  decide,
}: Props) {
  const { id, kind, date, source, comment, description, disturbed } = suggestion;
  const author = suggestion.author || "Unknown author";
  const advice = suggestion.recommendation;
  const layered = layering(suggestion);
  // A disabled button would drop the keyboard's focus.
  const button = (verdict: Verdict, text: string, cards?: Suggestion[]) => (
    <button
      className={cards ? "plain" : verdict}
      aria-disabled={disabled}
      onClick={() => disabled || void decide(verdict, suggestion, cards)}
    >
      {text}
    </button>
  );
  return (
    <section
      className="card"
      data-card={id}
      aria-current={active}
      aria-label={`Suggestion by ${author}${clause ? ` in clause ${clause}` : ""}`}
      tabIndex={-1}
      // A card moves and grows when it becomes active, which must not happen in the middle of a click.
      onFocus={({ relatedTarget, currentTarget }) => {
        if (!currentTarget.contains(relatedTarget) && !currentTarget.matches(":active"))
          select(suggestion, true);
      }}
      onClick={({ target }) => target instanceof HTMLButtonElement || select(suggestion, false)}
    >
      <Byline {...{ author, date, clause }} isAgent={source === "agent"} />
      {source.startsWith("word") && <p className="quiet">Tracked in the Word file</p>}
      {comment && <p className="reason">{comment}</p>}
      <Change {...suggestion} />
      {description && (
        <p className="structure">
          {description}
          {kind === "move" && clause && ` · becomes ${clause}`}
        </p>
      )}
      {advice && (
        <div className="advice">
          <p>
            <bdi>{advice.author}</bdi> advises{" "}
            <b>{advice.decision === docEdit.Decision.ACCEPT ? "accepting" : "rejecting"}</b> it.{" "}
            {advice.explanation}
          </p>
          <footer>
            {button("confirm", "Confirm")}
            {advised && advised.length > 1 && button("confirm", `Confirm all ${advised.length}`, advised)}
          </footer>
        </div>
      )}
      {disturbed && (
        <p className="caution">
          Someone has changed this text since it was suggested. Read it again: it can only be decided by
          itself.
        </p>
      )}
      {layered && <p className="caution">{layered}</p>}
      <footer>
        {button("accept", "Accept")}
        {button("reject", "Reject")}
      </footer>
      {revision && revision.length > 1 && (
        <p className="revision">
          <span>Revision of {revision.length}</span>
          {button("accept", "Accept all", revision)}
          {button("reject", "Reject all", revision)}
        </p>
      )}
    </section>
  );
});

function layering({ acceptedWith, rejectedWith }: Suggestion): string {
  const sentence = (deciding: string, decides: string, others: string[]) =>
    others.length ? `${deciding} it also ${decides} ${count(others.length, "linked suggestion")}.` : "";
  return `${sentence("Accepting", "accepts", acceptedWith)} ${sentence("Rejecting", "rejects", rejectedWith)}`.trim();
}
