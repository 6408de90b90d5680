import { randomUUID } from "node:crypto";
import { status } from "@grpc/grpc-js";
import { z } from "zod";
import type { Namespace } from "../generated/chambers/vfs/v1/Namespace.js";
import { Refusal } from "./refusal.js";
import type { Call } from "./tickets.js";

const PAGE_SIZE = 20;

const Text = z.string().min(1).max(500);
const NoOptions = z.strictObject({});
const NewReminder = z.strictObject({ text: Text }).meta({ examples: [{ text: "Chase the surveyor" }] });
const Rewording = z
  .strictObject({ version: z.string().describe("From your last read."), text: Text })
  .meta({ examples: [{ version: "<version>", text: "Chase the surveyor again" }] });

export const namespace = {
  name: "reminders",
  scope: "SCOPE_MATTER",
  owner: "the example",
  description: "One-line reminders on a matter.",
  operations: [
    { op: "OP_READ" },
    { op: "OP_LIST" },
    { op: "OP_CREATE", schemaJson: JSON.stringify(z.toJSONSchema(NewReminder)) },
    { op: "OP_EDIT", schemaJson: JSON.stringify(z.toJSONSchema(Rewording)) },
  ],
} satisfies Namespace;

interface Reminder {
  id: string;
  text: string;
  version: number;
}

interface Write {
  bodyJson: string;
  requestId: string;
}

// In memory, to keep the example small. A real adapter commits a write and its result in one transaction.
const shelves = new Map<string, Reminder[]>();
const results = new Map<string, { asked: string; result: unknown }>();

export function read(call: Call, { optionsJson }: { optionsJson: string }) {
  parse(NoOptions, optionsJson || "{}");
  const reminder = find(call);
  return { text: reminder.text, version: String(reminder.version) };
}

export function list(call: Call, { query, pageToken }: { query: string; pageToken: string }) {
  const shelf = shelfAtRoot(call);
  const start = shelf.findIndex((each) => each.id === pageToken) + 1;
  if (pageToken && !start) {
    throw new Refusal(status.INVALID_ARGUMENT, "That page_token is not from this list; start again without one.");
  }
  const words = query.toLowerCase().split(/\s+/);
  const found = shelf.slice(start).filter((each) => words.every((word) => each.text.toLowerCase().includes(word)));
  return {
    entries: found.slice(0, PAGE_SIZE).map((each) => ({ path: `${call.path}/${each.id}`, title: each.text })),
    nextPageToken: found.length > PAGE_SIZE ? found[PAGE_SIZE - 1]?.id : "",
  };
}

export function create(call: Call, write: Write) {
  const { text } = parse(NewReminder, write.bodyJson);
  return once(call, write, () => {
    const id = randomUUID();
    shelfAtRoot(call).unshift({ id, text, version: 1 });
    return { created: { path: `${call.path}/${id}`, id } };
  });
}

export function edit(call: Call, write: Write) {
  const { version, text } = parse(Rewording, write.bodyJson);
  return once(call, write, () => {
    const reminder = find(call);
    if (version !== String(reminder.version)) {
      throw new Refusal(status.ABORTED, "The reminder has changed since you read it; read it again.");
    }
    reminder.text = text;
    reminder.version += 1;
    return { resultJson: JSON.stringify({ version: String(reminder.version) }) };
  });
}

function shelfOf(call: Call): Reminder[] {
  const key = JSON.stringify([call.firm, call.scopeRef]);
  const shelf = shelves.get(key) ?? [];
  shelves.set(key, shelf);
  return shelf;
}

function shelfAtRoot(call: Call): Reminder[] {
  if (call.rest) throw new Refusal(status.INVALID_ARGUMENT, "There are no folders here; use reminders://<matter>.");
  return shelfOf(call);
}

function find(call: Call): Reminder {
  const reminder = shelfOf(call).find((each) => each.id === call.rest);
  if (!reminder) throw new Refusal(status.NOT_FOUND, "There is no such reminder; list the matter's.");
  return reminder;
}

function once<Result>(call: Call, { requestId, bodyJson }: Write, work: () => Result): Result {
  if (!requestId) throw new Refusal(status.INVALID_ARGUMENT, "A write needs a request_id; send a fresh UUID.");
  const key = JSON.stringify([call.firm, call.person, call.op, call.path, requestId]);
  const asked = JSON.stringify([call.run, bodyJson]);
  const first = results.get(key) ?? { asked, result: work() };
  if (first.asked !== asked) {
    throw new Refusal(status.ABORTED, "This request_id was used for a different request; send a fresh one.");
  }
  results.set(key, first);
  return first.result as Result;
}

function parse<Body>(schema: z.ZodType<Body>, json: string): Body {
  try {
    return schema.parse(JSON.parse(json));
  } catch (error) {
    const why = error instanceof z.ZodError ? z.prettifyError(error) : "It is not JSON.";
    throw new Refusal(status.INVALID_ARGUMENT, `Mend the body and send it again. ${why.slice(0, 500)}`);
  }
}
