import { Code, ConnectError } from "@connectrpc/connect";
import * as Y from "yjs";

import type { ChambersDocument } from "../client/document.js";
import { backOff, isPermanentError, sleep, withIdleTimeout } from "../client/retries.js";

// The first keystroke is sent at once, and later ones are batched at this interval.
const BATCH_MS = 100;
// An element takes at least four bytes, so a batch cannot exceed the server's limit of 10,000 new elements.
const BATCH_BYTES = 32 * 1024;

interface PushCallbacks {
  getPresence(): { clientId: number; stateJson: string };
  onChange(): void;
  onRejected(error: ConnectError): void;
}

/** Sends an editor's updates in order, one push at a time, and keeps each until the server has stored it. */
export class PushQueue {
  /** Why the last push failed, if it did. */
  error?: ConnectError;
  readonly #pending: Uint8Array[] = [];
  #serverState?: Uint8Array;
  #presenceChanged = false;
  #sending?: Promise<void>;

  constructor(
    private readonly document: ChambersDocument,
    private readonly doc: Y.Doc,
    private readonly signal: AbortSignal,
    private readonly callbacks: PushCallbacks,
  ) {}

  get unsaved(): boolean {
    return this.#pending.length > 0;
  }

  add(update: Uint8Array): void {
    this.#pending.push(update);
    this.callbacks.onChange();
    this.#startSending();
  }

  sendPresence(): void {
    this.#presenceChanged = true;
    this.#startSending();
  }

  /** Called at the start of each stream. A server that was restored from a backup may lack updates it once stored. */
  setServerState(stateVector: Uint8Array): void {
    this.#serverState = stateVector;
    const clocks = Y.decodeStateVector(stateVector);
    const isBehind = (client: number) => (clocks.get(client) ?? 0) < Y.getState(this.doc.store, client);
    if (!this.unsaved && [...this.doc.store.clients.keys()].some(isBehind)) {
      this.add(Y.encodeStateAsUpdate(this.doc, stateVector));
    }
    this.#startSending();
  }

  async flush(): Promise<void> {
    await this.#sending;
    this.#presenceChanged = this.#serverState !== undefined;
    try {
      while (this.unsaved || this.#presenceChanged) await this.#pushBatch();
    } catch {
      // `unsaved` stays true, and our presence expires on the server.
    }
    this.callbacks.onChange();
  }

  #startSending(): void {
    if (this.#serverState) this.#sending ??= this.#send();
  }

  async #send(): Promise<void> {
    // Wait a microtask, so that a keystroke and its cursor move go in the same push.
    await Promise.resolve();
    for (let failures = 0; (this.unsaved || this.#presenceChanged) && !this.signal.aborted;) {
      try {
        await this.#pushBatch();
        this.error = undefined;
        failures = 0;
      } catch (error) {
        this.error = ConnectError.from(error);
        if (isPermanentError(error)) this.callbacks.onRejected(this.error);
      }
      this.callbacks.onChange();
      await (this.error ? backOff(failures++, this.signal) : sleep(BATCH_MS, this.signal));
    }
    this.#sending = undefined;
  }

  async #pushBatch(): Promise<void> {
    const batch = firstBatch(this.#pending);
    const presence = this.#presenceChanged ? this.callbacks.getPresence() : undefined;
    this.#presenceChanged = false;
    try {
      const merged = batch.length ? Y.mergeUpdates(batch) : undefined;
      const update = merged && this.#serverState ? Y.diffUpdate(merged, this.#serverState) : merged;
      await this.document.push({ update, presence }).catch(async (error: unknown) => {
        if (ConnectError.from(error).code !== Code.Aborted) throw error;
        await this.document.push({ update: await this.#diffAgainstServer(), presence });
      });
    } catch (error) {
      this.#presenceChanged ||= presence !== undefined;
      throw error;
    }
    this.#pending.splice(0, batch.length);
  }

  /** Used when a push depends on changes that the server lacks. Only a watch stream reports its current state. */
  async #diffAgainstServer(): Promise<Uint8Array> {
    const open = (signal: AbortSignal) => this.document.watch(Y.encodeStateVector(this.doc), signal);
    for await (const { stateVector } of withIdleTimeout(open, this.signal)) {
      if (!stateVector.length) continue;
      this.#serverState = stateVector;
      break;
    }
    return Y.encodeStateAsUpdate(this.doc, this.#serverState);
  }
}

/** A batch holds whole transactions only, since part of one may not fit the schema. */
function firstBatch(updates: Uint8Array[]): Uint8Array[] {
  let bytes = 0;
  const end = updates.findIndex((update, at) => (bytes += update.length) > BATCH_BYTES && at > 0);
  return updates.slice(0, end < 0 ? undefined : end);
}
