/** Word's atoms, many of which are invisible and mean something only together with others. */

import type { Node, ResolvedPos } from "@tiptap/pm/model";

import { asText } from "../attributes.js";

const VISIBLE = new Set(["object", "inline"]);
const RANGE_END = /^<w:(\w+?)(Start|End|Reference)\b[^>]*\bw:id="([^"]*)"/;
const OPENER: Record<string, string> = { fieldEnd: "fieldBegin", close: "open" };

export function roleOf(node: Node | null | undefined): string | null {
  return node?.type.name === "wordAtom" ? asText(node.attrs.role) : null;
}

export function xmlOf(node: Node): string {
  return asText(node.attrs.xml) ?? asText(node.attrs.word) ?? "";
}

export function isInvisible(node: Node | null | undefined): boolean {
  const role = roleOf(node);
  return role !== null && !VISIBLE.has(role);
}

export function hasInk(content: readonly Node[]): boolean {
  return !content.every(isInvisible);
}

/** The position past the invisible atoms on one side. */
export function pastInvisible($pos: ResolvedPos, side: -1 | 1): ResolvedPos {
  while (isInvisible(side < 0 ? $pos.nodeBefore : $pos.nodeAfter)) $pos = $pos.doc.resolve($pos.pos + side);
  return $pos;
}

/** Sorts atoms, given in reading order, into the whole fields, controls, bookmarks and lone objects among them. */
export function wholeGroups(atoms: readonly Node[]): Node[][] {
  const whole: Node[][] = [];
  const opened: Record<string, Node[][]> = { fieldBegin: [], open: [] };
  const ranges = new Map<string, Node[]>();
  for (const atom of atoms) {
    const role = roleOf(atom) ?? "";
    const [, tag, , id] = (isInvisible(atom) && RANGE_END.exec(xmlOf(atom))) || [];
    if (role in opened) opened[role]?.push([atom]);
    else if (role === "fieldCode" || role === "fieldResult") opened.fieldBegin?.at(-1)?.push(atom);
    else if (role in OPENER) {
      const begun = opened[OPENER[role] ?? ""]?.pop();
      if (begun) whole.push([...begun, atom]);
    } else if (tag) {
      const name = tag.replace(/Range$/, "");
      const range = [...(ranges.get(name + String(id)) ?? []), atom];
      ranges.set(name + String(id), range);
      if (range.length === (name === "comment" ? 3 : 2)) whole.push(range);
    } else whole.push([atom]);
  }
  return whole;
}

/** The nearest position that is not in a field's code, where text would be hidden and would break the field. */
export function outsideFieldCode($pos: ResolvedPos): number {
  const begins: (number | null)[] = [];
  $pos.parent.forEach((child, offset) => {
    if (offset >= $pos.parentOffset) return;
    const role = roleOf(child);
    if (role === "fieldBegin") begins.push($pos.start() + offset);
    if (role === "fieldResult") begins.splice(-1, 1, null);
    if (role === "fieldEnd") begins.pop();
  });
  return begins.find((begin) => begin !== null) ?? $pos.pos;
}

/**
 * Where text that is added at a caret belongs. At either edge of a field's result that is outside the field,
 * since Word would wipe the text when it next works out a cross-reference. A form's field is for typing in.
 */
export function typingPoint($pos: ResolvedPos): number {
  const { doc, parent } = $pos;
  if (!parent.children.some((child) => roleOf(child) === "fieldCode" && xmlOf(child).includes("FORMTEXT"))) {
    for (let $at = $pos; isInvisible($at.nodeAfter); $at = doc.resolve($at.pos + 1)) {
      if (roleOf($at.nodeAfter) === "fieldBegin") break;
      if (roleOf($at.nodeAfter) === "fieldEnd") $pos = doc.resolve($at.pos + 1);
    }
    if (roleOf($pos.nodeBefore) === "fieldResult") $pos = doc.resolve($pos.pos - 1);
  }
  return outsideFieldCode($pos);
}
