import { Code, ConnectError } from "@connectrpc/connect";

// Both services send a heartbeat at least every 16 seconds.
const SILENCE_MS = 40_000;

/** Fails a stream that falls silent: a connection that is lost on a change of network reports nothing. */
export async function* whileAlive<T>(
  open: (signal: AbortSignal) => AsyncIterable<T>,
  signal: AbortSignal,
): AsyncGenerator<T> {
  const call = new AbortController();
  const hangUp = () => {
    call.abort();
  };
  const silence = () =>
    setTimeout(() => {
      call.abort(new ConnectError("The connection fell silent; check the network.", Code.Unavailable));
    }, SILENCE_MS);
  signal.throwIfAborted();
  signal.addEventListener("abort", hangUp);
  let timer = silence();
  try {
    for await (const message of open(call.signal)) {
      clearTimeout(timer);
      yield message;
      timer = silence();
    }
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", hangUp);
    hangUp();
  }
}
