/** What may be pasted of blocks that were cut or copied. Nothing that must be unique is ever there twice. */

import { Fragment, type Mark, type Node } from "@tiptap/pm/model";

import { asText } from "../attributes.js";
import { SUGGESTION, pendingKinds } from "../suggestions.js";
import { isInvisible, roleOf, wholeGroups, xmlOf } from "./atoms.js";
import type { Notify } from "./notices.js";
import { freshId } from "./paragraphs.js";

const UNIQUE = /\bw:id\b|:docPr\b|<v:shape\b/;

/** For another program, or another document: as if every suggestion were accepted. */
export function forOutside(blocks: Node[]): Node[] {
  return rewritten(blocks, {
    keepsAtom: (atom) => !isInvisible(atom) && !pendingKinds(atom.attrs).includes("delete"),
    keepsSuggestion: () => false,
    hasId: () => true,
  });
}

/** What is no longer in `doc` has been moved, and comes whole. The rest is a copy. */
export function forInside(blocks: Node[], doc: Node, notify: Notify): Node[] {
  const present = new Set<unknown>();
  const marks: Mark[] = [];
  doc.descendants((node) => {
    present.add(node.attrs.id).add(node.attrs.xml);
    marks.push(...node.marks.filter(isSuggestion));
  });
  const atoms: Node[] = [];
  Fragment.from(blocks).descendants((node) => {
    if (roleOf(node) && roleOf(node) !== "seam") atoms.push(node);
  });
  const isTaken = (atom: Node) =>
    present.has(xmlOf(atom)) && (UNIQUE.test(xmlOf(atom)) || pendingKinds(atom.attrs).length > 0);
  const kept = new Set(wholeGroups(atoms).flatMap((group) => (group.some(isTaken) ? [] : group)));
  const pasted = rewritten(blocks, {
    keepsAtom: (atom) => kept.has(atom),
    hasId: (id) => present.has(id),
    keepsSuggestion(mark, block) {
      const moved = !mark.isInSet(marks) && isWhole(mark, block);
      if (!moved) notify("as-accepted");
      return moved;
    },
  });
  // Last, as it matters most and a page may show one notice at a time.
  if (atoms.some((atom) => !isInvisible(atom) && !kept.has(atom))) notify("left-behind");
  return pasted;
}

interface Rules {
  keepsAtom: (atom: Node) => boolean;
  keepsSuggestion: (mark: Mark, block: Node) => boolean;
  hasId: (id: unknown) => boolean;
}

function rewritten(blocks: readonly Node[], rules: Rules): Node[] {
  return blocks.flatMap((block) => {
    if (block.isAtom) return [];
    const copied = rules.hasId(block.attrs.id);
    const content = block.isTextblock
      ? block.children.flatMap((node) => inline(node, block, rules))
      : rewritten(block.children, rules);
    if (
      copied &&
      pendingKinds(block.attrs).includes("delete") &&
      (!content.length || block.type.name === "tableRow")
    )
      return [];
    const identity = copied ? { id: freshId(), suggestions: null } : {};
    return [block.type.create({ ...block.attrs, ...identity, wordSection: null, withdrawn: null }, content)];
  });
}

function inline(node: Node, block: Node, rules: Rules): Node[] {
  if (!node.isText) return rules.keepsAtom(node) ? [node] : [];
  const dropped = node.marks.filter((mark) => isSuggestion(mark) && !rules.keepsSuggestion(mark, block));
  if (dropped.some((mark) => mark.attrs.kind === "delete")) return [];
  return [node.mark(node.marks.filter((mark) => !dropped.includes(mark) && mark.type.name !== "comment"))];
}

function isSuggestion(mark: Mark): boolean {
  return mark.type.name === SUGGESTION;
}

/** The server takes the mark off a stray piece of a suggestion, which would make struck text live. */
function isWhole(mark: Mark, block: Node): boolean {
  const stated = asText(mark.attrs.originalText) || asText(mark.attrs.suggestedText) || "";
  const marked = block.children.map((node) => (mark.isInSet(node.marks) ? node.textContent : "")).join("");
  return marked.replaceAll(stated, "") === "";
}
