/** Functions for `wordAtom` nodes. Many are invisible, and are valid only as a group, such as a field's ends. */

import type { Node, ResolvedPos } from "@tiptap/pm/model";

import { asString } from "../schema/attributes.js";

const VISIBLE = new Set(["object", "inline"]);
const RANGE_END = /^<w:(\w+?)(Start|End|Reference)\b[^>]*\bw:id="([^"]*)"/;
const OPENER: Record<string, string> = { fieldEnd: "fieldBegin", close: "open" };

export function roleOf(node: Node | null | undefined): string | null {
  return node?.type.name === "wordAtom" ? asString(node.attrs.role) : null;
}

export function xmlOf(node: Node): string {
  return asString(node.attrs.xml) ?? asString(node.attrs.word) ?? "";
}

export function isInvisible(node: Node | null | undefined): boolean {
  const role = roleOf(node);
  return role !== null && !VISIBLE.has(role);
}

export function hasVisibleContent(content: readonly Node[]): boolean {
  return !content.every(isInvisible);
}

/** Returns the position beyond the invisible atoms on one side. */
export function skipInvisible($pos: ResolvedPos, side: -1 | 1): ResolvedPos {
  while (isInvisible(side < 0 ? $pos.nodeBefore : $pos.nodeAfter)) $pos = $pos.doc.resolve($pos.pos + side);
  return $pos;
}

/** Groups atoms, given in reading order, into complete fields, content controls, bookmarks and single objects. */
export function completeGroups(atoms: readonly Node[]): Node[][] {
  const groups: Node[][] = [];
  const opened: Record<string, Node[][]> = { fieldBegin: [], open: [] };
  const ranges = new Map<string, Node[]>();
  for (const atom of atoms) {
    const role = roleOf(atom) ?? "";
    const [, tag, , id] = (isInvisible(atom) && RANGE_END.exec(xmlOf(atom))) || [];
    if (role in opened) opened[role]?.push([atom]);
    else if (role === "fieldCode" || role === "fieldResult") opened.fieldBegin?.at(-1)?.push(atom);
    else if (role in OPENER) {
      const group = opened[OPENER[role] ?? ""]?.pop();
      if (group) groups.push([...group, atom]);
    } else if (tag) {
      const name = tag.replace(/Range$/, "");
      const range = [...(ranges.get(name + String(id)) ?? []), atom];
      ranges.set(name + String(id), range);
      if (range.length === (name === "comment" ? 3 : 2)) groups.push(range);
    } else groups.push([atom]);
  }
  return groups;
}

/** Returns the nearest position outside a field's code, where text would be hidden and would break the field. */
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
 * Returns where to insert text that is typed at a caret. At either edge of a field's result, the text goes outside
 * the field, since Word would erase it when it next updates the cross-reference. Form fields are the exception, as
 * they are meant to be typed in.
 */
export function insertionPoint($pos: ResolvedPos): number {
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
