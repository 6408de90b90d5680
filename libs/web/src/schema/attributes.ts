import type { Attribute, Attributes } from "@tiptap/core";

/**
 * Declares attributes that default to null, which the Yjs binding stores as absent.
 *
 * They are neither rendered nor parsed. By default Tiptap copies each to and from an HTML attribute of the same
 * name, which would let pasted HTML inject Word XML.
 */
export function storedAttrs(names: string[], options: Attribute = {}): Attributes {
  return Object.fromEntries(
    names.map((name) => [name, { default: null, rendered: false, parseHTML: () => null, ...options }]),
  );
}

/** Any Yjs client can put any value in an attribute, so check its type before use. */
export function asString(value: unknown): string | null {
  return typeof value === "string" ? value : null;
}
