import { Code, ConnectError } from "@connectrpc/connect";
import * as Y from "yjs";
import type { ChambersDocument } from "../client/document.js";
import { backOff, isRefusal, pause } from "../client/retries.js";
import { whileAlive } from "../client/streams.js";

// The first keystroke leaves at once, and those of the next moments go together.
const BATCH_MS = 100;
// An element takes at least four bytes, so a batch cannot pass the server's 10,000 new ones.
const BATCH_BYTES = 32 * 1024;

interface Owner {
  presence(): { clientId: number; stateJson: string };
  changed(): void;
  refused(error: ConnectError): void;
}

/** Sends an editor's updates in order, one push at a time, and keeps each until the server has stored it. */
export class Pusher {
  /** Why the last push failed, if it did. */
  error?: ConnectError;
  readonly #outbox: Uint8Array[] = [];
  #serverState?: Uint8Array;
  #moved = false;
  #sending?: Promise<void>;

  constructor(
    private readonly document: ChambersDocument,
    private readonly doc: Y.Doc,
    private readonly signal: AbortSignal,
    private readonly owner: Owner,
  ) {}

  get unsaved(): boolean {
    return this.#outbox.length > 0;
  }

  add(update: Uint8Array): void {
    this.#outbox.push(update);
    this.owner.changed();
    this.#wake();
  }

  announce(): void {
    this.#moved = true;
    this.#wake();
  }

  /** Told at the start of each stream. A server that was restored from a backup may lack what it once stored. */
  serverHas(stateVector: Uint8Array): void {
    this.#serverState = stateVector;
    const clocks = Y.decodeStateVector(stateVector);
    const isBehind = (client: number) => (clocks.get(client) ?? 0) < Y.getState(this.doc.store, client);
    if (!this.unsaved && [...this.doc.store.clients.keys()].some(isBehind)) {
      this.add(Y.encodeStateAsUpdate(this.doc, stateVector));
    }
    this.#wake();
  }

  async leave(): Promise<void> {
    await this.#sending;
    this.#moved = this.#serverState !== undefined;
    try {
      while (this.unsaved || this.#moved) await this.#pushBatch();
    } catch {
      // The owner's `unsaved` stays true, and the server forgets our presence by itself.
    }
    this.owner.changed();
  }

  #wake(): void {
    if (this.#serverState) this.#sending ??= this.#send();
  }

  async #send(): Promise<void> {
    // Lets a keystroke's move of the cursor join it.
    await Promise.resolve();
    for (let failures = 0; (this.unsaved || this.#moved) && !this.signal.aborted;) {
      try {
        await this.#pushBatch();
        this.error = undefined;
        failures = 0;
      } catch (error) {
        this.error = ConnectError.from(error);
        if (isRefusal(error)) this.owner.refused(this.error);
      }
      this.owner.changed();
      await (this.error ? backOff(failures++, this.signal) : pause(BATCH_MS, this.signal));
    }
    this.#sending = undefined;
  }

  async #pushBatch(): Promise<void> {
    const batch = firstBatch(this.#outbox);
    const presence = this.#moved ? this.owner.presence() : undefined;
    this.#moved = false;
    try {
      const merged = batch.length ? Y.mergeUpdates(batch) : undefined;
      const update = merged && this.#serverState ? Y.diffUpdate(merged, this.#serverState) : merged;
      await this.document.push({ update, presence }).catch(async (error: unknown) => {
        if (ConnectError.from(error).code !== Code.Aborted) throw error;
        await this.document.push({ update: await this.#allThatServerLacks(), presence });
      });
    } catch (error) {
      this.#moved ||= presence !== undefined;
      throw error;
    }
    this.#outbox.splice(0, batch.length);
  }

  /** For when a push rests on changes that the server lacks. Only a stream tells what it has now. */
  async #allThatServerLacks(): Promise<Uint8Array> {
    const open = (signal: AbortSignal) => this.document.watch(Y.encodeStateVector(this.doc), signal);
    for await (const { stateVector } of whileAlive(open, this.signal)) {
      if (!stateVector.length) continue;
      this.#serverState = stateVector;
      break;
    }
    return Y.encodeStateAsUpdate(this.doc, this.#serverState);
  }
}

/** Whole transactions only, since part of one may not fit the schema. */
function firstBatch(updates: Uint8Array[]): Uint8Array[] {
  let bytes = 0;
  const end = updates.findIndex((update, at) => (bytes += update.length) > BATCH_BYTES && at > 0);
  return updates.slice(0, end < 0 ? undefined : end);
}
