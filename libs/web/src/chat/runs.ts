import { Code, ConnectError } from "@connectrpc/connect";
import type { Chambers } from "../client/chambers.js";
import { backOff, isRefusal } from "../client/retries.js";
import { whileAlive } from "../client/streams.js";
import type { StreamResponse } from "../generated/chambers/agent/v1/agent_pb.js";

// About a minute.
const MOST_FAILURES = 20;

export async function* unbundled(messages: AsyncIterable<StreamResponse>): AsyncGenerator<StreamResponse> {
  for await (const message of messages) yield* message.bundle.length ? message.bundle : [message];
}

/** A run's events up to its finish, attaching again after the last one whenever the stream breaks. */
export async function* followRun(
  agents: Chambers["agents"],
  runId: string,
  after: bigint,
  signal: AbortSignal,
  opened?: AsyncIterable<StreamResponse>,
): AsyncGenerator<StreamResponse> {
  const attach = () =>
    unbundled(whileAlive((signal) => agents.attach({ runId, after, bundled: true }, { signal }), signal));
  for (let failures = 0, stream = opened ?? attach(); ; stream = attach()) {
    try {
      for await (const event of stream) {
        failures = 0;
        if (event.position > after) after = event.position;
        yield event;
        if (event.chunk.case === "finish") return;
      }
      throw new ConnectError("The reply broke off; reload to see the rest.", Code.Unavailable);
    } catch (error) {
      if (signal.aborted) return;
      if (isRefusal(error) || failures === MOST_FAILURES) throw error;
      await backOff(failures++, signal);
    }
  }
}
