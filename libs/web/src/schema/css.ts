/** Validates values from a document for use in a `style` attribute. A malformed value is dropped. */

const SERIF =
  /times|georgia|garamond|cambria|antiqua|palatino|baskerville|century(?! gothic)|(?<!sans.)serif/i;

export function inlineStyle(properties: Record<string, string | null>): string | null {
  const declarations = Object.entries(properties).flatMap(([name, value]) =>
    value ? [`${name}: ${value}`] : [],
  );
  return declarations.join("; ") || null;
}

export function cssNumber(value: unknown, unit = ""): string | null {
  return typeof value === "number" ? `${value}${unit}` : null;
}

/** Word's single spacing is the font's own line height, which is about 1.2 times its size. */
export function lineHeight(multiple: unknown): string | null {
  return typeof multiple === "number" && multiple > 0 ? (multiple * 1.2).toFixed(2) : null;
}

export const hexColor = validator(/^#[0-9a-f]{6}$/i);
export const fontSize = validator(/^\d+(\.\d+)?pt$/);
export const alignment = validator(/^(left|center|right|justify)$/);

export function fontFamily(value: unknown): string | null {
  const name = validator(/^[\p{L}\p{N} ._-]+$/u)(value);
  return name && `"${name}", ${SERIF.test(name) ? "serif" : "sans-serif"}`;
}

function validator(pattern: RegExp): (value: unknown) => string | null {
  return (value) => (typeof value === "string" && pattern.test(value) ? value : null);
}
