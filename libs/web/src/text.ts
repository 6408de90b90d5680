/** A block's text and hash. The server computes the same values in Python. */

import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import type { Node } from "@tiptap/pm/model";

import { asText } from "./attributes.js";
import { SUGGESTION, pendingKinds } from "./suggestions.js";

/** What the block would say if every pending suggestion were accepted. */
export function blockText(block: Node): string {
  return normalised(block.children.map(acceptedText).join(""));
}

/** The hash of a block's text, in hex. Synchronous, which a browser's own SHA-256 is not. */
export function computeTextHash(text: string): string {
  return bytesToHex(sha256(utf8ToBytes(normalised(text))));
}

function normalised(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

function acceptedText(inline: Node): string {
  if (inline.isText) {
    const deleted = inline.marks.some(
      ({ type, attrs }) => type.name === SUGGESTION && attrs.kind === "delete",
    );
    return deleted ? "" : inline.textContent;
  }
  if (pendingKinds(inline.attrs).includes("delete")) return "";
  if (inline.type.name === "hardBreak") return "\n";
  return inline.type.name === "wordAtom" ? (asText(inline.attrs.text) ?? "") : "";
}
