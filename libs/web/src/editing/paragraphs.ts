/** Splitting, joining and clearing paragraphs. A section break and a pending ¶ belong to a paragraph's end. */

import type { Attrs, Node } from "@tiptap/pm/model";
import { TextSelection, type Transaction } from "@tiptap/pm/state";

import { hasInk, typingPoint } from "./atoms.js";

export interface Placed {
  node: Node;
  pos: number;
}

/** These stay when their text is deleted: a table needs its cells, and a note's reference its note. */
export const FIXED = new Set(["tableRow", "tableCell", "note", "textBox"]);

/** Six letters and digits that fit Word's own paragraph id, so that it survives being saved. */
export function freshId(): string {
  return (1 + Math.floor(Math.random() * (2 ** 31 - 1))).toString(36).padStart(6, "0");
}

/** Breaks the paragraph at the caret, and leaves the caret at the start of the second half. */
export function split(tr: Transaction): void {
  const $at = tr.doc.resolve(typingPoint(tr.selection.$from));
  const { attrs, content } = $at.parent;
  const atEnd = !hasInk(content.cut($at.parentOffset).content);
  const atStart = !atEnd && !hasInk(content.cut(0, $at.parentOffset).content);
  // Bookmarks stay with the words, or a cross-reference would lead to the new, empty clause.
  const pos = atEnd ? $at.end() : atStart ? $at.start() : $at.pos;
  const unmarked = { ...attrs, suggestions: listed(ofFormat(attrs)), withdrawn: null };
  const first = { ...(atEnd ? attrs : unmarked), id: atStart ? freshId() : idOf(attrs), wordSection: null };
  const second = { ...(atEnd ? unmarked : attrs), id: atStart ? idOf(attrs) : freshId() };
  tr.split(pos, 1, [{ type: $at.parent.type, attrs: second }]);
  setAttrs(tr, $at.before(), first);
  tr.setSelection(TextSelection.create(tr.doc, pos + 2));
}

/** Deletes a range, and joins the paragraphs at its ends unless a cell's wall or a section break parts them. */
export function clear(tr: Transaction, from: number, to: number): void {
  const start = tr.steps.length;
  for (const run of runsIn(tr.doc, from, to).reverse()) {
    const paragraphs = run.filter(({ node }) => node.isTextblock);
    const [first, last] = [paragraphs.at(0), paragraphs.at(-1)];
    const remove = ({ node, pos }: Placed) => node.isAtom || tr.delete(pos, pos + node.nodeSize);
    run
      .filter(({ pos }) => !last || pos > last.pos)
      .reverse()
      .forEach(remove);
    if (!first || !last) continue;
    const begin = Math.max(from, first.pos + 1);
    tr.delete(begin, Math.min(to, last.pos + last.node.nodeSize - 1));
    if (first !== last)
      setAttrs(tr, first.pos, joined(first.node, last.node, begin - first.pos - 1, to - last.pos - 1));
    run
      .filter(({ pos }) => pos < first.pos)
      .reverse()
      .forEach(remove);
  }
  tr.setSelection(TextSelection.near(tr.doc.resolve(tr.mapping.slice(start).map(from, -1))));
}

/** The paragraphs that a range touches and the tables wholly within it, as runs of neighbours that may be joined. */
export function runsIn(doc: Node, from: number, to: number): Placed[][] {
  const runs: Placed[][] = [[]];
  function visit(parent: Node, start: number): void {
    parent.forEach((node, offset) => {
      const pos = start + offset;
      if (pos >= to || pos + node.nodeSize <= from) return;
      const covered = from <= pos && pos + node.nodeSize <= to;
      const removable = covered && !FIXED.has(node.type.name) && !/^table(Row)?$/.test(parent.type.name);
      if (node.isTextblock || (removable && !holdsSectionBreak(node))) {
        runs.at(-1)?.push({ node, pos });
        if (node.attrs.wordSection) runs.push([]);
      } else {
        runs.push([]);
        visit(node, pos + 1);
        runs.push([]);
      }
    });
  }
  visit(doc, 0);
  return runs.filter((run) => run.length);
}

export function setAttrs(tr: Transaction, pos: number, attrs: Attrs): void {
  const now = tr.doc.nodeAt(pos)?.attrs ?? {};
  for (const [name, value] of Object.entries(attrs))
    if (now[name] !== value) tr.setNodeAttribute(pos, name, value);
}

/** The first paragraph lends its id and format if any of its words are left. */
function joined(first: Node, last: Node, kept: number, resumed: number): Attrs {
  const firstLeft = hasInk(first.content.cut(0, kept).content);
  if (!firstLeft) return last.attrs;
  const lastLeft = hasInk(last.content.cut(Math.min(resumed, last.content.size)).content);
  // A pending ¶ that came to end settled text would, once decided, run that text into the next clause.
  const kinds = new Set(ofMark(first.attrs).map(({ kind }): unknown => kind));
  const marks = lastLeft ? ofMark(last.attrs).filter(({ kind }) => kinds.has(kind)) : ofMark(first.attrs);
  const wordSection: unknown = last.attrs.wordSection;
  return { ...first.attrs, wordSection, suggestions: listed([...marks, ...ofFormat(first.attrs)]) };
}

function holdsSectionBreak(node: Node): boolean {
  return node.children.some(
    (child) => Boolean(child.attrs.wordSection) || (!child.isTextblock && holdsSectionBreak(child)),
  );
}

function idOf(attrs: Attrs): unknown {
  return attrs.id;
}

function suggestionsOn({ suggestions }: Attrs): Attrs[] {
  return Array.isArray(suggestions) ? (suggestions as Attrs[]) : [];
}

/** A change of format goes wherever the format does, so that rejecting it leaves none behind. */
function ofFormat(attrs: Attrs): Attrs[] {
  return suggestionsOn(attrs).filter(({ kind }) => kind === "format");
}

function ofMark(attrs: Attrs): Attrs[] {
  return suggestionsOn(attrs).filter(({ kind }) => kind !== "format");
}

function listed(suggestions: Attrs[]): Attrs[] | null {
  return suggestions.length ? suggestions : null;
}
