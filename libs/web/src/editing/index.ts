import { Extension } from "@tiptap/core";
import type { Plugin } from "@tiptap/pm/state";
import { yUndoPlugin } from "y-prosemirror";

import { clipboardPlugin } from "./clipboard.js";
import { keymapPlugin } from "./keymap.js";
import { normalizePlugin } from "./normalize.js";
import { createNotifier } from "./notices.js";
import { sizeLimitPlugin } from "./size-limit.js";

export interface ContractEditingOptions {
  /** Called with a message to show when the editor does less than the person asked. */
  onNotice: (message: string) => void;
}

/** Keymap, clipboard and undo that keep the Word file valid and its suggestions intact. Needs `bindStory`. */
export const ContractEditing = Extension.create<ContractEditingOptions>({
  name: "contractEditing",
  // Runs before Tiptap's own keymap, which would split and join by ProseMirror's rules.
  priority: 1000,
  addOptions: () => ({ onNotice: () => undefined }),
  addProseMirrorPlugins() {
    const notify = createNotifier(this.options.onNotice);
    return [
      sizeLimitPlugin(notify),
      normalizePlugin(),
      keymapPlugin(this.editor.schema, notify),
      clipboardPlugin(this.editor.schema, notify),
    ];
  },
  addExtensions: () => [
    // The undo plugin looks up the sync plugin when it starts, so it must load later.
    Extension.create({
      name: "ownUndo",
      priority: 1,
      addProseMirrorPlugins: () => [yUndoPlugin() as Plugin],
    }),
  ],
});
