import { Code, ConnectError } from "@connectrpc/connect";
import { Awareness } from "y-protocols/awareness";
import * as Y from "yjs";
import type { ChambersDocument } from "../client/document.js";
import { backOff, isRefusal, pause } from "../client/retries.js";
import { whileAlive } from "../client/streams.js";
import { ownPresence, showPresent } from "./presence.js";
import { Pusher } from "./pusher.js";

// A draining server ends each stream at once, which must not become a busy loop.
const SHORTEST_STREAM_MS = 500;

export interface SyncState {
  /** `offline` mends itself, and typing is kept meanwhile. `ended` is final: make the editor read-only. */
  status: "connecting" | "live" | "offline" | "ended";
  /** Some of this editor's changes are not yet on the server's disk. */
  unsaved: boolean;
  /** The latest `content_version_id` that has arrived. Empty until the document has. */
  version: string;
  /** Why it is offline or has ended. */
  error?: ConnectError;
}

/** Keeps a Yjs document in step with a document in Chambers. */
export class ChambersProvider {
  readonly awareness: Awareness;
  #state: SyncState = { status: "connecting", unsaved: false, version: "" };
  #watchError?: ConnectError;
  readonly #listeners = new Set<() => void>();
  readonly #life = new AbortController();
  readonly #pusher: Pusher;

  constructor(
    private readonly document: ChambersDocument,
    readonly doc = new Y.Doc(),
  ) {
    this.awareness = new Awareness(doc);
    this.#pusher = new Pusher(document, doc, this.#life.signal, {
      presence: () => ownPresence(this.awareness),
      changed: () => {
        this.#report();
      },
      refused: (error) => {
        this.#end(error);
      },
    });
    doc.on("update", this.#onUpdate);
    this.awareness.on("update", (_: unknown, origin: unknown) => {
      if (origin === "local") this.#pusher.announce();
    });
    if (doc.store.clients.size) this.#pusher.add(Y.encodeStateAsUpdate(doc));
    this.#pusher.announce();
    void this.#watch();
  }

  /** A new object whenever it changes, as React's `useSyncExternalStore` needs. */
  get state(): SyncState {
    return this.#state;
  }

  /** Gives the function that unsubscribes. */
  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  /** Wait for this before binding an editor, which would write a paragraph into an empty document. */
  loaded(): Promise<void> {
    return this.#until(({ version }) => version !== "");
  }

  /** Wait for this before a download or a message to an agent, so that it has the latest typing. */
  saved(): Promise<void> {
    return this.#until(({ unsaved }) => !unsaved);
  }

  /** Stops, after one last try at sending what is unsaved. The Yjs document stays as it is. */
  async destroy(): Promise<void> {
    if (this.#life.signal.aborted) return;
    this.#end();
    await this.#pusher.leave();
  }

  readonly #onUpdate = (update: Uint8Array, origin: unknown): void => {
    if (origin !== this) this.#pusher.add(update);
  };

  async #watch(): Promise<void> {
    const { signal } = this.#life;
    for (let failures = 0; !signal.aborted;) {
      const started = performance.now();
      try {
        await this.#follow(() => (failures = 0));
        await pause(started + SHORTEST_STREAM_MS - performance.now(), signal);
      } catch (error) {
        if (isRefusal(error)) this.#end(ConnectError.from(error));
        this.#watchError = ConnectError.from(error);
        this.#report();
        await backOff(failures++, signal);
      }
    }
  }

  async #follow(heard: () => void): Promise<void> {
    const open = (signal: AbortSignal) => this.document.watch(Y.encodeStateVector(this.doc), signal);
    let pieces: Uint8Array[] = [];
    for await (const news of whileAlive(open, this.#life.signal)) {
      if (this.#life.signal.aborted) return;
      pieces.push(news.update);
      if (news.continues) continue;
      const update = joined(pieces);
      pieces = [];
      if (update.length) Y.applyUpdate(this.doc, update, this);
      if (news.stateVector.length) this.#pusher.serverHas(news.stateVector);
      // The server may have been restored while it was away, and a state vector does not show lost deletions.
      if (this.#watchError && this.#state.version) {
        this.#pusher.add(Y.encodeStateAsUpdate(this.doc, Y.encodeStateVector(this.doc)));
      }
      showPresent(this.awareness, news.present, this);
      this.#watchError = undefined;
      this.#report(news.contentVersionId);
      heard();
    }
  }

  #report(version = this.#state.version): void {
    const unsaved = this.#pusher.unsaved;
    const error = this.#watchError ?? this.#pusher.error;
    const status = error ? "offline" : version ? "live" : "connecting";
    this.#set(this.#life.signal.aborted ? { ...this.#state, unsaved } : { status, unsaved, version, error });
  }

  #end(error?: ConnectError): void {
    if (this.#life.signal.aborted) return;
    this.#life.abort();
    this.doc.off("update", this.#onUpdate);
    showPresent(this.awareness, [], this);
    this.awareness.destroy();
    this.#set({ ...this.#state, status: "ended", error });
  }

  #set(state: SyncState): void {
    if ((["status", "unsaved", "version", "error"] as const).every((key) => state[key] === this.#state[key]))
      return;
    this.#state = state;
    for (const listener of [...this.#listeners]) listener();
  }

  #until(holds: (state: SyncState) => boolean): Promise<void> {
    return new Promise((resolve, reject) => {
      const check = () => {
        const { status, error } = this.#state;
        if (holds(this.#state)) resolve();
        else if (status === "ended")
          reject(error ?? new ConnectError("The provider was destroyed.", Code.Canceled));
        else return;
        unsubscribe();
      };
      const unsubscribe = this.subscribe(check);
      check();
    });
  }
}

function joined(pieces: Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(pieces.reduce((sum, piece) => sum + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}
