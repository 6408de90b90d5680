import { Node } from "@tiptap/core";
import type { Attrs } from "@tiptap/pm/model";

import { asText, carried } from "./attributes.js";
import { alignment, lineHeight, quantity, style } from "./css.js";
import { pendingKinds } from "./suggestions.js";
import { cellLook, columnsOf, outline, tableLook } from "./tables.js";
import { element } from "./word-xml.js";

const HEADING_LEVELS = [1, 2, 3, 4, 5, 6];

const everyBlock = {
  ...carried(["id", "suggestions", "withdrawn"], { keepOnSplit: false }),
  ...carried(["word"]),
};

const Doc = Node.create({ name: "doc", topNode: true, content: "block+" });

const Text = Node.create({ name: "text", group: "inline" });

/** Every block of text. Its kind and its place in a list are attributes, as in Word. */
const Paragraph = Node.create({
  name: "paragraph",
  group: "block",
  content: "inline*",
  // Tabs and line breaks are characters, which ProseMirror would otherwise turn to spaces as someone types.
  whitespace: "pre",
  addAttributes: () => ({
    ...everyBlock,
    ...carried(["kind", "level", "styleId", "listId", "listLevel", "textAlign", "lineSpacing"]),
    ...carried(["indentLeft", "indentRight", "indentFirstLine", "spaceBefore", "spaceAfter", "wordMark"]),
    ...carried(["wordSection"], { keepOnSplit: false }),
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
  renderHTML: ({ node: { attrs } }) => [tagOf(attrs), { ...described(attrs), style: layoutOf(attrs) }, 0],
});

/** What stands between blocks and is not modelled, such as the end of a bookmark. */
const WordBlock = Node.create({
  name: "wordBlock",
  group: "block",
  atom: true,
  selectable: false,
  addAttributes: () => everyBlock,
  renderHTML: ({ node }) => ["div", { ...described(node.attrs), "data-type": "wordBlock", hidden: "" }],
});

/** What stands in a line and is not modelled. `DiffSuggestion` adds its `marks` attribute. */
const WordAtom = Node.create({
  name: "wordAtom",
  group: "inline",
  inline: true,
  atom: true,
  selectable: false,
  addAttributes: () => carried(["role", "xml", "text", "attached"]),
  renderHTML: ({ node }) => [
    "span",
    {
      "data-type": "wordAtom",
      "data-role": asText(node.attrs.role),
      "data-tag": /^<w:(\w+)/.exec(asText(node.attrs.xml) ?? "")?.[1],
      "data-pending": pendingKinds(node.attrs).join(" ") || null,
    },
    asText(node.attrs.text) ?? "",
  ],
});

function container(name: string, tag: string, fixed: Attrs = {}): Node {
  return Node.create({
    name,
    group: "block",
    content: "block*",
    isolating: true,
    addAttributes: () => everyBlock,
    renderHTML({ node }) {
      const xml = asText(node.attrs.word) ?? "";
      const common = { ...described(node.attrs), "data-type": name, ...fixed };
      if (tag === "table") return [tag, { ...common, ...tableLook(xml) }, columnsOf(xml), ["tbody", 0]];
      return [tag, tag === "td" ? { ...common, ...cellLook(xml) } : common, 0];
    },
  });
}

function described(attrs: Attrs): Attrs {
  return { "data-id": asText(attrs.id), "data-pending": pendingKinds(attrs).join(" ") || null };
}

function tagOf({ kind, level }: Attrs): string {
  switch (kind) {
    case "heading":
      // Word has nine levels, and HTML six.
      return `h${HEADING_LEVELS.find((each) => each === level) ?? 6}`;
    case "blockquote":
      return "blockquote";
    case "codeBlock":
      return "pre";
    default:
      return "p";
  }
}

function layoutOf(attrs: Attrs): string | null {
  return style({
    "text-align": alignment(attrs.textAlign),
    "margin-left": quantity(attrs.indentLeft, "pt"),
    "margin-right": quantity(attrs.indentRight, "pt"),
    "text-indent": quantity(attrs.indentFirstLine, "pt"),
    "--first-line": quantity(attrs.indentFirstLine, "pt"),
    "margin-top": quantity(attrs.spaceBefore, "pt"),
    "margin-bottom": quantity(attrs.spaceAfter, "pt"),
    "line-height": lineHeight(attrs.lineSpacing),
    ...outline(element(asText(attrs.word) ?? "", "pBdr"), null),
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
  // A control may wrap rows or cells, so it must not take a place in a table's layout.
  container("contentControl", "div", { style: "display: contents" }),
  container("note", "aside"),
  container("textBox", "aside"),
  WordBlock,
  WordAtom,
];
