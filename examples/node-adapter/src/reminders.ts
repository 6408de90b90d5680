import { randomUUID } from "node:crypto";
import { status } from "@grpc/grpc-js";
import { z } from "zod";
import type { Namespace } from "../generated/chambers/vfs/v1/Namespace.js";
import { RpcError } from "./errors.js";
import type { Call } from "./tickets.js";

const PAGE_SIZE = 20;

const Text = z.string().min(1).max(500);
const NoOptions = z.strictObject({});
const NewReminder = z.strictObject({ text: Text }).meta({ examples: [{ text: "Chase the surveyor" }] });
const ReminderEdit = z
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
    { op: "OP_EDIT", schemaJson: JSON.stringify(z.toJSONSchema(ReminderEdit)) },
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
const remindersByMatter = new Map<string, Reminder[]>();
const results = new Map<string, { fingerprint: string; result: unknown }>();

export function read(call: Call, { optionsJson }: { optionsJson: string }) {
  parse(NoOptions, optionsJson || "{}");
  const reminder = find(call);
  return { text: reminder.text, version: String(reminder.version) };
}

export function list(call: Call, { query, pageToken }: { query: string; pageToken: string }) {
  const reminders = remindersAtRoot(call);
  const start = reminders.findIndex((each) => each.id === pageToken) + 1;
  if (pageToken && !start) {
    throw new RpcError(status.INVALID_ARGUMENT, "That page_token is not from this list; start again without one.");
  }
  const words = query.toLowerCase().split(/\s+/);
  const found = reminders.slice(start).filter((each) => words.every((word) => each.text.toLowerCase().includes(word)));
  return {
    entries: found.slice(0, PAGE_SIZE).map((each) => ({ path: `${call.path}/${each.id}`, title: each.text })),
    nextPageToken: found.length > PAGE_SIZE ? found[PAGE_SIZE - 1]?.id : "",
  };
}

export function create(call: Call, write: Write) {
  const { text } = parse(NewReminder, write.bodyJson);
  return once(call, write, () => {
    const id = randomUUID();
    remindersAtRoot(call).unshift({ id, text, version: 1 });
    return { created: { path: `${call.path}/${id}`, id } };
  });
}

export function edit(call: Call, write: Write) {
  const { version, text } = parse(ReminderEdit, write.bodyJson);
  return once(call, write, () => {
    const reminder = find(call);
    if (version !== String(reminder.version)) {
      throw new RpcError(status.ABORTED, "The reminder has changed since you read it; read it again.");
    }
    reminder.text = text;
    reminder.version += 1;
    return { resultJson: JSON.stringify({ version: String(reminder.version) }) };
  });
}

function remindersOf(call: Call): Reminder[] {
  const key = JSON.stringify([call.firm, call.scopeRef]);
  const reminders = remindersByMatter.get(key) ?? [];
  remindersByMatter.set(key, reminders);
  return reminders;
}

function remindersAtRoot(call: Call): Reminder[] {
  if (call.rest) throw new RpcError(status.INVALID_ARGUMENT, "There are no folders here; use reminders://<matter>.");
  return remindersOf(call);
}

function find(call: Call): Reminder {
  const reminder = remindersOf(call).find((each) => each.id === call.rest);
  if (!reminder) throw new RpcError(status.NOT_FOUND, "There is no such reminder; list the matter's reminders.");
  return reminder;
}

function once<Result>(call: Call, { requestId, bodyJson }: Write, work: () => Result): Result {
  if (!requestId) throw new RpcError(status.INVALID_ARGUMENT, "A write needs a request_id; send a fresh UUID.");
  const key = JSON.stringify([call.firm, call.person, call.op, call.path, requestId]);
  const fingerprint = JSON.stringify([call.run, bodyJson]);
  const first = results.get(key) ?? { fingerprint, result: work() };
  if (first.fingerprint !== fingerprint) {
    throw new RpcError(status.ABORTED, "This request_id was used for a different request; send a fresh one.");
  }
  results.set(key, first);
  return first.result as Result;
}

function parse<Body>(schema: z.ZodType<Body>, json: string): Body {
  try {
    return schema.parse(JSON.parse(json));
  } catch (error) {
    const why = error instanceof z.ZodError ? z.prettifyError(error) : "It is not JSON.";
    throw new RpcError(status.INVALID_ARGUMENT, `Fix the body and send it again. ${why.slice(0, 500)}`);
  }
}
