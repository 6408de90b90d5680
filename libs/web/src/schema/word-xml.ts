/** Reads the Word XML that nodes and marks carry. The server writes it, always with the `w` prefix. */

/** Returns the XML of the first element with this name, or an empty string. */
export function findElement(xml: string, name: string): string {
  return new RegExp(`<w:${name}\\b[^>]*?(/>|>.*?</w:${name}>)`, "s").exec(xml)?.[0] ?? "";
}

export function readAttribute(xml: string, name: string, attribute = "val"): string | null {
  return new RegExp(`<w:${name}\\b[^>]*?\\bw:${attribute}="([^"]*)"`).exec(xml)?.[1] ?? null;
}

/** Returns whether a toggle property such as `w:b` is on, or null if it is not set. */
export function readToggle(xml: string, name: string): boolean | null {
  return findElement(xml, name) ? !/^(0|false|off)$/.test(readAttribute(xml, name) ?? "") : null;
}
