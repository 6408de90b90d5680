import type { MessageInitShape } from "@bufbuild/protobuf";
import type { Client } from "@connectrpc/connect";
import {
  type Block,
  type DecideResponse,
  Decision,
  type DocEditService,
  type LaidOut,
  type ListVersionsResponse,
  type PushRequestSchema,
  type PushResponse,
  type Suggestion,
  type WatchResponse,
} from "../generated/chambers/docedit/v1/docedit_pb.js";
import { Op } from "../generated/chambers/vfs/v1/namespace_pb.js";
import { assemble, collect } from "./files.js";
import { newRequestId, persistently } from "./retries.js";
import type { Tickets } from "./tickets.js";

const PUSH_TIMEOUT_MS = 60_000;

/** One suggestion as it was shown, or all those of a version that fit the other fields. */
export type Choice =
  { id: string; hash: string } | { contentVersionId: string; revisionId?: string; author?: string };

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

  /** Fails with `Code.Aborted` if what was shown has changed. */
  decide(decision: "accept" | "reject", choice: Choice): Promise<DecideResponse> {
    const request = {
      path: this.path,
      requestId: newRequestId(),
      decision: { accept: Decision.ACCEPT, reject: Decision.REJECT }[decision],
      choice:
        "id" in choice
          ? ({ case: "one", value: { id: choice.id, hash: choice.hash } } as const)
          : ({ case: "many", value: choice } as const),
    };
    return persistently(() => this.tickets.use(Op.REVIEW, (call) => this.docEdit.decide(request, call)));
  }

  /** Applies an edit request as the person's own suggestions, and gives `{content_version_id, results}`. */
  async edit(body: object): Promise<unknown> {
    const request = { path: this.path, requestId: newRequestId(), bodyJson: JSON.stringify(body) };
    const { resultJson } = await persistently(() =>
      this.tickets.use(Op.EDIT, (call) => this.docEdit.edit(request, call)),
    );
    return JSON.parse(resultJson);
  }

  versions(pageToken = ""): Promise<ListVersionsResponse> {
    return this.tickets.use(Op.READ, (call) =>
      this.docEdit.listVersions({ path: this.path, pageToken }, call),
    );
  }

  /** The Word file, with pending suggestions as tracked changes. */
  download(options: { contentVersionId?: string; withInternal?: boolean; author?: string; clean?: boolean } = {}): Promise<File> {
    const request = { ...options, path: this.path };
    return this.tickets.use(Op.DOWNLOAD, (call) => assemble(this.docEdit.export(request, call)));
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
}
