import type { Chambers, ChambersDocument, Comparison, Entry, docEdit } from "@chambers/web/client";
import { useState } from "react";

import { Dialog, LoadingOrError } from "../components/Dialog";
import { TextDiff } from "../components/TextDiff";
import type { OpenDocument } from "../editor/useOpenDocument";
import { formatTime, pluralize } from "../format";
import { useAsync } from "../hooks/useAsync";
import { saveFile } from "./saveFile";

const ACTION_LABELS: Record<string, string> = {
  upload: "Uploaded",
  create: "Created",
  edit: "Marked up",
  type: "Typed in",
  accept: "Changes accepted",
  reject: "Changes rejected",
  confirm: "Advice confirmed",
  resolve: "Comment resolved",
  reopen: "Comment reopened",
  "delete-comment": "Comment deleted",
  restore: "Restored from a backup",
};

interface Props {
  chambers: Chambers;
  openDocument: OpenDocument;
  otherDocuments: Entry[];
}

export function CompareButton({ live, ...props }: Props & { live: boolean }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button disabled={!live} onClick={() => setOpen(true)}>
        Compare
      </button>
      {open && (
        <Dialog title="Compare" onClose={() => setOpen(false)}>
          <CompareForm {...props} />
        </Dialog>
      )}
    </>
  );
}

function CompareForm({ chambers, openDocument: { document, provider }, otherDocuments }: Props) {
  const [chosen, setChosen] = useState("");
  const { value: versions, error } = useAsync(() => provider.saved().then(() => listPastVersions(document)));
  const earlier = otherDocuments.some(({ path }) => path === chosen) ? chambers.document(chosen) : chosen;
  return (
    <>
      <label>
        Show what has changed since
        <select value={chosen} onChange={({ target }) => setChosen(target.value)}>
          <option value="" disabled>
            Choose a document or a version
          </option>
          <optgroup label="Another document of this matter">
            {otherDocuments.map(({ path, title }) => (
              <option key={path} value={path}>
                {title}
              </option>
            ))}
          </optgroup>
          <optgroup label="An earlier version">
            {versions?.map((version) => (
              <option key={version.contentVersionId} value={version.contentVersionId}>
                {describeVersion(version)}
              </option>
            ))}
          </optgroup>
        </select>
      </label>
      {error && <LoadingOrError error={error} />}
      {chosen && (
        <ComparisonResult
          key={chosen}
          compare={() => provider.saved().then(() => document.compare(earlier))}
        />
      )}
    </>
  );
}

function describeVersion({ action, agentName, personName, createTime }: docEdit.Version): string {
  const who = agentName ? `${agentName} for ${personName}` : personName;
  const time = formatTime(new Date(Number(createTime?.seconds ?? 0) * 1000).toISOString());
  return `${ACTION_LABELS[action] ?? action}${who && ` by ${who}`}, ${time}`;
}

/** Lists versions, newest first. Consecutive typing by one person is listed once, as its last version. */
async function listPastVersions(document: ChambersDocument): Promise<docEdit.Version[]> {
  const all: docEdit.Version[] = [];
  let pageToken = "";
  do {
    const page = await document.versions(pageToken);
    all.push(...page.versions);
    pageToken = page.nextPageToken;
  } while (pageToken);
  return all.filter(({ action, person }, index) => {
    const next = all[index - 1];
    return next && !(action === "type" && next.action === "type" && next.person === person);
  });
}

function ComparisonResult({ compare }: { compare: () => Promise<Comparison> }) {
  const { value, error } = useAsync(compare);
  if (!value) return <LoadingOrError error={error} />;
  const { file, changes, untracked, notShown } = value;
  const allUntracked = JSON.stringify(untracked) === JSON.stringify(changes);
  const total = changes.length + notShown.length;
  const summary = untracked.length ? "The texts match only with their tracked changes" : "The two texts are the same";
  return (
    <>
      {untracked.length > 0 && !allUntracked && (
        <section aria-label="Not tracked">
          <h3 className="warning">{pluralize(untracked.length, "change")} that no tracked change shows</h3>
          <DifferenceList differences={untracked} />
        </section>
      )}
      <section aria-label="All differences">
        <h3>{total ? `${pluralize(total, "difference")} in all` : summary}</h3>
        {notShown.length > 0 && (
          <section aria-label="Not in the redline">
            <p className="warning">The redline cannot show:</p>
            <ul className="result-list">
              {notShown.map((line, index) => (
                <li key={index}>{line}</li>
              ))}
            </ul>
            {changes.length > 0 && <p>The redline shows:</p>}
          </section>
        )}
        {untracked.length > 0 && allUntracked && (
          <p className="warning">No tracked change shows any of these.</p>
        )}
        <DifferenceList differences={changes} />
      </section>
      <p className="muted">Both are read as if their pending changes were accepted.</p>
      <button className="primary" onClick={() => saveFile(file)}>
        Download the redline
      </button>
    </>
  );
}

function DifferenceList({ differences }: { differences: docEdit.Difference[] }) {
  return (
    <ul className="result-list">
      {differences.map((item, index) => (
        <li key={index}>
          <span className="muted">{item.where}</span>
          <TextDiff {...item} />
          {item.description && <p className="description">{item.description}</p>}
        </li>
      ))}
    </ul>
  );
}
