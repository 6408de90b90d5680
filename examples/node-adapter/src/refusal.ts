import { randomBytes } from "node:crypto";
import { status } from "@grpc/grpc-js";

/** A failure whose message is fit for the caller, who is often a model: it names the cause and the next step. */
export class Refusal extends Error {
  constructor(
    readonly code: status,
    message: string,
  ) {
    super(message);
  }
}

/** Any other error's text might quote a client's data, so the log gets only where it arose, and the caller an id. */
export function asRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  const fault = randomBytes(6).toString("hex");
  console.error(`Fault ${fault}`, error instanceof Error ? error.stack?.replace(error.message, "") : "");
  return new Refusal(status.INTERNAL, `The adapter met a fault; ask its operator to look up ${fault} in the log.`);
}
