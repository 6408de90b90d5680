import type { MessageInitShape } from "@bufbuild/protobuf";
import { type Client, Code, ConnectError } from "@connectrpc/connect";
import {
  type Block,
  DecideRequest_Comments_Action as Action,
  type DecideRequestSchema,
  type DecideResponse,
  Decision,
  type Difference,
  type DocEditService,
  type ExportRequestSchema,
  type ExportResponse,
  type LaidOut,
  type Leftover,
  type ListVersionsResponse,
  type PushRequestSchema,
  type PushResponse,
  type Suggestion,
  type Thread,
  type WatchResponse,
} from "../generated/chambers/docedit/v1/docedit_pb.js";
import { Op } from "../generated/chambers/vfs/v1/namespace_pb.js";
import type { Audience, BatchResult, CommentPlace } from "./edits.js";
import { assemble, collect } from "./files.js";
import { newRequestId, persistently } from "./retries.js";
import type { Tickets } from "./tickets.js";

const PUSH_TIMEOUT_MS = 60_000;
const DECISIONS = { accept: Decision.ACCEPT, reject: Decision.REJECT, confirm: Decision.AS_RECOMMENDED };
const COMMENT_ACTIONS = { resolve: Action.RESOLVE, reopen: Action.REOPEN, delete: Action.DELETE };

/** `confirm` does with each suggestion what its recommendation says. */
export type Verdict = keyof typeof DECISIONS;

export type CommentAction = keyof typeof COMMENT_ACTIONS;

/** One suggestion as it was shown, or all those of a version that fit the other fields. */
export type Choice =
  { id: string; hash: string } | { contentVersionId: string; revisionId?: string; author?: string };

export interface ExportOptions {
  contentVersionId?: string;
  /** Keeps internal comments and explanations, so the file must stay in the firm. */
  withInternal?: boolean;
  /** The name to put on the changes and comments that were made in Chambers. */
  author?: string;
}

export interface CleanCopy {
  file: File;
  /** What to look at before sending it. */
  leftovers: Leftover[];
}

export interface Comparison {
  /** The earlier text, with tracked changes that lead to the later. */
  file: File;
  changes: Difference[];
  /** What differs without a tracked change to show for it. */
  untracked: Difference[];
  notShown: string[];
}

/** What a person can do with one document. Where a version is optional, the default is the current one. */
export class ChambersDocument {
  constructor(
    readonly path: string,
    private readonly docEdit: Client<typeof DocEditService>,
    private readonly tickets: Tickets,
  ) {}

  async blocks(contentVersionId = ""): Promise<{ contentVersionId: string; blocks: Block[] }> {
    const request = { path: this.path, contentVersionId };
    const pages = await this.tickets.use(Op.READ, (call) => collect(this.docEdit.getBlockMap(request, call)));
    return {
      contentVersionId: pages[0]?.contentVersionId ?? "",
      blocks: pages.flatMap((page) => page.blocks),
    };
  }

  /** Labels and inherited formats, for `Layout.show`. */
  async layout(): Promise<LaidOut[]> {
    const request = { path: this.path };
    const pages = await this.tickets.use(Op.READ, (call) => collect(this.docEdit.getLayout(request, call)));
    return pages.flatMap((page) => page.nodes);
  }

  async suggestions(contentVersionId = ""): Promise<{ contentVersionId: string; suggestions: Suggestion[] }> {
    const request = { path: this.path, contentVersionId };
    const pages = await this.tickets.use(Op.READ, (call) =>
      collect(this.docEdit.listSuggestions(request, call)),
    );
    return {
      contentVersionId: pages[0]?.contentVersionId ?? "",
      suggestions: pages.flatMap((page) => page.suggestions),
    };
  }

  async threads(contentVersionId = ""): Promise<Thread[]> {
    const request = { path: this.path, contentVersionId };
    const pages = await this.tickets.use(Op.READ, (call) => collect(this.docEdit.listThreads(request, call)));
    return pages.flatMap((page) => page.threads);
  }

