import { BinaryReader } from "@bufbuild/protobuf/wire";
import { Code, ConnectError } from "@connectrpc/connect";

const FIRST_WAIT_MS = 200;
const LONGEST_WAIT_MS = 5000;
const MOST_TRIES = 6;

const REFUSALS = new Set([
  Code.InvalidArgument,
  Code.NotFound,
  Code.PermissionDenied,
  Code.ResourceExhausted,
  Code.FailedPrecondition,
  Code.Aborted,
  Code.Unauthenticated,
]);

/** A service said no, and would again. Anything else may be the network, the proxy or a restart. */
export function isRefusal(error: unknown): boolean {
  const failure = ConnectError.from(error);
  // The gateway denies everyone while it cannot check who works on a matter.
  return REFUSALS.has(failure.code) && reasonOf(failure) !== "DENIED_FOR_NOW";
}

/** The first field of the error's `google.rpc.ErrorInfo`. */
function reasonOf({ details }: ConnectError): string | undefined {
  const info = details.find((detail) => "type" in detail && detail.type === "google.rpc.ErrorInfo")?.value;
  if (!(info instanceof Uint8Array) || !info.length) return undefined;
  const reader = new BinaryReader(info);
  return reader.tag()[0] === 1 ? reader.string() : undefined;
}

/** Ends early, and without an error, if the signal is aborted. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : ms);
    signal?.addEventListener("abort", end);
  });
}

/** Waits longer after each failure, and unevenly, so that clients do not all return together. */
export function backOff(failures: number, signal?: AbortSignal): Promise<void> {
  return pause(Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** failures) * (1 - Math.random() / 2), signal);
}

/** Only for a call that is harmless to repeat. */
export async function persistently<T>(call: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await call();
    } catch (error) {
      if (isRefusal(error) || signal?.aborted || failures + 1 === MOST_TRIES) throw error;
      await backOff(failures, signal);
    }
  }
}

/** What lets a write be repeated. `crypto.randomUUID` is missing from pages served over plain HTTP. */
export function newRequestId(): string {
  return crypto.getRandomValues(new BigUint64Array(2)).join("-");
}
