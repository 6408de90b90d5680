/** Reads column widths, borders and shading from the Word XML of a table and its cells. */

import type { Attrs, DOMOutputSpec } from "@tiptap/pm/model";

import { hexColor, inlineStyle } from "./css.js";
import { findElement, readAttribute } from "./word-xml.js";

const SIDES = ["top", "right", "bottom", "left"];

export function renderColumns(xml: string): DOMOutputSpec {
  const grid = findElement(xml, "tblGrid").split("<w:tblGridChange")[0] ?? "";
  const widths = [...grid.matchAll(/<w:gridCol\b[^>]*\bw:w="(\d+)/g)].map(([, width]) => Number(width));
  const total = widths.reduce((sum, width) => sum + width, 0) || 1;
  return [
    "colgroup",
    ...widths.map((width) => ["col", { style: `width: ${((100 * width) / total).toFixed(2)}%` }]),
  ];
}

/** Inner borders are CSS variables, which the cells read. Only the name of a table's style is available. */
export function tableAttrs(xml: string): Attrs {
  const borders = findElement(xml, "tblBorders");
  const gridBorder =
    !borders && /grid/i.test(readAttribute(xml, "tblStyle") ?? "") ? "0.5pt solid #000000" : null;
  const inner = ["insideH", "insideV"].map(
    (edge) => [`--${edge}`, borderValue(borders, edge) ?? gridBorder ?? "none"] as const,
  );
  return { style: inlineStyle({ ...borderStyles(borders, gridBorder), ...Object.fromEntries(inner) }) };
}

export function cellAttrs(xml: string): Attrs {
  const continued = findElement(xml, "vMerge") !== "" && readAttribute(xml, "vMerge") !== "restart";
  const margins = SIDES.map((side) => {
    const twips = readAttribute(findElement(xml, "tcMar"), side, "w");
    return [`padding-${side}`, twips && `${Number(twips) / 20}pt`] as const;
  });
  return {
    colspan: Number(readAttribute(xml, "gridSpan")) || null,
    style: inlineStyle({
      ...borderStyles(findElement(xml, "tcBorders"), null, "hidden"),
      ...Object.fromEntries(margins),
      ...(continued && { "border-top": "hidden" }),
      "background-color": hexColor(`#${readAttribute(xml, "shd", "fill") ?? ""}`),
      "vertical-align": { center: "middle", bottom: "bottom" }[readAttribute(xml, "vAlign") ?? ""] ?? null,
    }),
  };
}

/** `whenOff` is the value for a border that is switched off. Only `hidden` lets a cell override its table. */
export function borderStyles(
  borders: string,
  fallback: string | null,
  whenOff = "none",
): Record<string, string | null> {
  return Object.fromEntries(
    SIDES.map((side) => [`border-${side}`, borderValue(borders, side, whenOff) ?? fallback]),
  );
}

function borderValue(borders: string, edge: string, whenOff = "none"): string | null {
  const line = readAttribute(borders, edge);
  if (line === null) return null;
  if (line === "nil" || line === "none") return whenOff;
  const points = (Number(readAttribute(borders, edge, "sz")) || 4) / 8;
  return `${points}pt solid ${hexColor(`#${readAttribute(borders, edge, "color") ?? ""}`) ?? "#000000"}`;
}
