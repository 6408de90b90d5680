import { Node } from "@tiptap/core";
import type { Attrs } from "@tiptap/pm/model";

import { asString, storedAttrs } from "./attributes.js";
import { alignment, cssNumber, inlineStyle, lineHeight } from "./css.js";
import { pendingKinds } from "./suggestions.js";
import { borderStyles, cellAttrs, renderColumns, tableAttrs } from "./tables.js";
import { findElement } from "./word-xml.js";

const HEADING_LEVELS = [1, 2, 3, 4, 5, 6];

const blockAttrs = {
  ...storedAttrs(["id", "suggestions", "withdrawn"], { keepOnSplit: false }),
  ...storedAttrs(["word"]),
};

const Doc = Node.create({ name: "doc", topNode: true, content: "block+" });

const Text = Node.create({ name: "text", group: "inline" });

/** The node for every text block. As in Word, its kind and its list position are attributes. */
const Paragraph = Node.create({
  name: "paragraph",
  group: "block",
  content: "inline*",
  // Tabs and line breaks are characters, which ProseMirror would otherwise turn to spaces as someone types.
  whitespace: "pre",
  addAttributes: () => ({
    ...blockAttrs,
    ...storedAttrs(["kind", "level", "styleId", "listId", "listLevel", "textAlign", "lineSpacing"]),
    ...storedAttrs(["indentLeft", "indentRight", "indentFirstLine", "spaceBefore", "spaceAfter", "wordMark"]),
    ...storedAttrs(["wordSection"], { keepOnSplit: false }),
  }),
  parseHTML: () => [
    { tag: "p", preserveWhitespace: false },
    { tag: "pre", attrs: { kind: "codeBlock" } },
    ...HEADING_LEVELS.map((level) => ({
      tag: `h${level}`,
      attrs: { kind: "heading", level },
      preserveWhitespace: false,
    })),
  ],
  renderHTML: ({ node: { attrs } }) => [
    tagOf(attrs),
    { ...dataAttrs(attrs), style: paragraphStyle(attrs) },
    0,
  ],
});

/** Word XML between blocks that the schema does not model, such as the end of a bookmark. */
const WordBlock = Node.create({
  name: "wordBlock",
  group: "block",
  atom: true,
  selectable: false,
  addAttributes: () => blockAttrs,
  renderHTML: ({ node }) => ["div", { ...dataAttrs(node.attrs), "data-type": "wordBlock", hidden: "" }],
});

/** Inline Word XML that the schema does not model. `DiffSuggestion` adds its `marks` attribute. */
const WordAtom = Node.create({
  name: "wordAtom",
  group: "inline",
  inline: true,
  atom: true,
  selectable: false,
  addAttributes: () => storedAttrs(["role", "xml", "text", "attached"]),
  renderHTML: ({ node }) => [
    "span",
    {
      "data-type": "wordAtom",
      "data-role": asString(node.attrs.role),
      "data-tag": /^<w:(\w+)/.exec(asString(node.attrs.xml) ?? "")?.[1],
      "data-pending": pendingKinds(node.attrs).join(" ") || null,
    },
    asString(node.attrs.text) ?? "",
  ],
});

function container(name: string, tag: string, htmlAttrs: Attrs = {}): Node {
  return Node.create({
    name,
    group: "block",
    content: "block*",
    isolating: true,
    addAttributes: () => blockAttrs,
    renderHTML({ node }) {
      const xml = asString(node.attrs.word) ?? "";
      const common = { ...dataAttrs(node.attrs), "data-type": name, ...htmlAttrs };
      if (tag === "table") return [tag, { ...common, ...tableAttrs(xml) }, renderColumns(xml), ["tbody", 0]];
      return [tag, tag === "td" ? { ...common, ...cellAttrs(xml) } : common, 0];
    },
  });
}

function dataAttrs(attrs: Attrs): Attrs {
  return { "data-id": asString(attrs.id), "data-pending": pendingKinds(attrs).join(" ") || null };
}

function tagOf({ kind, level }: Attrs): string {
  switch (kind) {
    case "heading":
      // Word has nine levels, and HTML six.
      return `h${HEADING_LEVELS.find((item) => item === level) ?? 6}`;
    case "blockquote":
      return "blockquote";
    case "codeBlock":
      return "pre";
    default:
      return "p";
  }
}

function paragraphStyle(attrs: Attrs): string | null {
  return inlineStyle({
    "text-align": alignment(attrs.textAlign),
    "margin-left": cssNumber(attrs.indentLeft, "pt"),
    "margin-right": cssNumber(attrs.indentRight, "pt"),
    "text-indent": cssNumber(attrs.indentFirstLine, "pt"),
    "--first-line": cssNumber(attrs.indentFirstLine, "pt"),
    "margin-top": cssNumber(attrs.spaceBefore, "pt"),
    "margin-bottom": cssNumber(attrs.spaceAfter, "pt"),
    "line-height": lineHeight(attrs.lineSpacing),
    ...borderStyles(findElement(asString(attrs.word) ?? "", "pBdr"), null),
  });
}

/** The paragraph is the first block, which makes it the one that ProseMirror creates by default. */
export const nodes = [
  Doc,
  Text,
  Paragraph,
  container("table", "table"),
  container("tableRow", "tr"),
  container("tableCell", "td"),
  // A content control may wrap rows or cells, so it must not affect a table's layout.
  container("contentControl", "div", { style: "display: contents" }),
  container("note", "aside"),
  container("textBox", "aside"),
  WordBlock,
  WordAtom,
];
