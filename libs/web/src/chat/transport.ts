import { Code, ConnectError } from "@connectrpc/connect";
import { type ChatTransport, isToolUIPart, readUIMessageStream } from "ai";

import type { Chambers } from "../client/chambers.js";
import { backOff, isPermanentError, newRequestId, withIdleTimeout, withRetries } from "../client/retries.js";
import {
  FinishReason,
  type StreamResponse,
  type ThreadMessage,
} from "../generated/chambers/agent/v1/agent_pb.js";
import { type Chunk, chunkStream } from "./chunks.js";
import type { ChambersMessage } from "./messages.js";

type Transport = ChatTransport<ChambersMessage>;

export interface ChatOptions {
  /** The agent's slug, such as `lawrence`. */
  agent: string;
  /** The matter or jurisdiction, for an agent of that scope. */
  scopeRef?: string;
  /** The thread to continue. Without one, the first message begins a thread. */
  threadId?: string;
  /** Called with a new thread's id. Store it, for example in the URL, to resume after a reload. */
  onThread?: (threadId: string) => void;
  /** Applies structural changes at once, for an editor that cannot show them as pending. */
  directStructure?: boolean;
  /** Lets runs continue with no listener. Otherwise they are cancelled after 30 seconds. */
  detached?: boolean;
}

/** What `sendMessage(message, { body })` takes. */
export interface TurnBody {
  /** Paths that the person attaches to the run, such as the open document. */
  attachments?: string[];
  params?: object;
}

/** One conversation with an agent, for the AI SDK's `useChat`. */
export class ChambersChatTransport implements Transport {
  readonly resumeStreamIsReplay = true;
  readonly #agents: Chambers["agents"];
  #threadId: string;
  /** The run whose end the page may not have seen yet. */
  #activeRunId = "";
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

  /** Loads the thread, for `useChat`'s `messages`. Set its `resume` too, to follow a reply that is in progress. */
  async loadMessages(): Promise<ChambersMessage[]> {
    const messages = this.#threadId ? await loadThread(this.#agents, this.#threadId) : [];
    const last = messages.at(-1);
    if (last?.role === "assistant" && isUnfinished(last.metadata?.ending)) this.#activeRunId = last.id;
    return messages;
  }

  /** Cancels the run that is active or awaits approval. `useChat`'s `stop` calls this while a reply streams. */
  async cancel(): Promise<void> {
    const runId = this.#activeRunId;
    if (!runId) return;
    const cancelling = withRetries(() => this.#agents.cancel({ runId }));
    this.#cancelling = cancelling.catch(() => undefined);
    await cancelling;
    if (this.#activeRunId === runId) this.#activeRunId = "";
  }

  readonly sendMessages: Transport["sendMessages"] = async ({ messages, body, abortSignal }) => {
    // The thread accepts no new turn until its last run has stopped.
    await this.#cancelling;
    const last = messages.at(-1);
    if (last?.role === "assistant") return this.#answerApprovals(last, abortSignal);
    return this.#startRun(textOf(last), body ?? {}, abortSignal);
  };

  readonly reconnectToStream: Transport["reconnectToStream"] = async ({ abortSignal }) => {
    this.#resumes++;
    await this.#cancelling;
    const threadId = this.#threadId;
    const runId =
      this.#activeRunId || (threadId && (await this.#agents.getThread({ threadId })).thread?.activeRunId);
    return runId && !abortSignal?.aborted ? this.#follow(runId, 0n, abortSignal) : null;
  };

  async #startRun(
    message: string,
    { attachments, params }: TurnBody,
    stopSignal?: AbortSignal,
  ): Promise<ReadableStream<Chunk>> {
    const { agent, scopeRef, directStructure, detached } = this.options;
    const turn = {
      ...{ agent, scopeRef, directStructure, detached, message, attachments },
      threadId: this.#threadId,
      paramsJson: params && JSON.stringify(params),
      requestId: newRequestId(),
    };
    stopSignal?.throwIfAborted();
    // A stop does not interrupt this, since we need the run id from the first event in order to cancel.
    const listening = new AbortController();
    const { start, events } = await withRetries(async () => {
      const open = (signal: AbortSignal) => this.#agents.stream({ turn, bundled: true }, { signal });
      const rest = unbundle(withIdleTimeout(open, listening.signal));
      for (let next = await rest.next(); !next.done; next = await rest.next()) {
        const first = next.value;
        if (first.chunk.case === "start") return { start: first.chunk.value, events: prepend(first, rest) };
      }
      throw new ConnectError("The run did not start; send the message again.", Code.Unavailable);
    }, stopSignal);
    if (start.threadId !== this.#threadId) {
      this.#threadId = start.threadId;
      this.options.onThread?.(start.threadId);
    }
    return this.#follow(start.runId, 0n, stopSignal, listening, events);
  }

  async #answerApprovals(reply: ChambersMessage, stopSignal?: AbortSignal): Promise<ReadableStream<Chunk>> {
    for (const part of reply.parts) {
      if (!isToolUIPart(part) || part.state !== "approval-responded") continue;
      const { id: approvalId, approved, reason } = part.approval;
      await withRetries(() => this.#agents.approve({ runId: reply.id, approvalId, approved, reason }));
    }
    const position = reply.metadata?.position;
    if (position === undefined)
      throw new Error("That reply has not ended; call resumeStream() to follow it.");
    return this.#follow(reply.id, BigInt(position), stopSignal);
  }

  #follow(
    runId: string,
    after: bigint,
    stopSignal?: AbortSignal,
    listening = new AbortController(),
    opened?: AsyncIterable<StreamResponse>,
  ): ReadableStream<Chunk> {
    this.#activeRunId = runId;
    const onStop = () => {
      listening.abort();
      // The SDK also aborts a resumed stream just before it resumes again, which happens in React's strict mode.
      const resumes = this.#resumes;
      queueMicrotask(() => {
        // If the cancel cannot be delivered, the run ends anyway because it has no listener.
        if (resumes === this.#resumes && this.#activeRunId === runId) this.cancel().catch(() => undefined);
      });
    };
    if (stopSignal?.aborted) onStop();
    else stopSignal?.addEventListener("abort", onStop);
    return chunkStream(
      this.#trackEnd(followRun(this.#agents, runId, after, listening.signal, opened)),
      () => {
        listening.abort();
      },
    );
  }

  async *#trackEnd(events: AsyncIterable<StreamResponse>): AsyncGenerator<StreamResponse> {
    for await (const event of events) {
      const { case: kind, value } = event.chunk;
      if (kind === "error" || (kind === "finish" && value.finishReason !== FinishReason.AWAITING_APPROVAL)) {
        this.#activeRunId = "";
      }
      yield event;
    }
  }
}

