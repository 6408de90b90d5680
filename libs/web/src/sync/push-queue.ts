import { Code, ConnectError } from "@connectrpc/connect";
import * as Y from "yjs";

import type { ChambersDocument } from "../client/document.js";
import { backOff, isPermanentError, sleep, withIdleTimeout } from "../client/retries.js";
import { UnsavedChanges } from "./rebase.js";

// The first keystroke is sent at once, and later ones are batched at this interval.
const BATCH_MS = 100;
const FLUSH_ATTEMPTS = 8;

interface PushCallbacks {
  getPresence(): { clientId: number; stateJson: string };
  onChange(): void;
  onRejected(error: ConnectError): void;
}

/** Sends an editor's updates in order, one push at a time, and keeps each until the server has stored it. */
export class PushQueue {
  /** Why the last push failed, if it did. */
  error?: ConnectError;
  readonly #changes: UnsavedChanges;
  #serverState?: Uint8Array;
  #presenceChanged = false;
  #sending?: Promise<void>;

  constructor(
    private readonly document: ChambersDocument,
    private readonly doc: Y.Doc,
    private readonly signal: AbortSignal,
    private readonly callbacks: PushCallbacks,
  ) {
    this.#changes = UnsavedChanges.of(doc);
    this.#changes.onAdd = () => {
      callbacks.onChange();
      this.#startSending();
    };
  }

  get unsaved(): boolean {
    return !this.#changes.isEmpty;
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
      this.#changes.add(Y.encodeStateAsUpdate(this.doc, stateVector));
    }
    this.#startSending();
  }

  /** The watch stream has ended, so `catchUp` fetches whatever must be merged first. */
  async flush(catchUp: () => Promise<void>): Promise<void> {
    await this.#sending;
    this.#presenceChanged = this.#serverState !== undefined;
    try {
      for (let attempts = FLUSH_ATTEMPTS; attempts && (this.unsaved || this.#presenceChanged);) {
        if (await this.#pushBatch()) continue;
        await catchUp();
        attempts--;
      }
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

  /** Returns false if the server has a change that must be merged first. The watch stream will bring it. */
  async #pushBatch(): Promise<boolean> {
    const batch = this.#changes.firstBatch();
    // Without a base, the server refuses an update that could lose or misplace text.
    const hasBase = batch.length && this.#changes.version && !batch[0]?.isPreloaded;
    const base = hasBase ? this.#changes.base() : undefined;
    const presence = this.#presenceChanged ? this.callbacks.getPresence() : undefined;
    this.#presenceChanged = false;
    try {
      const merged = batch.length ? Y.mergeUpdates(batch.map(({ update }) => update)) : undefined;
      const update = merged && this.#serverState ? Y.diffUpdate(merged, this.#serverState) : merged;
      const { stale } = await this.document.push({ update, presence, base }).catch(async (error: unknown) => {
        if (ConnectError.from(error).code !== Code.Aborted) throw error;
        const everything = await this.#diffAgainstServer();
        return this.document.push({ update: everything, presence, base: base && this.#changes.base() });
      });
      if (!stale) this.#changes.markSaved(batch);
      return !stale;
    } catch (error) {
      this.#presenceChanged ||= presence !== undefined;
      throw error;
    }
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
