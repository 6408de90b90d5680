import type { Layout } from "@chambers/web";
import {
  type ChambersDocument,
  Code,
  ConnectError,
  type Suggestion,
  type Thread,
  type Verdict,
  type docEdit,
} from "@chambers/web/client";
import type { ChambersProvider } from "@chambers/web/sync";
import * as Y from "yjs";

const REST_MS = 700;

export interface Shown {
  suggestions: Suggestion[];
  threads: Thread[];
  /** By a block's id, how a lawyer cites it. */
  clauses: Map<string, string>;
}

/** Keeps the cards and the layout as fresh as the text, without asking the server at every keystroke. */
export class Review {
  shown?: Shown;
  #seen = "";
  #reshaped = true;
  #refreshing = false;
  readonly #listeners = new Set<() => void>();

  constructor(
    private readonly document: ChambersDocument,
    private readonly provider: ChambersProvider,
    private readonly layout: Layout,
  ) {
    provider.doc.on("afterTransaction", ({ changed }: Y.Transaction) => {
      this.#reshaped ||= [...changed.keys()].some((type) => !(type instanceof Y.XmlText));
    });
    provider.subscribe(() => void this.#keepUp());
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  async decide(verdict: Verdict, { id, hash }: Suggestion): Promise<docEdit.DecideResponse> {
    await this.provider.saved();
    return this.document.decide(verdict, { id, hash });
  }

  /**
   * `cards` are one revision or, to confirm, all that have a recommendation. Typing elsewhere moves the version on.
   * That is no reason to refuse, if they still read as shown.
   */
  async decideMany(verdict: Verdict, cards: Suggestion[]): Promise<docEdit.DecideResponse> {
    await this.provider.saved();
    const revisionId = verdict === "confirm" ? undefined : cards[0]?.revisionId;
    const isChosen = (each: Suggestion) =>
      verdict === "confirm" ? each.recommendation : each.revisionId === revisionId;
    const { contentVersionId, suggestions } = await this.document.suggestions();
    const hashes = (all: Suggestion[]) => all.flatMap((each) => (isChosen(each) ? each.hash : [])).join();
    if (hashes(suggestions) !== hashes(cards)) {
      throw new ConnectError(
        "These suggestions have just changed. Look at them again before deciding.",
        Code.Aborted,
      );
    }
    return this.document.decide(verdict, { contentVersionId, revisionId });
  }

  async #keepUp(): Promise<void> {
    if (this.#refreshing) return;
    this.#refreshing = true;
    while (this.provider.state.status === "live") {
      const { version, unsaved } = this.provider.state;
      if (version === this.#seen && (unsaved || !this.#reshaped)) break;
      try {
        await this.#refresh();
        this.#seen = version;
      } catch {
        // The provider reports an outage, and this tries again for as long as it reports none.
        this.#reshaped = true;
      }
      await new Promise((resolve) => setTimeout(resolve, REST_MS));
    }
    this.#refreshing = false;
  }

  async #refresh(): Promise<void> {
    const reshaped = this.#reshaped;
    // A paragraph that the server has yet to hear of will need asking about again.
    this.#reshaped &&= this.provider.state.unsaved;
    const [listed, nodes, threads] = await Promise.all([
      this.document.suggestions(),
      reshaped ? this.document.layout() : undefined,
      reshaped ? this.document.threads() : this.shown?.threads,
    ]);
    if (nodes) this.layout.show(nodes);
    const clauses = nodes ? new Map(nodes.map(({ id, fullLabel }) => [id, fullLabel])) : this.shown?.clauses;
    // A card that has not changed stays the same object, so that it is not drawn again.
    const earlier = new Map(this.shown?.suggestions.map((each) => [JSON.stringify(each), each]));
    const suggestions = listed.suggestions.map((each) => earlier.get(JSON.stringify(each)) ?? each);
    const isSame = (each: Suggestion, at: number) => each === this.shown?.suggestions[at];
    if (!nodes && suggestions.length === earlier.size && suggestions.every(isSame)) return;
    this.shown = { suggestions, threads: threads ?? [], clauses: clauses ?? new Map<string, string>() };
    for (const listener of this.#listeners) listener();
  }
}
