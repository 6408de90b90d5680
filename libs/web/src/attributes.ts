import type { Attribute, Attributes } from "@tiptap/core";

/**
 * Attributes that default to null, which the Yjs binding stores as absent.
 *
 * Tiptap would copy each to and from an HTML attribute of its name, so pasted HTML could bring Word XML in.
 */
export function carried(names: string[], options: Attribute = {}): Attributes {
  return Object.fromEntries(
    names.map((name) => [name, { default: null, rendered: false, parseHTML: () => null, ...options }]),
  );
}

/** Any writer can put any value in an attribute. */
export function asText(value: unknown): string | null {
  return typeof value === "string" ? value : null;
}
