// Fifty edits as a Node service would make them: one transaction on a ProseMirror document that it keeps
// between batches, written to Yjs. Each line of input asks for one batch, and each line of output times one.
// Node evaluates this in libs/web, so that it finds the packages and the schema there.

import { readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

import { getSchema } from "@tiptap/core";
import { Transform } from "@tiptap/pm/transform";
import { initProseMirrorDoc, updateYFragment } from "y-prosemirror";
import * as Y from "yjs";

import { BODY, chambersExtensions } from "./dist/src/index.js";

const [source, edits, out] = process.argv.slice(1);
const commands = new Map(JSON.parse(readFileSync(edits, "utf8")).map((each) => [each.block_id, each]));
const schema = getSchema(chambersExtensions);

function mark(id, kind, text) {
  const texts = { originalText: kind === "delete" ? text : "", suggestedText: kind === "insert" ? text : "" };
  return schema.marks.diffSuggestion.create({ id: `s${id}`, kind, author: "Lawrence", source: "agent", ...texts });
}

const ydoc = new Y.Doc();
Y.applyUpdate(ydoc, readFileSync(source));
// Yjs encodes an update only if something listens for it.
ydoc.on("update", () => {});
const fragment = ydoc.getXmlFragment(BODY);
const { doc, meta } = initProseMirrorDoc(fragment, schema);

function write(changed) {
  ydoc.transact(() => updateYFragment(ydoc, fragment, changed, meta));
}

function edit() {
  const positions = [];
  doc.descendants((node, pos) => {
    const command = commands.get(node.attrs.id);
    if (command) {
      const text = node.textBetween(0, node.content.size, "", "\ufffc");
      positions.push(pos + 1 + text.indexOf(command.find) + command.find.indexOf(" 14 ") + 1);
    }
    return !node.isTextblock;
  });
  const transform = new Transform(doc);
  positions.reverse().forEach((at, id) => {
    transform.insert(at + 2, schema.text("30", [...doc.nodeAt(at).marks, mark(id + 1, "insert", "30")]));
    transform.addMark(at, at + 2, mark(id + 1, "delete", "14"));
  });
  write(transform.doc);
}

for await (const _ of createInterface({ input: process.stdin })) {
  write(doc);
  const [cpu, wall] = [process.cpuUsage(), performance.now()];
  edit();
  const { user, system } = process.cpuUsage(cpu);
  console.log((user + system) / 1e6, (performance.now() - wall) / 1e3);
}
writeFileSync(out, Y.encodeStateAsUpdate(ydoc));
