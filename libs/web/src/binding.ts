import { Extension } from "@tiptap/core";
import type { Node } from "@tiptap/pm/model";
import { Plugin } from "@tiptap/pm/state";
import { type ProsemirrorBinding, ySyncPlugin, ySyncPluginKey } from "y-prosemirror";
import * as Y from "yjs";

/** Keeps an editor and one story of a Yjs document in step. */
export function bindStory(fragment: Y.XmlFragment): Extension {
  return Extension.create({
    name: "bindStory",
    addProseMirrorPlugins: () => [tidyBeforeWriting(), ySyncPlugin(fragment) as Plugin],
  });
}

/**
 * The server leaves an emptied `XmlText` in place, since someone may be typing in it. y-prosemirror expects
 * none, and at the next keystroke deletes and rewrites the rest of the paragraph: if two people do that at
 * once, its words are doubled. Deleting the empty text first is safe for any number of editors to do.
 */
function tidyBeforeWriting(): Plugin {
  return new Plugin({
    view: () => ({
      update({ state }, before) {
        if (state.doc === before.doc) return;
        const { binding } = ySyncPluginKey.getState(state) as { binding: ProsemirrorBinding };
        // The binding holds this lock while it shows a remote change, and ignores Yjs events under it.
        binding.mux(() => {
          const changed = changedBlocks(before.doc, state.doc);
          for (const [element, node] of binding.mapping) {
            if (element instanceof Y.XmlElement && changed.has(node)) dropEmptyTexts(element);
          }
        });
      },
    }),
  });
}

function changedBlocks(before: Node, after: Node): Set<unknown> {
  const changed = new Set<Node>();
  const start = before.content.findDiffStart(after.content);
  const end = before.content.findDiffEnd(after.content);
  if (start === null || end === null) return changed;
  before.nodesBetween(start, Math.max(start, end.a), (node) => {
    // An empty block's text stays, so that two people who start typing there share it.
    if (node.isTextblock && node.childCount) changed.add(node);
  });
  return changed;
}

function dropEmptyTexts(block: Y.XmlFragment): void {
  const children = block.toArray();
  const empty = children.flatMap((child, at) => (child instanceof Y.XmlText && !child.length ? at : []));
  for (const at of empty.reverse()) {
    block.doc?.transact(() => {
      block.delete(at);
    }, ySyncPluginKey);
  }
}
