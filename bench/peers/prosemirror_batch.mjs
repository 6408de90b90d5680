// Fifty edits as Node would make them: build the ProseMirror document, one transaction, write it back.
// Node reads this from standard input in libs/web, so that it finds the packages and the schema there.

import { readFileSync, writeFileSync } from "node:fs";

import { getSchema } from "@tiptap/core";
import { Transform } from "@tiptap/pm/transform";
import { initProseMirrorDoc, updateYFragment } from "y-prosemirror";
import * as Y from "yjs";

import { BODY, chambersExtensions } from "./dist/src/index.js";

const [source, edits, out, count] = process.argv.slice(2);
const commands = new Map(JSON.parse(readFileSync(edits, "utf8")).map((each) => [each.block_id, each]));
const schema = getSchema(chambersExtensions);

function mark(id, kind, text) {
  const texts = { originalText: kind === "delete" ? text : "", suggestedText: kind === "insert" ? text : "" };
  return schema.marks.diffSuggestion.create({ id: `s${id}`, kind, author: "Lawrence", source: "agent", ...texts });
}

function edit(ydoc) {
  const fragment = ydoc.getXmlFragment(BODY);
  const { doc, meta } = initProseMirrorDoc(fragment, schema);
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
  ydoc.transact(() => updateYFragment(ydoc, fragment, transform.doc, meta));
}

const timings = [];
for (let round = 0; round < Number(count); round++) {
  const ydoc = new Y.Doc();
  Y.applyUpdate(ydoc, readFileSync(source));
  let update;
  ydoc.on("update", (encoded) => (update = encoded));
  globalThis.gc();
  const [cpu, wall] = [process.cpuUsage(), performance.now()];
  edit(ydoc);
  const { user, system } = process.cpuUsage(cpu);
  timings.push([(user + system) / 1e6, (performance.now() - wall) / 1e3]);
  writeFileSync(out, update);
}
console.log(JSON.stringify(timings));
