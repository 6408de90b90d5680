import { type Extensions, Node } from "@tiptap/core";
import { StarterKit } from "@tiptap/starter-kit";

import { DiffSuggestion, chambersExtensions } from "../src/index.js";

/** Custom nodes from another team's editor, which the server does not know. */
const Callout = Node.create({
  name: "callout",
  group: "block",
  content: "inline*",
  addAttributes: () => ({ tone: { default: null } }),
  parseHTML: () => [{ tag: "aside" }],
  renderHTML: ({ HTMLAttributes }) => ["aside", HTMLAttributes, 0],
});

const Mention = Node.create({
  name: "mention",
  group: "inline",
  inline: true,
  atom: true,
  addAttributes: () => ({ person: { default: null } }),
  parseHTML: () => [{ tag: "span[person]" }],
  renderHTML: ({ HTMLAttributes }) => ["span", HTMLAttributes],
});

// Yjs has its own undo, and the trailing node would make the editor write without any input.
const stock = [StarterKit.configure({ undoRedo: false, trailingNode: false }), Callout, Mention];

export const kits = {
  chambers: chambersExtensions,
  stock,
  stockWithSuggestions: [...stock, DiffSuggestion],
} satisfies Record<string, Extensions>;

export type Kit = keyof typeof kits;
