import { blockText, computeTextHash, listBlocks } from "@chambers/web";
import type { CommentPlace } from "@chambers/web/client";
import type { Editor } from "@tiptap/core";

export interface Caret {
  editor: Editor;
  story: string;
}

export type Selected = Extract<CommentPlace, { block_id: string }>;

/** What is selected, as far as the end of its first paragraph. With only a caret, it is that whole paragraph. */
export function selected({ editor, story }: Caret): Selected | undefined {
  const { doc, selection } = editor.state;
  const touched = listBlocks(doc, story)
    .filter(({ pos, node }) => pos < selection.to && selection.from < pos + node.nodeSize)
    .map(({ id, node, pos }) => {
      const from = Math.max(selection.from - pos - 1, 0);
      const to = Math.min(selection.to - pos - 1, node.content.size);
      const block = { block_id: id, expected_block_hash: computeTextHash(blockText(node)) };
      const find = blockText(node.cut(from, to));
      const around = { context_before: blockText(node.cut(0, from)), context_after: blockText(node.cut(to)) };
      return find ? { ...block, find, ...around } : block;
    });
  return touched.find((each) => "find" in each) ?? touched[0];
}
