/** Reads the Word XML that nodes and marks carry. The server writes it, always with the `w` prefix. */

/** The first element of this name, whole, or an empty string. */
export function element(xml: string, name: string): string {
  return new RegExp(`<w:${name}\\b[^>]*?(/>|>.*?</w:${name}>)`, "s").exec(xml)?.[0] ?? "";
}

export function setting(xml: string, name: string, attribute = "val"): string | null {
  return new RegExp(`<w:${name}\\b[^>]*?\\bw:${attribute}="([^"]*)"`).exec(xml)?.[1] ?? null;
}

/** Whether a switch such as `w:b` is on, or null if it is not stated. */
export function toggle(xml: string, name: string): boolean | null {
  return element(xml, name) ? !/^(0|false|off)$/.test(setting(xml, name) ?? "") : null;
}