  /** Fails with `Code.Aborted` if what was shown has changed. */
  decide(verdict: Verdict, choice: Choice): Promise<DecideResponse> {
    return this.#decide({
      decision: DECISIONS[verdict],
      choice:
        "id" in choice
          ? ({ case: "one", value: { id: choice.id, hash: choice.hash } } as const)
          : ({ case: "many", value: choice } as const),
    });
  }

  /**
   * Give all of a thread's comments or, to delete, only replies. Fails with `Code.Aborted` if the thread has a reply
   * that was not shown.
   */
  decideComments(action: CommentAction, comments: { id: string }[]): Promise<DecideResponse> {
    const value = { action: COMMENT_ACTIONS[action], ids: comments.map(({ id }) => id) };
    return this.#decide({ choice: { case: "comments", value } });
  }

  /** Applies an edit request as the person's own suggestions. */
  async edit(body: object): Promise<BatchResult> {
    const request = { path: this.path, requestId: newRequestId(), bodyJson: JSON.stringify(body) };
    const { resultJson } = await persistently(() =>
      this.tickets.use(Op.EDIT, (call) => this.docEdit.edit(request, call)),
    );
    return JSON.parse(resultJson) as BatchResult;
  }

  /** Gives the new comment's id. Fails with `Code.Aborted` if its block has changed or gone. */
  async comment(place: CommentPlace, text: string, audience: Audience = "internal"): Promise<string> {
    const command = { type: "comment", ...place, text, audience, explanation: "Comments in the margin." };
    const [result] = (await this.edit({ commands: [command] })).results;
    if (result?.comment_id) return result.comment_id;
    throw result?.status.startsWith("block_")
      ? new ConnectError("That paragraph has changed. Select the text again.", Code.Aborted)
      : new ConnectError(result?.message ?? "", Code.InvalidArgument);
  }

  versions(pageToken = ""): Promise<ListVersionsResponse> {
    return this.tickets.use(Op.READ, (call) =>
      this.docEdit.listVersions({ path: this.path, pageToken }, call),
    );
  }

  /** The Word file, with pending suggestions as tracked changes. */
  async download(options: ExportOptions = {}): Promise<File> {
    return assemble(await this.#export(options));
  }

  /** The agreed text alone. Fails with `Code.Aborted` while a suggestion is pending. */
  async cleanCopy(contentVersionId = ""): Promise<CleanCopy> {
    const pieces = await this.#export({ contentVersionId, clean: true });
    return { file: assemble(pieces), leftovers: pieces.flatMap((piece) => piece.leftovers) };
  }

  /** How this document differs from another, or from the past version of it that has this id. */
  async compare(earlier: ChambersDocument | string): Promise<Comparison> {
    const [first, request] =
      typeof earlier === "string"
        ? [this, { contentVersionId: earlier }]
        : [earlier, { otherPath: this.path, otherTicket: await this.tickets.token(Op.DOWNLOAD) }];
    const pieces = await first.tickets.use(Op.DOWNLOAD, (call) =>
      collect(this.docEdit.compare({ ...request, path: first.path }, call)),
    );
    return {
      file: assemble(pieces),
      changes: pieces.flatMap((piece) => piece.changes),
      untracked: pieces.flatMap((piece) => piece.untracked),
      notShown: pieces.flatMap((piece) => piece.notShown),
    };
  }

  /** For the provider. The stream lasts as long as its ticket, so it takes a new one. */
  async *watch(stateVector: Uint8Array, signal: AbortSignal): AsyncIterable<WatchResponse> {
    yield* this.docEdit.watch({ path: this.path, stateVector }, await this.tickets.fresh(Op.SYNC, signal));
  }

  /** For the provider. */
  push({ update, presence }: MessageInitShape<typeof PushRequestSchema>): Promise<PushResponse> {
    return this.tickets.use(Op.SYNC, (call) =>
      this.docEdit.push({ path: this.path, update, presence }, { ...call, timeoutMs: PUSH_TIMEOUT_MS }),
    );
  }

  #decide(decision: MessageInitShape<typeof DecideRequestSchema>): Promise<DecideResponse> {
    const request = { ...decision, path: this.path, requestId: newRequestId() };
    return persistently(() => this.tickets.use(Op.REVIEW, (call) => this.docEdit.decide(request, call)));
  }

  #export(options: MessageInitShape<typeof ExportRequestSchema>): Promise<ExportResponse[]> {
    const request = { ...options, path: this.path };
    return this.tickets.use(Op.DOWNLOAD, (call) => collect(this.docEdit.export(request, call)));
  }
}
