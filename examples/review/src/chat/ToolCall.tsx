import type { BatchResult, Chambers } from "@chambers/web/client";
import {
  type ChatAddToolApproveResponseFunction,
  type DynamicToolUIPart,
  type ToolUIPart,
  getToolName,
} from "ai";

import { pluralize } from "../format";
import { ApprovalCard } from "./ApprovalCard";

const VERBS: Record<string, [imperative: string, progressive: string, past: string]> = {
  read: ["Read", "Reading", "Read"],
  list: ["Look through", "Looking through", "Looked through"],
  stat: ["Check", "Checking", "Checked"],
  search: ["Search the matter", "Searching the matter", "Searched the matter"],
  create: ["Add to", "Adding to", "Added to"],
  edit: ["Change", "Changing", "Changed"],
  "mark up": ["Mark up", "Marking up", "Marked up"],
  "dry run": ["Plan changes to", "Planning changes to", "Planned changes to"],
  help: ["Read the instructions", "Reading the instructions", "Read the instructions"],
  legal_search: ["Search the authorities", "Searching the authorities", "Searched the authorities"],
  fill_form: ["Fill in a form", "Filling in a form", "Filled in a form"],
};

interface Props {
  part: ToolUIPart | DynamicToolUIPart;
  chambers: Chambers;
  running: boolean;
  /** The run is over, so nothing can be approved. */
  ended: boolean;
  titleOf: (path: string) => string | undefined;
  onApproval: ChatAddToolApproveResponseFunction;
}

/** Describes one tool call in terms that a lawyer knows. */
export function ToolCall({ part, chambers, running, ended, titleOf, onApproval }: Props) {
  const tool = getToolName(part);
  const { path, ...rest } = (part.input ?? {}) as Record<string, unknown>;
  const action = tool === "edit" ? kindOfEdit(path, rest.body) : tool;
  const [imperative, progressive, past] = VERBS[action] ?? [`Use ${tool}`, `Using ${tool}`, `Used ${tool}`];
  const target = typeof path === "string" && <bdi>{titleOf(path) ?? path.split("://")[0]}</bdi>;

  if (part.state === "approval-requested" && !ended) {
    const editsDocument = tool === "edit" && action !== "edit" && typeof path === "string";
    return (
      <ApprovalCard
        heading={
          <>
            {imperative} {target}
          </>
        }
        input={rest}
        documentPath={editsDocument ? path : undefined}
        chambers={chambers}
        disabled={running}
        onAnswer={(approved) => void onApproval({ id: part.approval.id, approved })}
      />
    );
  }
  const batch =
    action === "mark up" && part.state === "output-available" ? parseBatchResult(part.output) : undefined;
  const [state, verb, detail] =
    part.state === "output-available"
      ? ["done", past, batch && summarizeBatch(batch)]
      : part.state === "output-error"
        ? ["failed", `Could not ${imperative.toLowerCase()}`, part.errorText]
        : part.state === "output-denied"
          ? ["failed", `Did not ${imperative.toLowerCase()}`, "You denied it."]
          : part.state === "approval-requested"
            ? ["failed", `Did not ${imperative.toLowerCase()}`, "It was not approved."]
            : part.state === "approval-responded"
              ? [running ? "running" : "stopped", imperative, running ? "Waiting for the result…" : ""]
              : [running ? "running" : "stopped", progressive, ""];
  return (
    <div className="tool-call" data-state={state}>
      {verb} {target} {detail && <small>{detail}</small>}
      {batch && <Renumbering {...batch} />}
    </div>
  );
}

/** Only an edit to a document makes suggestions, and a dry run changes nothing. */
function kindOfEdit(path: unknown, body: unknown): string {
  if (typeof path === "string" && !path.startsWith("documents://")) return "edit";
  return (body as { dry_run?: unknown } | null | undefined)?.dry_run ? "dry run" : "mark up";
}

function parseBatchResult(output: unknown): BatchResult | undefined {
  try {
    const result = JSON.parse(String(output)) as BatchResult;
    return "results" in result ? result : undefined;
  } catch {
    return undefined;
  }
}

function summarizeBatch({ results }: BatchResult): string {
  const applied = results.filter(({ status }) => status === "applied").length;
  return (
    pluralize(applied, "change") + (applied < results.length ? `, ${results.length - applied} not made` : "")
  );
}

/** Shows how accepting a batch would change the numbering. Broken references start expanded, as they need fixing. */
function Renumbering(batch: BatchResult & { other_clauses_renumbered_but_not_cited?: number }) {
  const { renumbered, references, unlisted, other_clauses_renumbered_but_not_cited: uncited = 0 } = batch;
  return (
    <>
      {renumbered.length > 0 && (
        <details className="renumbering">
          <summary>Renumbers {pluralize(renumbered.length + uncited, "clause")}</summary>
          <ul>
            {renumbered.map((item) => (
              <li key={item.block_id}>{describeLabelChange(item)}</li>
            ))}
            {uncited > 0 && <li>and {uncited} more</li>}
          </ul>
        </details>
      )}
      {references.length > 0 && (
        <details className="renumbering warning" open>
          <summary>Breaks {pluralize(references.length, "cross-reference")}</summary>
          <ul>
            {references.map((item, index) => (
              <li key={index}>
                {item.label ?? "A paragraph"} cites <q>{item.text}</q>, and {describeLabelChange(item)}
              </li>
            ))}
          </ul>
        </details>
      )}
      {unlisted && <p className="renumbering">{unlisted}</p>}
    </>
  );
}

function describeLabelChange(label: BatchResult["renumbered"][number]): string {
  return label.new ? `${label.old} becomes ${label.new}` : `${label.old} is removed`;
}
