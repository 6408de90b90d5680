/** Finding and lighting up text on the page. Highlights are painted over it, so the editor's elements stay as they are. */

import type { Suggestion, Thread } from "@chambers/web/client";

export interface Passage {
  blockId: string;
  quote: string;
}

/** By a suggestion's id, the text that it marks, or else the paragraphs and rows that it changes. */
export function elementsOf(sheet: HTMLElement, suggestions: Suggestion[]): Map<string, HTMLElement[]> {
  const marked = Map.groupBy(
    sheet.querySelectorAll<HTMLElement>("[data-suggestion]"),
    (each) => each.dataset.suggestion,
  );
  return new Map(
    suggestions.map(({ id, blockIds }) => [
      id,
      marked.get(id) ?? blockIds.flatMap((block) => blockOf(sheet, block) ?? []),
    ]),
  );
}

/** A thread's id could also be a suggestion's, so its card has another. */
export function threadCard(id: string): string {
  return `comment ${id}`;
}

/** By a thread's card, the text that it is on, or its paragraph if that text has gone. */
export function commentedIn(sheet: HTMLElement, threads: Thread[]): Map<string, HTMLElement[]> {
  const marked = Map.groupBy(
    sheet.querySelectorAll<HTMLElement>("[data-comment]"),
    (each) => each.dataset.comment,
  );
  return new Map(
    threads.map(({ id, blockId }) => [threadCard(id), marked.get(id) ?? [blockOf(sheet, blockId) ?? sheet]]),
  );
}

export function light(name: string, targets: (HTMLElement | Range)[]): void {
  CSS.highlights.set(
    name,
    new Highlight(...targets.map((each) => (each instanceof Range ? each : around(each)))),
  );
}

/** Scrolls to a cited passage. False if its block has gone. */
export function reveal(sheet: HTMLElement, { blockId, quote }: Passage): boolean {
  const block = blockOf(sheet, blockId);
  light("cited", block ? [quoteIn(block, quote) ?? block] : []);
  block?.scrollIntoView({ block: "center" });
  return block !== null;
}

export function blockOf(sheet: HTMLElement, id: string): HTMLElement | null {
  return sheet.querySelector(`[data-id="${CSS.escape(id)}"]`);
}

function around(element: HTMLElement): Range {
  const range = new Range();
  range.selectNodeContents(element);
  return range;
}

/** The quote may be of the text before its suggestions or after them. Only letters and digits are compared. */
function quoteIn(block: HTMLElement, quote: string): Range | undefined {
  const letters = (text: string) => [...text.matchAll(/[\p{L}\p{N}]/gu)];
  const wanted = letters(quote).join("");
  for (const leftOut of ["del", "ins"]) {
    const places: [Node, number][] = [];
    let text = "";
    for (const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT); walker.nextNode();) {
      const node = walker.currentNode;
      for (const { 0: letter, index } of node.parentElement?.closest(leftOut)
        ? []
        : letters(node.nodeValue ?? "")) {
        for (let unit = 0; unit < letter.length; unit++) places.push([node, index + unit]);
        text += letter;
      }
    }
    const at = text.indexOf(wanted);
    const [first, last] = [places[at], places[at + wanted.length - 1]];
    if (!wanted || !first || !last) continue;
    const range = new Range();
    range.setStart(...first);
    range.setEnd(last[0], last[1] + 1);
    return range;
  }
  return undefined;
}
