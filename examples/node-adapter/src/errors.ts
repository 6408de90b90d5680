import { randomBytes } from "node:crypto";
import { status } from "@grpc/grpc-js";

/** An error whose message is safe to send to the caller, often a model. It gives the cause and the next step. */
export class RpcError extends Error {
  constructor(
    readonly code: status,
    message: string,
  ) {
    super(message);
  }
}

/** Any other error's text might quote a client's data, so the log gets only its stack trace, and the caller an id. */
export function toRpcError(error: unknown): RpcError {
  if (error instanceof RpcError) return error;
  const errorId = randomBytes(6).toString("hex");
  console.error(`Internal error ${errorId}`, error instanceof Error ? error.stack?.replace(error.message, "") : "");
  return new RpcError(status.INTERNAL, `Internal error; ask the adapter's operator to find ${errorId} in the log.`);
}
