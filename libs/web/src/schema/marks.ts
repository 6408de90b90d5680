import { Mark } from "@tiptap/core";

import { asString, storedAttrs } from "./attributes.js";
import { fontFamily, fontSize, hexColor, inlineStyle } from "./css.js";
import { readToggle } from "./word-xml.js";

const SAFE_HREF = /^(https?:\/\/|mailto:|#)/i;

const Comment = Mark.create({
  name: "comment",
  excludes: "",
  inclusive: false,
  addAttributes: () => storedAttrs(["id"]),
  renderHTML: ({ mark }) => ["span", { "data-comment": asString(mark.attrs.id) }, 0],
});

/** A link to anything but a web page, an email address or a bookmark keeps its `href`, but cannot be followed. */
const Link = Mark.create({
  name: "link",
  inclusive: false,
  addAttributes: () => storedAttrs(["href", "target", "word"]),
  parseHTML: () => [
    {
      tag: "a[href]",
      getAttrs: (element) => {
        const href = safeHref(element.getAttribute("href"));
        return href ? { href } : false;
      },
    },
  ],
  renderHTML: ({ mark }) => ["a", { href: safeHref(mark.attrs.href), rel: "noopener noreferrer" }, 0],
});

const TextStyle = Mark.create({
  name: "textStyle",
  addAttributes: () => storedAttrs(["fontFamily", "fontSize", "color"]),
  renderHTML: ({ mark: { attrs } }) => [
    "span",
    {
      style: inlineStyle({
        "font-family": fontFamily(attrs.fontFamily),
        "font-size": fontSize(attrs.fontSize),
        color: hexColor(attrs.color),
      }),
    },
    0,
  ],
});

const Highlight = Mark.create({
  name: "highlight",
  addAttributes: () => storedAttrs(["color"]),
  parseHTML: () => [{ tag: "mark" }],
  renderHTML: ({ mark }) => [
    "mark",
    { style: inlineStyle({ "background-color": hexColor(mark.attrs.color) }) },
    0,
  ],
});

/** A run's original properties from the Word file. */
const Word = Mark.create({
  name: "word",
  addAttributes: () => storedAttrs(["xml"]),
  renderHTML({ mark }) {
    const xml = asString(mark.attrs.xml) ?? "";
    const capitals = readToggle(xml, "caps");
    const css = inlineStyle({
      "font-weight": readToggle(xml, "b") === false ? "var(--marked-weight, normal)" : null,
      "font-style": readToggle(xml, "i") === false ? "var(--marked-style, normal)" : null,
      "text-transform": capitals === null ? null : capitals ? "uppercase" : "none",
      "font-variant": readToggle(xml, "smallCaps") ? "small-caps" : null,
    });
    return ["span", { style: css, "data-hidden-text": readToggle(xml, "vanish") ? "" : null }, 0];
  },
});

function simpleMark(name: string, tag: string, ...otherTags: string[]): Mark {
  return Mark.create({
    name,
    parseHTML: () => [tag, ...otherTags].map((item) => ({ tag: item })),
    renderHTML: () => [tag, 0],
  });
}

function safeHref(value: unknown): string | null {
  return typeof value === "string" && SAFE_HREF.test(value) ? value : null;
}

export const marks = [
  Comment,
  Link,
  simpleMark("bold", "strong", "b"),
  simpleMark("italic", "em", "i"),
  simpleMark("underline", "u"),
  simpleMark("strike", "s"),
  simpleMark("subscript", "sub"),
  simpleMark("superscript", "sup"),
  simpleMark("code", "code"),
  TextStyle,
  Highlight,
  Word,
];
