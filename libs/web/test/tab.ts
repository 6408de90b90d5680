import { Editor, Extension, type JSONContent } from "@tiptap/core";
import type { Plugin } from "@tiptap/pm/state";
import { prosemirrorToYXmlFragment, updateYFragment, ySyncPlugin } from "y-prosemirror";
import * as Y from "yjs";

import { BODY, bindStory, blockText, computeBlockId, computeTextHash, listBlocks } from "../src/index.js";
import { type Kit, kits } from "./kits.js";

const SERVER = "server";

/** A browser tab: one Yjs document, with a real editor bound to each story. Updates are in base64. */
export class Tab {
  private readonly doc = new Y.Doc();
  private readonly editors = new Map<string, Editor>();
  private unsent: string[] = [];

  constructor(kit: Kit, stories: string[], updates: string[]) {
    this.doc.on("update", (update: Uint8Array, origin: unknown) => {
      if (origin !== SERVER) this.unsent.push(Buffer.from(update).toString("base64"));
    });
    this.receive(updates);
    for (const story of stories) {
      const fragment = this.doc.getXmlFragment(story);
      const binding = kit === "chambers" ? bindStory(fragment) : stockBinding(fragment);
      this.editors.set(story, new Editor({ extensions: [...kits[kit], binding] }));
    }
  }

  receive(updates: string[]): void {
    for (const update of updates) Y.applyUpdate(this.doc, Buffer.from(update, "base64"), SERVER);
  }

  /** Returns the updates that this tab has made since the last call. */
  send(): string[] {
    return this.unsent.splice(0);
  }

  /** How many characters, marks, nodes and attributes this tab has ever written. */
  written(): number {
    return Y.getState(this.doc.store, this.doc.clientID);
  }

  blocks(): string[][] {
    return [...this.editors].flatMap(([story, { state }]) =>
      listBlocks(state.doc, story).map(({ id, node }) => {
        const text = blockText(node);
        return [id, text, computeTextHash(text)];
      }),
    );
  }

  json(): JSONContent {
    return this.body.getJSON();
  }

  html(): string {
    return this.body.view.dom.innerHTML;
  }

  /** Returns a new Yjs document, which y-prosemirror builds from the editors' content alone. */
  copy(): string {
    const copy = new Y.Doc();
    for (const [story, { state }] of this.editors) {
      prosemirrorToYXmlFragment(state.doc, copy.getXmlFragment(story));
    }
    return Buffer.from(Y.encodeStateAsUpdate(copy)).toString("base64");
  }

  /** Compares every node with Yjs and writes what differs. The binding skips the nodes that it has built. */
  writeBack(): void {
    for (const [story, { state }] of this.editors) {
      const emptyMeta = { mapping: new Map(), isOMark: new Map() };
      updateYFragment(this.doc, this.doc.getXmlFragment(story), state.doc, emptyMeta);
    }
  }

  setContent(content: string | JSONContent): void {
    this.body.commands.setContent(content);
  }

  /** Offsets are ProseMirror's, from the start of the block. One past its end means its end. */
  type(block: number, offset: number, text: string): void {
    this.body.view.dispatch(this.body.state.tr.insertText(text, this.position(block, offset)));
  }

  pressEnter(block: number, offset: number): void {
    this.body.chain().setTextSelection(this.position(block, offset)).splitBlock().run();
  }

  idAt(block: number, offset: number): string | undefined {
    return computeBlockId(this.body.state.doc, this.position(block, offset));
  }

  close(): void {
    for (const editor of this.editors.values()) editor.destroy();
  }

  private get body(): Editor {
    const editor = this.editors.get(BODY);
    if (!editor) throw new Error("The body is not open.");
    return editor;
  }

  private position(index: number, offset: number): number {
    const block = listBlocks(this.body.state.doc)[index];
    if (!block) throw new Error(`There is no block ${index}.`);
    return block.pos + 1 + Math.min(offset, block.node.content.size);
  }
}

function stockBinding(fragment: Y.XmlFragment): Extension {
  return Extension.create({ name: "yjs", addProseMirrorPlugins: () => [ySyncPlugin(fragment) as Plugin] });
}
