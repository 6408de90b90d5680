/** Column widths, rules and shading, from the Word XML that a table and its cells carry. */

import type { Attrs, DOMOutputSpec } from "@tiptap/pm/model";

import { colour, style } from "./css.js";
import { element, setting } from "./word-xml.js";

const SIDES = ["top", "right", "bottom", "left"];

export function columnsOf(xml: string): DOMOutputSpec {
  const grid = element(xml, "tblGrid").split("<w:tblGridChange")[0] ?? "";
  const widths = [...grid.matchAll(/<w:gridCol\b[^>]*\bw:w="(\d+)/g)].map(([, width]) => Number(width));
  const whole = widths.reduce((sum, width) => sum + width, 0) || 1;
  return [
    "colgroup",
    ...widths.map((width) => ["col", { style: `width: ${((100 * width) / whole).toFixed(2)}%` }]),
  ];
}

/** The inner rules are variables, which the cells pick up. A table's style is known only by its name. */
export function tableLook(xml: string): Attrs {
  const borders = element(xml, "tblBorders");
  const styled = !borders && /grid/i.test(setting(xml, "tblStyle") ?? "") ? "0.5pt solid #000000" : null;
  const inner = ["insideH", "insideV"].map(
    (edge) => [`--${edge}`, rule(borders, edge) ?? styled ?? "none"] as const,
  );
  return { style: style({ ...outline(borders, styled), ...Object.fromEntries(inner) }) };
}

export function cellLook(xml: string): Attrs {
  const continued = element(xml, "vMerge") !== "" && setting(xml, "vMerge") !== "restart";
  const margins = SIDES.map((side) => {
    const twips = setting(element(xml, "tcMar"), side, "w");
    return [`padding-${side}`, twips && `${Number(twips) / 20}pt`] as const;
  });
  return {
    colspan: Number(setting(xml, "gridSpan")) || null,
    style: style({
      ...outline(element(xml, "tcBorders"), null, "hidden"),
      ...Object.fromEntries(margins),
      ...(continued && { "border-top": "hidden" }),
      "background-color": colour(`#${setting(xml, "shd", "fill") ?? ""}`),
      "vertical-align": { center: "middle", bottom: "bottom" }[setting(xml, "vAlign") ?? ""] ?? null,
    }),
  };
}

/** `absent` is for a rule that is switched off. Only `hidden` lets a cell overrule its table. */
export function outline(
  borders: string,
  otherwise: string | null,
  absent = "none",
): Record<string, string | null> {
  return Object.fromEntries(
    SIDES.map((side) => [`border-${side}`, rule(borders, side, absent) ?? otherwise]),
  );
}

function rule(borders: string, edge: string, absent = "none"): string | null {
  const line = setting(borders, edge);
  if (line === null) return null;
  if (line === "nil" || line === "none") return absent;
  const points = (Number(setting(borders, edge, "sz")) || 4) / 8;
  return `${points}pt solid ${colour(`#${setting(borders, edge, "color") ?? ""}`) ?? "#000000"}`;
}
