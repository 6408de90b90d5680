import { Extension } from "@tiptap/core";
import { DOMSerializer, type Node } from "@tiptap/pm/model";
import { Plugin } from "@tiptap/pm/state";
import type { EditorView, NodeView } from "@tiptap/pm/view";

import { asText } from "./attributes.js";
import { listBlocks } from "./blocks.js";
import { alignment, colour, fontFamily, fontSize, lineHeight, quantity, style } from "./css.js";
import type { LaidOut, Lettering, Look } from "./generated/chambers/docedit/v1/docedit_pb.js";

interface Drawn {
  dom: HTMLElement;
  node: Node;
  story: string;
  view: EditorView;
  getPos: () => number | undefined;
  ownStyle: string;
  painted?: string;
}

/**
 * Draws clause labels, note numbers and what paragraphs inherit from their styles, in all of a document's editors.
 *
 * It sets attributes on the elements themselves. ProseMirror's decorations would do the same, but with one
 * on every paragraph, each keystroke would take time in proportion to the square of their number.
 */
export class Layout {
  #nodes = new Map<string, LaidOut>();
  /** Lets a new paragraph look like the one that it was split from before the server has heard of it. */
  readonly #byFormat = new Map<string, Look>();
  readonly #drawn = new Set<Drawn>();

  /** Give it `document.layout()`, at first and whenever paragraphs have come, gone or changed format. */
  show(nodes: LaidOut[]): void {
    this.#nodes = new Map(nodes.map((node) => [node.id, node]));
    const positional = new Map<EditorView, Map<number | undefined, string>>();
    for (const drawn of this.#drawn) {
      let id = idOf(drawn.node);
      if (id === null && drawn.node.isTextblock) {
        const { view, story } = drawn;
        const ids =
          positional.get(view) ?? new Map(listBlocks(view.state.doc, story).map(({ pos, id }) => [pos, id]));
        positional.set(view, ids);
        id = ids.get(drawn.getPos()) ?? null;
      }
      this.#paint(drawn, id);
    }
  }

  /** For the editor of one story. */
  extension(story: string): Extension {
    const draw = (node: Node, view: EditorView, getPos: Drawn["getPos"]) =>
      this.#draw(node, { story, view, getPos });
    const nodeViews = { paragraph: draw, note: draw, wordAtom: draw };
    return Extension.create({
      name: "layout",
      addProseMirrorPlugins: () => [new Plugin({ props: { nodeViews } })],
    });
  }

  #draw(node: Node, place: Pick<Drawn, "story" | "view" | "getPos">): NodeView {
    const { dom, contentDOM } = DOMSerializer.renderSpec(document, node.type.spec.toDOM?.(node) ?? ["span"]);
    const drawn = { ...place, node, dom, ownStyle: dom.style.cssText };
    this.#drawn.add(drawn);
    this.#paint(drawn, idOf(node));
    return {
      dom,
      contentDOM,
      ignoreMutation: ({ type, target }) => type === "attributes" && target === dom,
      destroy: () => this.#drawn.delete(drawn),
    };
  }

  #paint(drawn: Drawn, id: string | null): void {
    const { dom, node } = drawn;
    const known = id === null ? undefined : this.#nodes.get(id);
    const format = JSON.stringify(
      ["styleId", "listId", "listLevel"].map((name): unknown => node.attrs[name]),
    );
    if (known?.look) this.#byFormat.set(format, known.look);
    const look = node.isTextblock ? this.#byFormat.get(format) : undefined;
    const inherited = look ? styleOf(look, node) : "";
    const painted = `${known?.label ?? ""}\n${inherited}`;
    if (painted === drawn.painted) return;
    drawn.painted = painted;
    if (known?.label) dom.dataset.label = known.label;
    else delete dom.dataset.label;
    if (inherited) dom.style.cssText = `${inherited}; ${drawn.ownStyle}`;
  }
}

/** A note's reference goes by the id of its note. */
function idOf({ attrs }: Node): string | null {
  return asText(Array.isArray(attrs.attached) ? attrs.attached[0] : attrs.id);
}

/** A browser makes each line tall enough for the paragraph's own size, where Word goes by the text alone. */
function statedSize({ children }: Node): string | null {
  const sizes = children.flatMap(({ isText, marks }) =>
    isText ? [fontSize(marks.find(({ type }) => type.name === "textStyle")?.attrs.fontSize)] : [],
  );
  return sizes.includes(null) ? null : (sizes[0] ?? null);
}

function styleOf(look: Look, block: Node): string {
  const size = statedSize(block);
  const lengths = {
    "margin-left": look.indentLeft,
    "margin-right": look.indentRight,
    "text-indent": look.indentFirstLine,
    "--first-line": look.indentFirstLine,
    "margin-top": look.spaceBefore,
    "margin-bottom": look.spaceAfter,
  };
  return (
    style({
      ...Object.fromEntries(Object.entries(lengths).map(([name, points]) => [name, quantity(points, "pt")])),
      "text-align": alignment(look.textAlign),
      "line-height": lineHeight(look.lineSpacing),
      ...lettering(look.text, ""),
      ...(size && { "font-size": size }),
      ...lettering(look.label, "--label-"),
    }) ?? ""
  );
}

function lettering(given: Lettering | undefined, prefix: string): Record<string, string | null> {
  if (!given) return {};
  const properties = {
    "font-family": fontFamily(given.typeface),
    "font-size": quantity(given.size, "pt"),
    "font-weight": given.bold ? "bold" : "normal",
    "font-style": given.italic ? "italic" : null,
    "text-transform": given.capitals ? "uppercase" : null,
    "text-decoration": given.underline ? "underline" : null,
    color: colour(given.color),
  };
  return Object.fromEntries(Object.entries(properties).map(([name, value]) => [prefix + name, value]));
}
