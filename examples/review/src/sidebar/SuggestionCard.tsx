import { type Suggestion, type Verdict, docEdit } from "@chambers/web/client";
import { memo } from "react";

import { TextDiff } from "../components/TextDiff";
import { pluralize } from "../format";
import { CardHeader } from "./CardHeader";

interface Props {
  suggestion: Suggestion;
  clause?: string;
  active: boolean;
  /** The suggestions that were made together with it, itself included. */
  revision?: Suggestion[];
  /** All the suggestions that have a recommendation, if this one has one. */
  recommended?: Suggestion[];
  disabled: boolean;
  onSelect: (suggestion: Suggestion, scroll: boolean) => void;
  onDecide: (verdict: Verdict, suggestion: Suggestion, many?: Suggestion[]) => Promise<void>;
}

export const SuggestionCard = memo(function SuggestionCard({
  suggestion,
  clause,
  active,
  revision,
  recommended,
  disabled,
  onSelect,
  onDecide,
}: Props) {
  const { id, kind, date, source, comment, description, disturbed } = suggestion;
  const author = suggestion.author || "Unknown author";
  const recommendation = suggestion.recommendation;
  const linkWarning = describeLinked(suggestion);
  // A disabled button would drop the keyboard's focus.
  const button = (verdict: Verdict, text: string, cards?: Suggestion[]) => (
    <button
      className={cards ? "link" : verdict}
      aria-disabled={disabled}
      onClick={() => disabled || void onDecide(verdict, suggestion, cards)}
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
          onSelect(suggestion, true);
      }}
      onClick={({ target }) => target instanceof HTMLButtonElement || onSelect(suggestion, false)}
    >
      <CardHeader {...{ author, date, clause }} isAgent={source === "agent"} />
      {source.startsWith("word") && <p className="muted">Tracked in the Word file</p>}
      {comment && <p className="explanation">{comment}</p>}
      <TextDiff {...suggestion} />
      {description && (
        <p className="description">
          {description}
          {kind === "move" && clause && ` · becomes ${clause}`}
        </p>
      )}
      {recommendation && (
        <div className="recommendation">
          <p>
            <bdi>{recommendation.author}</bdi> advises{" "}
            <b>{recommendation.decision === docEdit.Decision.ACCEPT ? "accepting" : "rejecting"}</b> it.{" "}
            {recommendation.explanation}
          </p>
          <footer>
            {button("confirm", "Confirm")}
            {recommended &&
              recommended.length > 1 &&
              button("confirm", `Confirm all ${recommended.length}`, recommended)}
          </footer>
        </div>
      )}
      {disturbed && (
        <p className="warning">
          Someone has changed this text since it was suggested. Read it again: it can only be decided by
          itself.
        </p>
      )}
      {linkWarning && <p className="warning">{linkWarning}</p>}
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

function describeLinked({ acceptedWith, rejectedWith }: Suggestion): string {
  const sentence = (deciding: string, decides: string, linked: string[]) =>
    linked.length ? `${deciding} it also ${decides} ${pluralize(linked.length, "linked suggestion")}.` : "";
  return `${sentence("Accepting", "accepts", acceptedWith)} ${sentence("Rejecting", "rejects", rejectedWith)}`.trim();
}
