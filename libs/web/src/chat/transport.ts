import { Code, ConnectError } from "@connectrpc/connect";
import { type ChatTransport, isToolUIPart } from "ai";
import type { Chambers } from "../client/chambers.js";
import { newRequestId, persistently } from "../client/retries.js";
import { whileAlive } from "../client/streams.js";
import { FinishReason, type StreamResponse } from "../generated/chambers/agent/v1/agent_pb.js";
import { type Chunk, chunkStream } from "./chunks.js";
import { loadThread } from "./history.js";
import type { ChambersMessage } from "./messages.js";
import { followRun, unbundled } from "./runs.js";

type Transport = ChatTransport<ChambersMessage>;

export interface ChatOptions {
  /** The agent's slug, such as `lawrence`. */
  agent: string;
  /** The matter or jurisdiction, for an agent of that scope. */
  scopeRef?: string;
  /** The thread to continue. Without one, the first message begins a thread. */
  threadId?: string;
  /** Told a new thread's id. Keep it, in the URL say, to come back after a reload. */
  onThread?: (threadId: string) => void;
  /** For an editor that cannot draw pending changes of structure: they apply at once. */
  directStructure?: boolean;
  /** Runs go on with nobody listening. Otherwise they are cancelled after 30 seconds. */
  detached?: boolean;
}

/** What `sendMessage(message, { body })` takes. */
export interface TurnBody {
  /** Paths that the person hands to the run, such as the document that they have open. */
  attachments?: string[];
  params?: object;
}

/** One conversation with an agent, for the AI SDK's `useChat`. */
export class ChambersChatTransport implements Transport {
  readonly resumeStreamIsReplay = true;
  readonly #agents: Chambers["agents"];
  #threadId: string;
  /** A run of which the page may not have seen the end. */
  #openRun = "";
  #resumes = 0;
  #cancelling: Promise<unknown> = Promise.resolve();

  constructor(
    chambers: Chambers,
    private readonly options: ChatOptions,
  ) {
    this.#agents = chambers.agents;
    this.#threadId = options.threadId ?? "";
  }

  get threadId(): string {
    return this.#threadId;
  }

  /** The thread so far, for `useChat`'s `messages`. Set its `resume` too, to follow a reply that is under way. */
  async loadMessages(): Promise<ChambersMessage[]> {
    const messages = this.#threadId ? await loadThread(this.#agents, this.#threadId) : [];
    const last = messages.at(-1);
    if (last?.role === "assistant" && isOpen(last.metadata?.ending)) this.#openRun = last.id;
    return messages;
  }

  /** Cancels the run that is going or awaits approval. `useChat`'s `stop` calls this while a reply streams. */
  async cancel(): Promise<void> {
    const runId = this.#openRun;
    if (!runId) return;
    const cancelling = persistently(() => this.#agents.cancel({ runId }));
    this.#cancelling = cancelling.catch(() => undefined);
    await cancelling;
    if (this.#openRun === runId) this.#openRun = "";
  }

  readonly sendMessages: Transport["sendMessages"] = async ({ messages, body, abortSignal }) => {
    // The thread takes no turn until its last run has stopped.
    await this.#cancelling;
    const last = messages.at(-1);
    if (last?.role === "assistant") return this.#answerApprovals(last, abortSignal);
    return this.#ask(textOf(last), body ?? {}, abortSignal);
  };

  readonly reconnectToStream: Transport["reconnectToStream"] = async ({ abortSignal }) => {
    this.#resumes++;
    await this.#cancelling;
    const threadId = this.#threadId;
    const runId =
      this.#openRun || (threadId && (await this.#agents.getThread({ threadId })).thread?.activeRunId);
    return runId && !abortSignal?.aborted ? this.#follow(runId, 0n, abortSignal) : null;
  };

  async #ask(
    message: string,
    { attachments, params }: TurnBody,
    stop?: AbortSignal,
  ): Promise<ReadableStream<Chunk>> {
    const { agent, scopeRef, directStructure, detached } = this.options;
    const turn = {
      ...{ agent, scopeRef, directStructure, detached, message, attachments },
      threadId: this.#threadId,
      paramsJson: params && JSON.stringify(params),
      requestId: newRequestId(),
    };
    stop?.throwIfAborted();
    // A stop does not cut this short, since only the run's first event tells what to cancel.
    const listening = new AbortController();
    const { start, events } = await persistently(async () => {
      const open = (signal: AbortSignal) => this.#agents.stream({ turn, bundled: true }, { signal });
      const rest = unbundled(whileAlive(open, listening.signal));
      for (let next = await rest.next(); !next.done; next = await rest.next()) {
        const first = next.value;
        if (first.chunk.case === "start") return { start: first.chunk.value, events: prefixed(first, rest) };
      }
      throw new ConnectError("The run did not start; send the message again.", Code.Unavailable);
    }, stop);
    if (start.threadId !== this.#threadId) {
      this.#threadId = start.threadId;
      this.options.onThread?.(start.threadId);
    }
    return this.#follow(start.runId, 0n, stop, listening, events);
  }

  async #answerApprovals(reply: ChambersMessage, stop?: AbortSignal): Promise<ReadableStream<Chunk>> {
    for (const part of reply.parts) {
      if (!isToolUIPart(part) || part.state !== "approval-responded") continue;
      const { id: approvalId, approved, reason } = part.approval;
      await persistently(() => this.#agents.approve({ runId: reply.id, approvalId, approved, reason }));
    }
    const position = reply.metadata?.position;
    if (position === undefined)
      throw new Error("That reply has not ended; call resumeStream() to follow it.");
    return this.#follow(reply.id, BigInt(position), stop);
  }

  #follow(
    runId: string,
    after: bigint,
    stop?: AbortSignal,
    listening = new AbortController(),
    opened?: AsyncIterable<StreamResponse>,
  ): ReadableStream<Chunk> {
    this.#openRun = runId;
    const onStop = () => {
      listening.abort();
      // The SDK also aborts a resumed stream just before it resumes again, as React's strict mode has it do.
      const resumes = this.#resumes;
      queueMicrotask(() => {
        // If the cancel cannot be delivered, the run ends by itself for want of a listener.
        if (resumes === this.#resumes && this.#openRun === runId) this.cancel().catch(() => undefined);
      });
    };
    if (stop?.aborted) onStop();
    else stop?.addEventListener("abort", onStop);
    return chunkStream(this.#noteEnd(followRun(this.#agents, runId, after, listening.signal, opened)), () => {
      listening.abort();
    });
  }

  async *#noteEnd(events: AsyncIterable<StreamResponse>): AsyncGenerator<StreamResponse> {
    for await (const event of events) {
      const { case: kind, value } = event.chunk;
      if (kind === "error" || (kind === "finish" && value.finishReason !== FinishReason.AWAITING_APPROVAL)) {
        this.#openRun = "";
      }
      yield event;
    }
  }
}

function isOpen(ending?: string): boolean {
  return ending === undefined || ending === "awaiting-approval";
}

function textOf(message?: ChambersMessage): string {
  const parts = message?.parts ?? [];
  if (parts.some(({ type }) => type === "file")) {
    throw new Error("A message cannot hold a file; upload it, and give its path in body.attachments.");
  }
  return parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n\n");
}

async function* prefixed<T>(first: T, rest: AsyncIterable<T>): AsyncGenerator<T> {
  yield first;
  yield* rest;
}
