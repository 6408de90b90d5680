import { toggleMark } from "@tiptap/pm/commands";
import { keydownHandler } from "@tiptap/pm/keymap";
import type { ResolvedPos, Schema } from "@tiptap/pm/model";
import { type Command, Plugin, TextSelection, type Transaction } from "@tiptap/pm/state";
import type { EditorView } from "@tiptap/pm/view";
import { redoCommand, undoCommand } from "y-prosemirror";

import { isWithdrawn } from "../withdrawn.js";
import { pastInvisible } from "./atoms.js";
import type { Notify } from "./notices.js";
import { clear, split } from "./paragraphs.js";
import { formatAt } from "./typeface.js";

const graphemes = new Intl.Segmenter();

export function keys(schema: Schema, notify: Notify): Plugin {
  const marking = Object.entries({ b: "bold", i: "italic", u: "underline" }).flatMap(([key, name]) => {
    const type = schema.marks[name];
    return type ? [[`Mod-${key}`, toggleMark(type)] as const] : [];
  });
  const [back, forward] = [erase(-1, notify), erase(1, notify)];
  const undo = always(undoCommand);
  const redo = always(redoCommand);
  const byInputType: Record<string, Command> = {
    historyUndo: undo,
    historyRedo: redo,
    insertParagraph: enter,
    insertLineBreak: lineBreak,
  };
  return new Plugin({
    props: {
      handleKeyDown: keydownHandler({
        Enter: enter,
        "Shift-Enter": lineBreak,
        Backspace: back,
        "Shift-Backspace": back,
        Delete: forward,
        ...Object.fromEntries(["Mod-", "Alt-"].map((held) => [`${held}Backspace`, erase(-1, notify, true)])),
        ...Object.fromEntries(["Mod-", "Alt-"].map((held) => [`${held}Delete`, erase(1, notify, true)])),
        ArrowLeft: skip(-1),
        ArrowRight: skip(1),
        "Mod-z": undo,
        "Mod-y": redo,
        "Shift-Mod-z": redo,
        ...Object.fromEntries(marking),
      }),
      handleTextInput(view, from, to, text) {
        if (view.state.doc.resolve(from).sameParent(view.state.doc.resolve(to)) && from > 0) return false;
        view.dispatch(replaceSelection(view.state.tr, text));
        return true;
      },
      handleDOMEvents: {
        beforeinput(view, event) {
          const command = byInputType[event.inputType] ?? overBlocks(view, event) ?? typing(view, event);
          if (command?.(view.state, view.dispatch, view)) event.preventDefault();
          return event.defaultPrevented;
        },
        compositionstart(view) {
          if (spansBlocks(view)) view.dispatch(replaceSelection(view.state.tr, ""));
          return false;
        },
      },
    },
  });
}

function spansBlocks({ state: { selection } }: EditorView): boolean {
  return !selection.$from.sameParent(selection.$to) || !selection.$from.parent.isTextblock;
}

/** Left to itself, the browser would merge whatever paragraphs and cells the selection touches. */
function overBlocks(view: EditorView, { inputType, data }: InputEvent): Command | undefined {
  if (!spansBlocks(view) || !/^(insertText|delete)/.test(inputType)) return undefined;
  return (state, dispatch) => {
    dispatch?.(replaceSelection(state.tr, data ?? ""));
    return true;
  };
}

/** The browser's own way of inserting a letter takes longer the longer the document is. */
function typing(view: EditorView, event: InputEvent): Command | undefined {
  const [range] = event.getTargetRanges();
  const text = event.data;
  if (event.inputType !== "insertText" || !text || !range || view.composing) return undefined;
  // The editor may not have heard yet of the caret's last move.
  const from = view.posAtDOM(range.startContainer, range.startOffset);
  const to = view.posAtDOM(range.endContainer, range.endOffset);
  return ({ doc, selection, tr }, dispatch) => {
    if (selection.from !== from || selection.to !== to)
      tr.setSelection(TextSelection.between(doc.resolve(from), doc.resolve(to)));
    const { $from, $to } = tr.selection;
    dispatch?.($from.sameParent($to) ? tr.insertText(text).scrollIntoView() : replaceSelection(tr, text));
    return true;
  };
}

function replaceSelection(tr: Transaction, text: string): Transaction {
  const { from, to } = tr.selection;
  const format = formatAt(tr.doc.resolve(Math.min(from + 1, to)));
  clear(tr, from, to);
  if (text) tr.replaceSelectionWith(tr.doc.type.schema.text(text, format), false);
  return tr.scrollIntoView();
}

const enter: Command = (state, dispatch) => {
  const tr = state.selection.empty ? state.tr : replaceSelection(state.tr, "");
  const format = formatAt(tr.selection.$from);
  split(tr);
  dispatch?.(tr.setStoredMarks(format).scrollIntoView());
  return true;
};

const lineBreak: Command = (state, dispatch) => {
  dispatch?.(replaceSelection(state.tr, "\n"));
  return true;
};

/** Deletes the nearest thing that can be seen. Within a line, a whole word is left to the browser. */
function erase(side: -1 | 1, notify: Notify, word = false): Command {
  return (state, dispatch) => {
    if (!state.selection.empty) {
      dispatch?.(replaceSelection(state.tr, ""));
      return true;
    }
    const $at = pastInvisible(state.selection.$from, side);
    const beside = side < 0 ? $at.nodeBefore : $at.nodeAfter;
    const tr = state.tr;
    if (beside) {
      if (word && beside.isText) return false;
      const grapheme = graphemes.segment(beside.textContent).containing(side < 0 ? beside.nodeSize - 1 : 0);
      const other = $at.pos + side * (beside.isText ? (grapheme?.segment.length ?? 1) : 1);
      tr.delete(Math.min($at.pos, other), Math.max($at.pos, other));
    } else {
      const other = neighbour($at, side);
      if (other === null) return true;
      const [from, to] = side < 0 ? [other, $at.start()] : [$at.end(), other];
      if (state.doc.resolve(from).parent.attrs.wordSection) notify("section-break");
      else clear(tr, from, to);
    }
    dispatch?.(tr.scrollIntoView());
    return true;
  };
}

/** The near edge of the next paragraph on one side, unless a table or the end of the cell comes first. */
function neighbour($at: ResolvedPos, side: -1 | 1): number | null {
  let edge = side < 0 ? $at.before() : $at.after();
  for (let index = $at.index(-1) + side; ; index += side) {
    const node = $at.node(-1).maybeChild(index);
    if (!node) return null;
    if (!node.isAtom && !isWithdrawn(node)) return node.isTextblock ? edge + side : null;
    edge += side * node.nodeSize;
  }
}

/** One press of an arrow always moves the caret visibly: the browser makes the move that follows this one. */
function skip(side: -1 | 1): Command {
  return ({ selection, tr }, dispatch) => {
    const $past = pastInvisible(selection.$from, side);
    if (selection.empty && $past.pos !== selection.from)
      dispatch?.(tr.setSelection(new TextSelection($past)));
    return false;
  };
}

/** With nothing to undo, the browser's own undo must still not run: it knows nothing of other people's changes. */
function always(command: Command): Command {
  return (...given) => {
    command(...given);
    return true;
  };
}
