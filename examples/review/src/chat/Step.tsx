import type { BatchResult } from "@chambers/web/client";
import {
  type ChatAddToolApproveResponseFunction,
  type DynamicToolUIPart,
  type ToolUIPart,
  getToolName,
} from "ai";

import { count } from "../wording";
import { Renumbering } from "./Renumbering";

const VERBS: Record<string, [asked: string, doing: string, done: string]> = {
  read: ["Read", "Reading", "Read"],
  list: ["Look through", "Looking through", "Looked through"],
  stat: ["Check", "Checking", "Checked"],
  create: ["Add to", "Adding to", "Added to"],
  edit: ["Change", "Changing", "Changed"],
  "mark up": ["Mark up", "Marking up", "Marked up"],
  "dry run": ["Plan changes to", "Planning changes to", "Planned changes to"],
  legal_search: ["Search the authorities", "Searching the authorities", "Searched the authorities"],
  fill_form: ["Fill in a form", "Filling in a form", "Filled in a form"],
};

interface Props {
  part: ToolUIPart | DynamicToolUIPart;
  running: boolean;
  titleOf: (path: string) => string | undefined;
  answer: ChatAddToolApproveResponseFunction;
}

/** One call of a tool, in a lawyer's words. */
export function Step({ part, running, titleOf, answer }: Props) {
  const tool = getToolName(part);
  const { path, ...rest } = (part.input ?? {}) as Record<string, unknown>;
  const action = tool === "edit" ? kindOfEdit(path, rest.body) : tool;
  const [asked, doing, done] = VERBS[action] ?? [`Use ${tool}`, `Using ${tool}`, `Used ${tool}`];
  const target = typeof path === "string" && <bdi>{titleOf(path) ?? path.split("://")[0]}</bdi>;

  if (part.state === "approval-requested") {
    const decide = (approved: boolean) => () => void answer({ id: part.approval.id, approved });
    return (
      <section className="approval" aria-label="Approval needed">
        <h3>Approval needed</h3>
        <p>
          {asked} {target}
        </p>
        <Fields value={Object.keys(rest).join() === "body" ? rest.body : rest} />
        <footer>
          <button className="primary" disabled={running} onClick={decide(true)}>
            Approve
          </button>
          <button disabled={running} onClick={decide(false)}>
            Deny
          </button>
        </footer>
      </section>
    );
  }
  const batch = action === "mark up" && part.state === "output-available" ? batchOf(part.output) : undefined;
  const [state, verb, detail] =
    part.state === "output-available"
      ? ["done", done, batch && tally(batch)]
      : part.state === "output-error"
        ? ["failed", `Could not ${asked.toLowerCase()}`, part.errorText]
        : part.state === "output-denied"
          ? ["failed", `Did not ${asked.toLowerCase()}`, "You denied it."]
          : [running ? "doing" : "left", doing, ""];
  return (
    <div className="step" data-state={state}>
      {verb} {target} {detail && <small>{detail}</small>}
      {batch && <Renumbering {...batch} />}
    </div>
  );
}

/** All that is being approved, however it is nested. */
function Fields({ value }: { value: unknown }) {
  if (typeof value !== "object" || value === null) return String(value);
  return (
    <dl>
      {Object.entries(value as Record<string, unknown>).map(([name, inner]) => (
        <div key={name}>
          <dt>{Array.isArray(value) ? Number(name) + 1 : name.replaceAll("_", " ")}</dt>
          <dd>
            <Fields value={inner} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** Only a document takes suggestions, and a dry run leaves even that as it was. */
function kindOfEdit(path: unknown, body: unknown): string {
  if (typeof path === "string" && !path.startsWith("documents://")) return "edit";
  return (body as { dry_run?: unknown } | null | undefined)?.dry_run ? "dry run" : "mark up";
}

function batchOf(output: unknown): BatchResult | undefined {
  try {
    const answer = JSON.parse(String(output)) as BatchResult;
    return "results" in answer ? answer : undefined;
  } catch {
    return undefined;
  }
}

function tally({ results }: BatchResult): string {
  const applied = results.filter(({ status }) => status === "applied").length;
  return count(applied, "change") + (applied < results.length ? `, ${results.length - applied} not made` : "");
}