function isUnfinished(ending?: string): boolean {
  return ending === undefined || ending === "awaiting-approval";
}

function textOf(message?: ChambersMessage): string {
  const parts = message?.parts ?? [];
  if (parts.some(({ type }) => type === "file")) {
    throw new Error("A message cannot hold a file; upload it, and give its path in body.attachments.");
  }
  return parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n\n");
}

async function* prepend<T>(first: T, rest: AsyncIterable<T>): AsyncGenerator<T> {
  yield first;
  yield* rest;
}

// With backoff, this is about a minute.
const MAX_RECONNECTS = 20;

async function* unbundle(messages: AsyncIterable<StreamResponse>): AsyncGenerator<StreamResponse> {
  for await (const message of messages) yield* message.bundle.length ? message.bundle : [message];
}

/** Yields a run's events until it finishes. If the stream breaks, it reattaches after the last event. */
async function* followRun(
  agents: Chambers["agents"],
  runId: string,
  after: bigint,
  signal: AbortSignal,
  opened?: AsyncIterable<StreamResponse>,
): AsyncGenerator<StreamResponse> {
  const attach = () =>
    unbundle(withIdleTimeout((signal) => agents.attach({ runId, after, bundled: true }, { signal }), signal));
  for (let failures = 0, stream = opened ?? attach(); ; stream = attach()) {
    try {
      for await (const event of stream) {
        failures = 0;
        if (event.position > after) after = event.position;
        yield event;
        if (event.chunk.case === "finish") return;
      }
      throw new ConnectError("The reply was interrupted; reload to see the rest.", Code.Unavailable);
    } catch (error) {
      if (signal.aborted) return;
      if (isPermanentError(error) || failures === MAX_RECONNECTS) throw error;
      await backOff(failures++, signal);
    }
  }
}

async function loadThread(agents: Chambers["agents"], threadId: string): Promise<ChambersMessage[]> {
  const stored: ThreadMessage[] = [];
  let pageToken = "";
  do {
    const page = await agents.getThread({ threadId, pageToken });
    for (const message of page.messages) {
      const last = stored.at(-1);
      if (last?.id === message.id && last.role.case === "assistant" && message.role.case === "assistant") {
        last.role.value.events = last.role.value.events.concat(message.role.value.events);
      } else stored.push(message);
    }
    pageToken = page.nextPageToken;
  } while (pageToken);

  return Promise.all(
    stored.map(async ({ id, role }): Promise<ChambersMessage> => {
      if (role.case !== "user") return replayReply(id, role.value?.events ?? []);
      const { message: text, attachments } = role.value;
      return { id, role: "user", parts: [{ type: "text", text }], metadata: { attachments } };
    }),
  );
}

async function replayReply(id: string, events: StreamResponse[]): Promise<ChambersMessage> {
  let reply: ChambersMessage = { id, role: "assistant", parts: [] };
  for await (const snapshot of readUIMessageStream<ChambersMessage>({ stream: chunkStream(events) }))
    reply = snapshot;
  return reply;
}
