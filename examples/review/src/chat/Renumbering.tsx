import type { BatchResult } from "@chambers/web/client";

import { count } from "../wording";

/** What a batch does to the numbering, if it is accepted. References start open, since someone must mend them. */
export function Renumbering({ renumbered, references, unlisted }: BatchResult) {
  return (
    <>
      {renumbered.length > 0 && (
        <details className="renumbering">
          <summary>Renumbers {count(renumbered.length, "clause")}</summary>
          <ul>
            {renumbered.map((each) => (
              <li key={each.block_id}>{shift(each)}</li>
            ))}
          </ul>
        </details>
      )}
      {references.length > 0 && (
        <details className="renumbering caution" open>
          <summary>Breaks {count(references.length, "cross-reference")}</summary>
          <ul>
            {references.map((each, at) => (
              <li key={at}>
                {each.label ?? "A paragraph"} cites <q>{each.text}</q>, and {shift(each)}
              </li>
            ))}
          </ul>
        </details>
      )}
      {unlisted && <p className="renumbering">{unlisted}</p>}
    </>
  );
}

function shift(label: BatchResult["renumbered"][number]): string {
  return label.new ? `${label.old} becomes ${label.new}` : `${label.old} goes`;
}
