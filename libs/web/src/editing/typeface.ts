import type { Mark, ResolvedPos } from "@tiptap/pm/model";

import { asText } from "../attributes.js";
import { SUGGESTION } from "../suggestions.js";
import { setting } from "../word-xml.js";

const NOT_INHERITED = new Set([SUGGESTION, "comment", "link"]);

/** The look of the nearest text, whatever atoms lie between. In an empty paragraph, the typeface of its ¶. */
export function formatAt($pos: ResolvedPos): readonly Mark[] {
  const { content, attrs, type } = $pos.parent;
  const before = content.cut(0, $pos.parentOffset).content.filter((node) => node.isText);
  const nearest = before.at(-1) ?? content.content.find((node) => node.isText);
  if (nearest) return nearest.marks.filter((mark) => !NOT_INHERITED.has(mark.type.name));
  const xml = asText(attrs.wordMark) ?? "";
  const fontFamily = setting(xml, "rFonts", "ascii");
  const halfPoints = Number(setting(xml, "sz"));
  const fontSize = halfPoints ? `${halfPoints / 2}pt` : null;
  return fontFamily || fontSize ? [type.schema.mark("textStyle", { fontFamily, fontSize })] : [];
}
