import { Mark, getExtensionField } from "@tiptap/core";
import type { Attrs, MarkType } from "@tiptap/pm/model";

import { asText, carried } from "./attributes.js";

export const SUGGESTION = "diffSuggestion";

/** Pending text. Add it to a stock editor too, or that editor will delete any text that has a suggestion. */
export const DiffSuggestion = Mark.create({
  name: SUGGESTION,
  excludes: "",
  inclusive: false,
  addAttributes: () => ({
    ...carried(["id", "revisionId", "kind", "originalText", "suggestedText"]),
    ...carried(["author", "source", "date", "formatChange", "comment"]),
  }),
  // The binding drops an inline node's marks, so the server keeps them in an attribute.
  addGlobalAttributes() {
    const inline = this.extensions.filter((each) => getExtensionField(each, "inline"));
    return [{ types: inline.map((each) => each.name), attributes: carried(["marks"]) }];
  },
  onBeforeCreate() {
    serialiseInOrder(this.type);
  },
  renderHTML: ({ mark: { attrs } }) => [
    attrs.kind === "insert" ? "ins" : attrs.kind === "delete" ? "del" : "span",
    {
      "data-suggestion": asText(attrs.id),
      "data-pending": asText(attrs.kind),
      "data-author": asText(attrs.author),
      "data-moved": asText(attrs.source)?.endsWith("-move") ? "" : null,
    },
    0,
  ],
});

/** The kinds of change pending in a node's attributes: a block's `suggestions`, an atom's `marks`. */
export function pendingKinds({ suggestions, marks }: Attrs): string[] {
  const onBlock: unknown[] = Array.isArray(suggestions) ? suggestions : [];
  const onAtom = Object.entries((marks ?? {}) as Record<string, unknown>)
    .filter(([key]) => key.split("--")[0] === SUGGESTION)
    .map(([, attrs]) => attrs);
  return [...onBlock, ...onAtom].flatMap((each) => asText((each as Attrs | null)?.kind) ?? []);
}

/**
 * The binding stores a suggestion under a hash of its JSON, and the server's Yjs library shuffles the keys in
 * `formatChange`. Left so, a keystroke would store the mark again under another hash, and so bring back a
 * suggestion that someone had decided in that moment. The server sorts the keys for its hash too.
 */
function serialiseInOrder(type: MarkType): void {
  const create = type.create.bind(type);
  type.create = (given) => {
    const mark = create(given);
    const attrs = { ...mark.attrs, formatChange: withSortedKeys(mark.attrs.formatChange) };
    mark.toJSON = () => ({ type: type.name, attrs });
    return mark;
  };
}

function withSortedKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).sort(([one], [other]) => (one < other ? -1 : 1));
  return Object.fromEntries(entries.map(([key, inner]) => [key, withSortedKeys(inner)]));
}
