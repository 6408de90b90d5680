import { BinaryReader } from "@bufbuild/protobuf/wire";
import { Code, ConnectError } from "@connectrpc/connect";

const INITIAL_BACKOFF_MS = 200;
const MAX_BACKOFF_MS = 5000;
const MAX_ATTEMPTS = 6;

const PERMANENT_CODES = new Set([
  Code.InvalidArgument,
  Code.NotFound,
  Code.PermissionDenied,
  Code.ResourceExhausted,
  Code.FailedPrecondition,
  Code.Aborted,
  Code.Unauthenticated,
]);

/** True if a retry would fail the same way. Other errors may come from the network, the proxy or a restart. */
export function isPermanentError(error: unknown): boolean {
  const failure = ConnectError.from(error);
  // The gateway denies everyone while it cannot check who works on a matter.
  return PERMANENT_CODES.has(failure.code) && reasonOf(failure) !== "DENIED_FOR_NOW";
}

/** Decodes `reason`, the first field of the error's `google.rpc.ErrorInfo`. */
function reasonOf({ details }: ConnectError): string | undefined {
  const info = details.find((detail) => "type" in detail && detail.type === "google.rpc.ErrorInfo")?.value;
  if (!(info instanceof Uint8Array) || !info.length) return undefined;
  const reader = new BinaryReader(info);
  return reader.tag()[0] === 1 ? reader.string() : undefined;
}

/** Resolves early, without an error, if the signal is aborted. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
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

/** Waits with exponential backoff and jitter, so that clients do not all reconnect together. */
export function backOff(failures: number, signal?: AbortSignal): Promise<void> {
  return sleep(
    Math.min(MAX_BACKOFF_MS, INITIAL_BACKOFF_MS * 2 ** failures) * (1 - Math.random() / 2),
    signal,
  );
}

/** Retries a call after transient errors. The call must be idempotent. */
export async function withRetries<T>(call: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await call();
    } catch (error) {
      if (isPermanentError(error) || signal?.aborted || failures + 1 === MAX_ATTEMPTS) throw error;
      await backOff(failures, signal);
    }
  }
}

/** Returns the id that makes a write idempotent. `crypto.randomUUID` is missing on pages served over plain HTTP. */
export function newRequestId(): string {
  return crypto.getRandomValues(new BigUint64Array(2)).join("-");
}

// Both services send a heartbeat at least every 16 seconds.
const IDLE_TIMEOUT_MS = 40_000;

/** Fails a stream that stays idle too long. A connection that is lost when the network changes reports no error. */
export async function* withIdleTimeout<T>(
  open: (signal: AbortSignal) => AsyncIterable<T>,
  signal: AbortSignal,
): AsyncGenerator<T> {
  const call = new AbortController();
  const abort = () => {
    call.abort();
  };
  const startTimer = () =>
    setTimeout(() => {
      call.abort(new ConnectError("The connection timed out; check the network.", Code.Unavailable));
    }, IDLE_TIMEOUT_MS);
  signal.throwIfAborted();
  signal.addEventListener("abort", abort);
  let timer = startTimer();
  try {
    for await (const message of open(call.signal)) {
      clearTimeout(timer);
      yield message;
      timer = startTimer();
    }
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", abort);
    abort();
  }
}
