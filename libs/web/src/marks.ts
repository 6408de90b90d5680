import { Mark } from "@tiptap/core";

import { asText, carried } from "./attributes.js";
import { colour, fontFamily, fontSize, style } from "./css.js";
import { toggle } from "./word-xml.js";

const SAFE_ADDRESS = /^(https?:\/\/|mailto:|#)/i;

const Comment = Mark.create({
  name: "comment",
  excludes: "",
  inclusive: false,
  addAttributes: () => carried(["id"]),
  renderHTML: ({ mark }) => ["span", { "data-comment": asText(mark.attrs.id) }, 0],
});

/** A link to anything but a page, a mailbox or a bookmark keeps its address, and cannot be followed. */
const Link = Mark.create({
  name: "link",
  inclusive: false,
  addAttributes: () => carried(["href", "target", "word"]),
  parseHTML: () => [
    {
      tag: "a[href]",
      getAttrs: (element) => {
        const href = safeAddress(element.getAttribute("href"));
        return href ? { href } : false;
      },
    },
  ],
  renderHTML: ({ mark }) => ["a", { href: safeAddress(mark.attrs.href), rel: "noopener noreferrer" }, 0],
});

const TextStyle = Mark.create({
  name: "textStyle",
  addAttributes: () => carried(["fontFamily", "fontSize", "color"]),
  renderHTML: ({ mark: { attrs } }) => [
    "span",
    {
      style: style({
        "font-family": fontFamily(attrs.fontFamily),
        "font-size": fontSize(attrs.fontSize),
        color: colour(attrs.color),
      }),
    },
    0,
  ],
});

const Highlight = Mark.create({
  name: "highlight",
  addAttributes: () => carried(["color"]),
  parseHTML: () => [{ tag: "mark" }],
  renderHTML: ({ mark }) => ["mark", { style: style({ "background-color": colour(mark.attrs.color) }) }, 0],
});

/** A run's properties as the Word file had them. */
const Word = Mark.create({
  name: "word",
  addAttributes: () => carried(["xml"]),
  renderHTML({ mark }) {
    const xml = asText(mark.attrs.xml) ?? "";
    const capitals = toggle(xml, "caps");
    const look = style({
      "font-weight": toggle(xml, "b") === false ? "var(--marked-weight, normal)" : null,
      "font-style": toggle(xml, "i") === false ? "var(--marked-style, normal)" : null,
      "text-transform": capitals === null ? null : capitals ? "uppercase" : "none",
      "font-variant": toggle(xml, "smallCaps") ? "small-caps" : null,
    });
    return ["span", { style: look, "data-hidden-text": toggle(xml, "vanish") ? "" : null }, 0];
  },
});

function plain(name: string, tag: string, ...synonyms: string[]): Mark {
  return Mark.create({
    name,
    parseHTML: () => [tag, ...synonyms].map((each) => ({ tag: each })),
    renderHTML: () => [tag, 0],
  });
}

function safeAddress(value: unknown): string | null {
  return typeof value === "string" && SAFE_ADDRESS.test(value) ? value : null;
}

export const marks = [
  Comment,
  Link,
  plain("bold", "strong", "b"),
  plain("italic", "em", "i"),
  plain("underline", "u"),
  plain("strike", "s"),
  plain("subscript", "sub"),
  plain("superscript", "sup"),
  plain("code", "code"),
  TextStyle,
  Highlight,
  Word,
];
