import { Extension } from "@tiptap/core";
import type { Node } from "@tiptap/pm/model";
import { Plugin } from "@tiptap/pm/state";
import { Decoration, DecorationSet } from "@tiptap/pm/view";

/**
 * The server empties a withdrawn block and leaves it in place, since removing it would lose whatever someone was
 * typing there. The block does not count as part of the document unless such typing arrives.
 */
export function isWithdrawn(node: Node): boolean {
  return Boolean(node.attrs.withdrawn) && node.textContent === "";
}

/** Uses a decoration, because a node is not rendered again when only its text changes. */
export const HideWithdrawn = Extension.create({
  name: "hideWithdrawn",
  addProseMirrorPlugins: () => [
    new Plugin<DecorationSet>({
      state: {
        init: (_, { doc }) => buildDecorations(doc),
        apply: (transaction, hidden) => (transaction.docChanged ? buildDecorations(transaction.doc) : hidden),
      },
      props: {
        decorations(state) {
          return this.getState(state);
        },
      },
    }),
  ],
});

function buildDecorations(doc: Node): DecorationSet {
  const hidden: Decoration[] = [];
  doc.descendants((node, pos) => {
    if (!isWithdrawn(node)) return !node.isTextblock;
    hidden.push(Decoration.node(pos, pos + node.nodeSize, { hidden: "hidden" }));
    return false;
  });
  return DecorationSet.create(doc, hidden);
}
