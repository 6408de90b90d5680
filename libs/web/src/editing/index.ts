import { Extension } from "@tiptap/core";
import type { Plugin } from "@tiptap/pm/state";
import { yUndoPlugin } from "y-prosemirror";

import { clipboard } from "./clipboard.js";
import { guard } from "./guard.js";
import { keys } from "./keys.js";
import { notifying } from "./notices.js";

export interface ContractEditingOptions {
  /** Called with a sentence for the person, when the editor does less than they asked. */
  onNotice: (message: string) => void;
}

/** Keys, clipboard and undo that keep a Word file valid and its suggestions as they were made. Needs `bindStory`. */
export const ContractEditing = Extension.create<ContractEditingOptions>({
  name: "contractEditing",
  // Ahead of Tiptap's own keys, which would split and join by ProseMirror's rules.
  priority: 1000,
  addOptions: () => ({ onNotice: () => undefined }),
  addProseMirrorPlugins() {
    const notify = notifying(this.options.onNotice);
    return [guard(), keys(this.editor.schema, notify), clipboard(this.editor.schema, notify)];
  },
  addExtensions: () => [
    // It looks for the binding as it starts, so it comes after it.
    Extension.create({
      name: "ownUndo",
      priority: 1,
      addProseMirrorPlugins: () => [yUndoPlugin() as Plugin],
    }),
  ],
});
