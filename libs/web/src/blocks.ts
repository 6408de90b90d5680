/** A document's blocks and their ids. The server computes the same values in Python. */

import type { Node } from "@tiptap/pm/model";

import { asText } from "./attributes.js";
import { isWithdrawn } from "./withdrawn.js";

/** The name of the Yjs fragment that holds the body. */
export const BODY = "default";

// A stock editor has nodes of its own for what we keep as kinds of paragraph.
const TEXT_BLOCKS = new Set(["paragraph", "heading", "codeBlock"]);

export interface Block {
  id: string;
  node: Node;
  /** The position just before the node. */
  pos: number;
}

/** The blocks of text in one story, in reading order. `story` is the name of its Yjs fragment. */
export function listBlocks(doc: Node, story = BODY): Block[] {
  const blocks: Block[] = [];
  const taken = new Set<string>();

  function visit(parent: Node, start: number, parentPath: string): void {
    parent.forEach((node, offset, index) => {
      if (isWithdrawn(node)) return;
      const pos = start + offset;
      const path = `${parentPath}[${index}]:${node.type.name}`;
      const own = asText(node.attrs.id);
      const id = own === null || taken.has(own) ? path : own;
      taken.add(id);
      if (TEXT_BLOCKS.has(node.type.name)) blocks.push({ id, node, pos });
      else visit(node, pos + 1, path);
    });
  }

  visit(doc, 0, story === BODY ? "doc" : story);
  return blocks;
}

/**
 * The id of the block that starts at `pos` or holds it, if there is one.
 *
 * An id depends on all the blocks before it, so use `listBlocks` for more than a few.
 */
export function computeBlockId(doc: Node, pos: number, story = BODY): string | undefined {
  const blocks = listBlocks(doc, story);
  return blocks.find((block) => block.pos <= pos && pos < block.pos + block.node.nodeSize)?.id;
}
