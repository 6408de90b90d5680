import type { Comparison, docEdit } from "@chambers/web/client";

import { Change } from "../Change";
import { count } from "../wording";
import { Awaited } from "./Dialog";
import { save } from "./save";
import { useAnswer } from "./useAnswer";

export function Differences({ compare }: { compare: () => Promise<Comparison> }) {
  const { value, problem } = useAnswer(compare);
  if (!value) return <Awaited problem={problem} />;
  const { file, changes, untracked, notShown } = value;
  const allUntracked = JSON.stringify(untracked) === JSON.stringify(changes);
  return (
    <>
      {untracked.length > 0 && !allUntracked && (
        <section aria-label="Not tracked">
          <h3 className="caution">{count(untracked.length, "change")} that no tracked change shows</h3>
          <List differences={untracked} />
        </section>
      )}
      <section aria-label="All differences">
        <h3>{changes.length ? `${count(changes.length, "difference")} in all` : "The two texts are the same"}</h3>
        {untracked.length > 0 && allUntracked && (
          <p className="caution">No tracked change shows any of these.</p>
        )}
        <List differences={changes} />
      </section>
      {notShown.length > 0 && <p className="caution">The redline cannot show: {notShown.join(", ")}.</p>}
      <p className="quiet">Both are read as if their pending changes were accepted.</p>
      <button className="primary" onClick={() => save(file)}>
        Download the redline
      </button>
    </>
  );
}

function List({ differences }: { differences: docEdit.Difference[] }) {
  return (
    <ul className="findings">
      {differences.map((each, at) => (
        <li key={at}>
          <span className="quiet">{each.where}</span>
          <Change {...each} />
          {each.description && <p className="structure">{each.description}</p>}
        </li>
      ))}
    </ul>
  );
}
