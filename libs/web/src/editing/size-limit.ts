/** Refuses a change that the server would refuse, since nothing typed after it could be saved either. */

import type { Fragment } from "@tiptap/pm/model";
import { Plugin } from "@tiptap/pm/state";
import { ReplaceStep } from "@tiptap/pm/transform";

import { isRemote } from "./normalize.js";
import type { Notify } from "./notices.js";

// The server's limits are 10,000 elements and 4 MiB. The rest is left for what a change splits or restores.
const MAX_ELEMENTS = 9000;
const MAX_BYTES = 3 * 2 ** 20;

export function sizeLimitPlugin(notify: Notify): Plugin {
  return new Plugin({
    filterTransaction(tr) {
      const inserted = tr.steps.flatMap((step) => (step instanceof ReplaceStep ? [step.slice.content] : []));
      return isRemote(tr) || checkSize(inserted, notify);
    },
  });
}

/** Returns whether the content fits in one push, and tells the person if it does not. */
export function checkSize(inserted: Fragment[], notify: Notify): boolean {
  let elements = 0;
  for (const content of inserted) {
    // Adjacent text nodes are one element in Yjs.
    content.descendants((node, _, parent, index) => {
      if (!node.isText || !index || !(parent ?? content).child(index - 1).isText) elements++;
    });
  }
  const fits = elements <= MAX_ELEMENTS && new TextEncoder().encode(JSON.stringify(inserted)).length <= MAX_BYTES;
  if (!fits) notify("too-large");
  return fits;
}
