import { type CallOptions, type Client, Code, ConnectError } from "@connectrpc/connect";

import type { Op } from "../generated/chambers/vfs/v1/namespace_pb.js";
import type { VfsService } from "../generated/chambers/vfs/v1/vfs_pb.js";

// Much less than a ticket's lifetime. Its expiry time is not used, since this machine's clock may be wrong.
const REUSE_MS = 30_000;
const TIMEOUT_MS = 20_000;

/** Fetches and caches one document's tickets from the gateway, and attaches them to calls to doc-edit. */
export class TicketCache {
  readonly #cache = new Map<Op, { token: string; fetchedAt: number }>();

  constructor(
    private readonly vfs: Client<typeof VfsService>,
    private readonly path: string,
  ) {}

  async fetchToken(op: Op, signal?: AbortSignal): Promise<string> {
    const fetchedAt = performance.now();
    const { ticket } = await this.vfs.getTicket({ path: this.path, op }, { signal, timeoutMs: TIMEOUT_MS });
    const token = ticket?.token ?? "";
    this.#cache.set(op, { token, fetchedAt });
    return token;
  }

  async newCallOptions(op: Op, signal?: AbortSignal): Promise<CallOptions> {
    return callOptions(await this.fetchToken(op, signal), signal);
  }

  async withTicket<T>(op: Op, call: (options: CallOptions) => Promise<T>, signal?: AbortSignal): Promise<T> {
    const cached = this.#cache.get(op);
    if (cached && performance.now() - cached.fetchedAt < REUSE_MS) {
      try {
        return await call(callOptions(cached.token, signal));
      } catch (error) {
        // The ticket may have expired anyway, because our timer stops while a laptop sleeps.
        if (ConnectError.from(error).code !== Code.Unauthenticated) throw error;
      }
    }
    return call(await this.newCallOptions(op, signal));
  }
}

function callOptions(token: string, signal?: AbortSignal): CallOptions {
  return { headers: { authorization: `Bearer ${token}` }, signal };
}
