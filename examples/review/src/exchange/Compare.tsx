import type { Chambers, ChambersDocument, Entry, docEdit } from "@chambers/web/client";
import { useState } from "react";

import type { Opened } from "../desk/useOpenDocument";
import { when } from "../wording";
import { Awaited, Dialog } from "./Dialog";
import { Differences } from "./Differences";
import { useAnswer } from "./useAnswer";

const ACTIONS: Record<string, string> = {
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
  opened: Opened;
  others: Entry[];
}

export function Compare({ live, ...props }: Props & { live: boolean }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button disabled={!live} onClick={() => setOpen(true)}>
        Compare
      </button>
      {open && (
        <Dialog title="Compare" close={() => setOpen(false)}>
          <Choice {...props} />
        </Dialog>
      )}
    </>
  );
}

function Choice({ chambers, opened: { document, provider }, others }: Props) {
  const [chosen, setChosen] = useState("");
  const { value: versions, problem } = useAnswer(() => provider.saved().then(() => pastVersions(document)));
  const earlier = others.some(({ path }) => path === chosen) ? chambers.document(chosen) : chosen;
  return (
    <>
      <label>
        Show what has changed since
        <select value={chosen} onChange={({ target }) => setChosen(target.value)}>
          <option value="" disabled>
            Choose a document or a version
          </option>
          <optgroup label="Another document of this matter">
            {others.map(({ path, title }) => (
              <option key={path} value={path}>
                {title}
              </option>
            ))}
          </optgroup>
          <optgroup label="An earlier version">
            {versions?.map((version) => (
              <option key={version.contentVersionId} value={version.contentVersionId}>
                {describe(version)}
              </option>
            ))}
          </optgroup>
        </select>
      </label>
      {problem && <Awaited problem={problem} />}
      {chosen && (
        <Differences key={chosen} compare={() => provider.saved().then(() => document.compare(earlier))} />
      )}
    </>
  );
}

function describe({ action, agentName, personName, createTime }: docEdit.Version): string {
  const who = agentName ? `${agentName} for ${personName}` : personName;
  const time = when(new Date(Number(createTime?.seconds ?? 0) * 1000).toISOString());
  return `${ACTIONS[action] ?? action}${who && ` by ${who}`}, ${time}`;
}

/** Newest first. One person's unbroken typing counts as one version, its last. */
async function pastVersions(document: ChambersDocument): Promise<docEdit.Version[]> {
  const all: docEdit.Version[] = [];
  let pageToken = "";
  do {
    const page = await document.versions(pageToken);
    all.push(...page.versions);
    pageToken = page.nextPageToken;
  } while (pageToken);
  return all.filter(({ action, person }, at) => {
    const next = all[at - 1];
    return next && !(action === "type" && next.action === "type" && next.person === person);
  });
}
