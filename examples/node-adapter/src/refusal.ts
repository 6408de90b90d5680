import type { status } from "@grpc/grpc-js";

/** A failure whose message is fit for the caller, who is often a model: it names the cause and the next step. */
export class Refusal extends Error {
  constructor(
    readonly code: status,
    message: string,
  ) {
    super(message);
  }
}
