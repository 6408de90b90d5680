import { isToolUIPart, type TextUIPart, type UIMessage } from "ai";

export type Ending =
  "done" | "step-cap" | "refusal" | "cut-off" | "cancelled" | "error" | "budget" | "awaiting-approval";

export interface Metadata {
  /** What the person attached, on a message that was loaded from its thread. */
  attachments?: string[];
  agentName?: string;
  /** Such as `anthropic/claude-sonnet-4.6`, or `scripted`. */
  model?: string;
  threadId?: string;
  ending?: Ending;
  errorText?: string;
  steps?: number;
  usage?: Record<
    "inputTokens" | "outputTokens" | "cacheReadInputTokens" | "cacheCreationInputTokens",
    number
  >;
  /** Where the run goes on from, after an approval. */
  position?: number;
}

export type Data = {
  /** The validated output of an agent that has an output model. */
  output: unknown;
  /** The runtime crashed, and does the work of the last few parts again. */
  rewind: { lostParts: number };
};

/** A reply's id is that of its run. */
export type ChambersMessage = UIMessage<Metadata, Data>;

export interface Citation {
  title: string;
  path: string;
  /** A block id or a page. It may be empty. */
  anchor: string;
  quote: string;
  /** The thread really read this path, and the quote stands in what it read. */
  verified: boolean;
  textId: string;
  /** In code points. */
  offset: number;
}

/** The parts to draw. The AI SDK cannot take back a part, so those that a crash made void are dropped here. */
export function standingParts({ parts }: ChambersMessage): ChambersMessage["parts"] {
  const standing: ChambersMessage["parts"] = [];
  for (const part of parts) {
    if (part.type === "data-rewind") standing.length = Math.max(0, standing.length - part.data.lostParts);
    else standing.push(part);
  }
  return standing;
}

/** One of the message's text parts, with its citations in their places. */
export function withCitations(message: ChambersMessage, part: TextUIPart): (string | Citation)[] {
  const characters = Array.from(part.text);
  const pieces: (string | Citation)[] = [];
  let at = 0;
  for (const source of standingParts(message)) {
    if (source.type !== "source-document") continue;
    const citation = { title: source.title, ...source.providerMetadata?.chambers } as Citation;
    if (citation.textId !== part.providerMetadata?.chambers?.id) continue;
    pieces.push(characters.slice(at, citation.offset).join(""), citation);
    at = citation.offset;
  }
  return [...pieces, characters.slice(at).join("")].filter((piece) => piece !== "");
}

/**
 * For `useChat`'s `sendAutomaticallyWhen`. The SDK's own test would also wait for the step's other calls, which
 * may be waiting their turn behind the one to approve.
 */
export function approvalsAnswered({ messages }: { messages: ChambersMessage[] }): boolean {
  const last = messages.at(-1);
  const states = last?.parts.filter(isToolUIPart).map(({ state }) => state) ?? [];
  return (
    last?.metadata?.ending === "awaiting-approval" &&
    states.includes("approval-responded") &&
    !states.includes("approval-requested")
  );
}
