/**
 * Mends each local change before Yjs sees it, however it was made: by a key, by dictation, by the spelling
 * checker or by an application's own command.
 */

import { Fragment, type Node, Slice } from "@tiptap/pm/model";
import { type EditorState, Plugin, TextSelection, type Transaction } from "@tiptap/pm/state";
import { Mapping, ReplaceStep } from "@tiptap/pm/transform";
import { ySyncPluginKey } from "y-prosemirror";

import { SUGGESTION } from "../suggestions.js";
import { outsideFieldCode, roleOf, typingPoint, wholeGroups, xmlOf } from "./atoms.js";
import { FIXED } from "./paragraphs.js";
import { formatAt } from "./typeface.js";

/** On a transaction whose new content has been vetted, and may keep its suggestions. */
export const VETTED = "chambersVetted";

/** The characters that a Word file cannot hold. */
export const NOT_XML = /[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff\p{Cs}]/gu;

/** One replacement, with its positions in the document after all of them. */
interface Edit {
  from: number;
  to: number;
  lost: Node[];
  /** It put text within one paragraph. */
  typed: boolean;
  /** It replaced nothing, and is no part of a composition. */
  atCaret: boolean;
}

export function guard(): Plugin {
  return new Plugin({
    filterTransaction: (tr) =>
      isRemote(tr) || tr.steps.every((step, at) => keepsWalls(step, tr.docs[at] ?? tr.doc)),
    appendTransaction(transactions, before, state) {
      if (transactions.some(isRemote)) return null;
      const tr = state.tr;
      for (const edit of editsOf(transactions)) {
        restoreEnds(tr, edit);
        if (edit.typed) mendTyping(tr, edit, before);
        closeControls(tr, edit);
      }
      return tr.docChanged ? tr.setStoredMarks(state.storedMarks) : null;
    },
  });
}

function isRemote(tr: Transaction): boolean {
  return tr.getMeta(ySyncPluginKey) !== undefined;
}

/** No step may merge or remove cells, rows or notes, or put text between them. */
function keepsWalls(step: unknown, doc: Node): boolean {
  if (!(step instanceof ReplaceStep)) return true;
  const [$from, $to] = [doc.resolve(step.from), doc.resolve(step.to)];
  const [depth, other] = [$from, $to].map(($end) => $end.depth - Number($end.parent.isTextblock)) as [
    number,
    number,
  ];
  if ($from.start(depth) !== $to.start(other)) return false;
  const holder = $from.node(depth);
  const foreign = step.slice.content.content.some((node) => FIXED.has(node.type.name));
  return !foreign && !holder.children.some((node) => FIXED.has(node.type.name));
}

function editsOf(transactions: readonly Transaction[]): Edit[] {
  const steps = transactions.flatMap((tr) =>
    tr.steps.map((step, at) => ({ step, tr, doc: tr.docs[at] ?? tr.doc })),
  );
  const mapping = new Mapping(steps.map(({ step }) => step.getMap()));
  const edits = steps.flatMap(({ step, tr, doc }, at) => {
    if (!(step instanceof ReplaceStep)) return [];
    const { from, to, slice } = step;
    const back = atomsIn(slice.content);
    const lost = atomsIn(doc.slice(from, to).content).filter((atom) => {
      const same = back.findIndex((each) => each.hasMarkup(atom.type, atom.attrs, each.marks));
      return same < 0 || !back.splice(same, 1).length;
    });
    const later = mapping.slice(at + 1);
    const typed = Boolean(slice.content.firstChild?.isInline) && !tr.getMeta(VETTED);
    const atCaret = tr.steps.length === 1 && from === to && tr.getMeta("composition") === undefined;
    return [{ from: later.map(from, -1), to: later.map(from + slice.size, -1), lost, typed, atCaret }];
  });
  // A deletion through several cells is several steps, which may take a bookmark's two ends between them.
  const whole = new Set(
    wholeGroups([...edits].sort((a, b) => a.from - b.from).flatMap(({ lost }) => lost)).flat(),
  );
  return edits.map((edit) => ({
    ...edit,
    lost: edit.lost.filter((atom) => atom.isBlock || !whole.has(atom)),
  }));
}

function atomsIn(content: Fragment): Node[] {
  const atoms: Node[] = [];
  content.descendants((node) => {
    if (node.isAtom && !node.isText) atoms.push(node);
  });
  return atoms;
}

/** Puts back the ends of whatever was deleted only in part. */
function restoreEnds(tr: Transaction, { from, lost }: Edit): void {
  if (!lost.length) return;
  const $at = TextSelection.near(tr.doc.resolve(tr.mapping.map(from, -1))).$from;
  if (!$at.parent.isTextblock) return;
  const blocks = lost.filter((atom) => atom.isBlock);
  const starts = blocks.filter((block) => /^<w:\w+Start\b/.test(xmlOf(block)));
  tr.insert(
    $at.after(),
    blocks.filter((block) => !starts.includes(block)),
  );
  tr.insert(
    $at.pos,
    lost.filter((atom) => atom.isInline),
  );
  tr.insert($at.before(), starts);
}

/** Typed text is nobody's suggestion, has only characters that Word can hold, and stays out of a field's code. */
function mendTyping(tr: Transaction, edit: Edit, before: EditorState): void {
  const [from, to] = [tr.mapping.map(edit.from), tr.mapping.map(edit.to)];
  const $from = tr.doc.resolve(from);
  if (from >= to || !$from.sameParent(tr.doc.resolve(to))) return;
  const typed = tr.doc.slice(from, to).content;
  const $gap = tr.doc.replace(from, to, Slice.empty).resolve(from);
  const unformatted = !$gap.nodeBefore?.isText && !before.storedMarks && edit.atCaret;
  const mended = Fragment.from(
    typed.content.flatMap((node) => {
      if (!node.isText) return [node];
      const text = node.textContent.replace(NOT_XML, "");
      const own = node.marks.filter((mark) => mark.type.name !== SUGGESTION);
      return text ? [node.type.schema.text(text, unformatted && !own.length ? formatAt($gap) : own)] : [];
    }),
  );
  const home = edit.atCaret ? typingPoint($gap) : outsideFieldCode($gap);
  if (home === from && mended.eq(typed)) return;
  const followed = tr.selection.empty && tr.selection.from === to;
  tr.delete(from, to).insert(home, mended);
  if (followed) tr.setSelection(TextSelection.create(tr.doc, home + mended.size));
}

/** A content control within a line cannot outlast its paragraph, so a break inside one ends it. */
function closeControls(tr: Transaction, edit: Edit): void {
  const [from, to] = [tr.mapping.map(edit.from, -1), tr.mapping.map(edit.to)];
  if (tr.doc.resolve(from).sameParent(tr.doc.resolve(to))) return;
  const start = tr.steps.length;
  const place = (pos: number) => tr.mapping.slice(start).map(pos);
  tr.doc.nodesBetween(from, to, (node, pos) => {
    if (!node.isTextblock) return true;
    const opened: Node[] = [];
    node.forEach((child, offset) => {
      const at = pos + 1 + offset;
      if (roleOf(child) === "open") opened.push(child);
      if (roleOf(child) === "close" && !opened.pop()) tr.delete(place(at), place(at) + 1);
    });
    const closes = opened
      .reverse()
      .map((open) => open.type.create({ ...open.attrs, role: "close", xml: "" }));
    tr.insert(place(pos + node.nodeSize - 1), closes);
    return false;
  });
}
