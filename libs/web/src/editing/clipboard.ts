import { DOMParser, Fragment, type Mark, type Node, type Schema, Slice } from "@tiptap/pm/model";
import { Plugin, TextSelection, type Transaction } from "@tiptap/pm/state";
import type { EditorView } from "@tiptap/pm/view";

import { asText } from "../attributes.js";
import { hasInk, typingPoint } from "./atoms.js";
import { forInside, forOutside } from "./copies.js";
import { NOT_XML, VETTED } from "./guard.js";
import type { Notify } from "./notices.js";
import { clear, freshId, runsIn, setAttrs, split } from "./paragraphs.js";
import { formatAt } from "./typeface.js";

/** Word's XML never goes through the system's clipboard: the editor remembers what it last put there. */
export function clipboard(schema: Schema, notify: Notify): Plugin {
  let held: { token: string; blocks: Node[] } | undefined;

  function copy(view: EditorView, event: ClipboardEvent): boolean {
    const { from, to, empty } = view.state.selection;
    if (empty || !event.clipboardData) return false;
    held = { token: freshId() + freshId(), blocks: blocksIn(view.state.doc, from, to) };
    const accepted = Fragment.from(forOutside(held.blocks));
    // Tiptap would take the plain text from the selection, struck words and all.
    const { dom } = view.serializeForClipboard(Slice.maxOpen(accepted));
    const text = accepted.textBetween(0, accepted.size, "\n", ({ attrs }) => asText(attrs.text) ?? "");
    event.clipboardData.setData("text/html", `<div data-chambers="${held.token}">${dom.innerHTML}</div>`);
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
    if (event.type === "cut" && view.editable) {
      const tr = view.state.tr;
      clear(tr, from, to);
      view.dispatch(tr.scrollIntoView());
    }
    return true;
  }

  function paste(view: EditorView, tr: Transaction, html: string, slice: Slice): true {
    const { from, to } = tr.selection;
    const format = formatAt(tr.doc.resolve(Math.min(from + 1, to)));
    clear(tr, from, to);
    // The guard puts back the ends of what was cleared, and only then is it known what the document holds.
    view.dispatch(tr);
    const next = view.state.tr;
    if (held && html.includes(held.token)) insert(next, forInside(held.blocks, next.doc, notify));
    else {
      if (html.includes('data-role="object"')) notify("left-behind");
      insert(next, merged(slice, next.selection.$from.parent, format));
    }
    view.dispatch(next.setMeta(VETTED, true).scrollIntoView());
    return true;
  }

  return new Plugin({
    props: {
      clipboardParser: new DOMParser(schema, [
        // Word's own tracked deletions and list labels, and the bold that Google Docs wraps everything in.
        { tag: "del, [style*='mso-list:Ignore']", ignore: true },
        { tag: "b[style*='font-weight:normal']", skip: true },
        { tag: "br", closeParent: true },
        { tag: "strike", mark: "strike" },
        { style: "text-decoration=line-through", mark: "strike" },
        ...DOMParser.fromSchema(schema).rules,
      ]),
      // A vertical tab is how Word writes a line break in plain text.
      transformPastedText: (text) => text.replaceAll("\v", "\n"),
      handlePaste: (view, event, slice) =>
        paste(view, view.state.tr, event.clipboardData?.getData("text/html") ?? "", slice),
      handleDrop(view, event, slice) {
        const at = view.posAtCoords({ left: event.clientX, top: event.clientY });
        if (!at || !slice.size) return true;
        return paste(
          view,
          view.state.tr.setSelection(TextSelection.near(view.state.doc.resolve(at.pos))),
          "",
          slice,
        );
      },
      handleDOMEvents: {
        copy,
        cut: copy,
        // A slip of the mouse must not move a clause.
        dragstart(_, event) {
          event.preventDefault();
          return true;
        },
      },
    },
  });
}

function blocksIn(doc: Node, from: number, to: number): Node[] {
  return runsIn(doc, from, to)
    .flat()
    .map(({ node, pos }) =>
      node.isTextblock
        ? node.cut(Math.max(0, from - pos - 1), Math.min(node.content.size, to - pos - 1))
        : node,
    );
}

/** Text from elsewhere keeps its emphasis and links, and takes the typeface and format of where it lands. */
function merged(slice: Slice, home: Node, format: readonly Mark[]): Node[] {
  const lines = slice.content.firstChild?.isInline
    ? [slice.content]
    : slice.content.content.map(({ content }) => content);
  const isSound = (mark: Mark) => String(mark.attrs.href).search(NOT_XML) < 0;
  return lines.map((line) => {
    const texts = line.content.flatMap((node) => {
      const text = node.textContent.replace(NOT_XML, "");
      const marks = node.marks.filter(isSound).reduce((all, mark) => mark.addToSet(all), format);
      return text ? [home.type.schema.text(text, marks)] : [];
    });
    return home.type.create(
      { ...home.attrs, id: freshId(), suggestions: null, wordSection: null, withdrawn: null },
      texts,
    );
  });
}

/** The first and last paragraphs run into the text on either side of the caret. */
function insert(tr: Transaction, blocks: Node[]): void {
  tr.setSelection(TextSelection.create(tr.doc, typingPoint(tr.selection.$from)));
  const last = blocks.at(-1)?.isTextblock ? blocks.pop() : undefined;
  if (blocks.length) {
    const first = blocks[0]?.isTextblock ? blocks.shift() : undefined;
    split(tr);
    const between = tr.selection.$from.before();
    const $end = tr.doc.resolve(between - 1);
    tr.insert(between, blocks);
    if (first) {
      if (!hasInk($end.parent.children)) setAttrs(tr, $end.before(), first.attrs);
      tr.insert($end.pos, first.content);
    }
  }
  if (last) tr.insert(tr.selection.from, last.content);
}
