export function pluralize(number: number, noun: string): string {
  return `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
}

/** Shows only the time if the date is today. A Word file may have no date, or a malformed one. */
export function formatTime(iso: string): string {
  const date = new Date(iso);
  if (Number.isNaN(date.getTime())) return "";
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(
    undefined,
    today ? { timeStyle: "short" } : { dateStyle: "medium", timeStyle: "short" },
  );
}

export function initials(name: string): string {
  return (name.match(/(?<!\S)\p{L}/gu) ?? ["?"]).slice(0, 2).join("").toUpperCase();
}

const COLOURS = ["#1f5f8b", "#8a4b12", "#6b3fa0", "#0f6b66", "#9c2f5f", "#55611a"];

export function avatarColour(name: string): string {
  return COLOURS[new TextEncoder().encode(name).reduce((sum, byte) => sum + byte, 0) % COLOURS.length] ?? "";
}
