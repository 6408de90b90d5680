import { blockText, computeTextHash, listBlocks } from "@chambers/web";
import type { CommentPlace } from "@chambers/web/client";
import type { Editor } from "@tiptap/core";

export interface FocusedEditor {
  editor: Editor;
  story: string;
}

export type CommentAnchor = Extract<CommentPlace, { block_id: string }>;

/** Anchors a comment to the selection, up to the end of its first paragraph. A caret selects the whole paragraph. */
export function anchorFromSelection({ editor, story }: FocusedEditor): CommentAnchor | undefined {
  const { doc, selection } = editor.state;
  const touched = listBlocks(doc, story)
    .filter(({ pos, node }) => pos < selection.to && selection.from < pos + node.nodeSize)
    .map(({ id, node, pos }) => {
      const from = Math.max(selection.from - pos - 1, 0);
      const to = Math.min(selection.to - pos - 1, node.content.size);
      const block = { block_id: id, expected_block_hash: computeTextHash(blockText(node)) };
      const find = blockText(node.cut(from, to));
      const context = {
        context_before: blockText(node.cut(0, from)),
        context_after: blockText(node.cut(to)),
      };
      return find ? { ...block, find, ...context } : block;
    });
  return touched.find((item) => "find" in item) ?? touched[0];
}
