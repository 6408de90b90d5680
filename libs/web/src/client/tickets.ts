import { type CallOptions, type Client, Code, ConnectError } from "@connectrpc/connect";
import type { Op } from "../generated/chambers/vfs/v1/namespace_pb.js";
import type { VfsService } from "../generated/chambers/vfs/v1/vfs_pb.js";

// Well within a ticket's life. Its own expiry is not used, since this machine's clock may be wrong.
const REUSE_MS = 30_000;
const TIMEOUT_MS = 20_000;

/** Fetches one document's tickets from the gateway, and puts them on calls to doc-edit. */
export class Tickets {
  readonly #held = new Map<Op, { token: string; since: number }>();

  constructor(
    private readonly vfs: Client<typeof VfsService>,
    private readonly path: string,
  ) {}

  async token(op: Op, signal?: AbortSignal): Promise<string> {
    const since = performance.now();
    const { ticket } = await this.vfs.getTicket({ path: this.path, op }, { signal, timeoutMs: TIMEOUT_MS });
    const token = ticket?.token ?? "";
    this.#held.set(op, { token, since });
    return token;
  }

  async fresh(op: Op, signal?: AbortSignal): Promise<CallOptions> {
    return bearing(await this.token(op, signal), signal);
  }

  async use<T>(op: Op, call: (options: CallOptions) => Promise<T>, signal?: AbortSignal): Promise<T> {
    const held = this.#held.get(op);
    if (held && performance.now() - held.since < REUSE_MS) {
      try {
        return await call(bearing(held.token, signal));
      } catch (error) {
        // It can run out sooner than it seems to: our timer stops while a laptop sleeps.
        if (ConnectError.from(error).code !== Code.Unauthenticated) throw error;
      }
    }
    return call(await this.fresh(op, signal));
  }
}

function bearing(token: string, signal?: AbortSignal): CallOptions {
  return { headers: { authorization: `Bearer ${token}` }, signal };
}
