import { Extension } from "@tiptap/core";
import type { Plugin } from "@tiptap/pm/state";
import { yCursorPlugin } from "y-prosemirror";
import type { Awareness } from "y-protocols/awareness";

/** Other people's carets, with their names, and their selections. Give it the provider's `awareness`. */
export function showCursors(awareness: Awareness): Extension {
  return Extension.create({
    name: "showCursors",
    // It looks for the binding as it starts, so it comes after it.
    priority: 1,
    addProseMirrorPlugins: () => [yCursorPlugin(awareness, { cursorBuilder: caret }) as Plugin],
  });
}

/** The name is an attribute, so that it is no part of the text that someone selects or searches. */
function caret({ name, color }: { name: string; color: string }): HTMLElement {
  const element = document.createElement("span");
  element.dataset.cursor = name;
  element.style.setProperty("--person", color);
  return element;
}
