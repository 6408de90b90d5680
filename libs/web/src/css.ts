/** Values from a document, made safe for a `style` attribute. A malformed one is dropped. */

const SERIF =
  /times|georgia|garamond|cambria|antiqua|palatino|baskerville|century(?! gothic)|(?<!sans.)serif/i;

export function style(properties: Record<string, string | null>): string | null {
  const stated = Object.entries(properties).flatMap(([name, value]) => (value ? [`${name}: ${value}`] : []));
  return stated.join("; ") || null;
}

export function quantity(value: unknown, unit = ""): string | null {
  return typeof value === "number" ? `${value}${unit}` : null;
}

/** Word's single spacing is a font's own line height, which is about this much more than its size. */
export function lineHeight(multiple: unknown): string | null {
  return typeof multiple === "number" && multiple > 0 ? (multiple * 1.2).toFixed(2) : null;
}

export const colour = matching(/^#[0-9a-f]{6}$/i);
export const fontSize = matching(/^\d+(\.\d+)?pt$/);
export const alignment = matching(/^(left|center|right|justify)$/);

export function fontFamily(value: unknown): string | null {
  const name = matching(/^[\p{L}\p{N} ._-]+$/u)(value);
  return name && `"${name}", ${SERIF.test(name) ? "serif" : "sans-serif"}`;
}

function matching(pattern: RegExp): (value: unknown) => string | null {
  return (value) => (typeof value === "string" && pattern.test(value) ? value : null);
}
