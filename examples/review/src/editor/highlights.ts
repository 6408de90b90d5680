/** Finds and highlights text on the page. It uses CSS highlights, which do not change the editor's DOM. */

import type { Suggestion, Thread } from "@chambers/web/client";

export interface CitationTarget {
  blockId: string;
  quote: string;
}

/** Maps each suggestion's id to the text that it marks, or else to the paragraphs and rows that it changes. */
export function findSuggestionElements(
  paper: HTMLElement,
  suggestions: Suggestion[],
): Map<string, HTMLElement[]> {
  const marked = Map.groupBy(
    paper.querySelectorAll<HTMLElement>("[data-suggestion]"),
    (item) => item.dataset.suggestion,
  );
  return new Map(
    suggestions.map(({ id, blockIds }) => [
      id,
      marked.get(id) ?? blockIds.flatMap((block) => findBlock(paper, block) ?? []),
    ]),
  );
}

/** A thread and a suggestion can have the same id, so a thread's card id has a prefix. */
export function threadCardId(id: string): string {
  return `comment ${id}`;
}

/** Maps each thread's card id to the commented text, or to its paragraph if that text was deleted. */
export function findCommentElements(paper: HTMLElement, threads: Thread[]): Map<string, HTMLElement[]> {
  const marked = Map.groupBy(
    paper.querySelectorAll<HTMLElement>("[data-comment]"),
    (item) => item.dataset.comment,
  );
  return new Map(
    threads.map(({ id, blockId }) => [
      threadCardId(id),
      marked.get(id) ?? [findBlock(paper, blockId) ?? paper],
    ]),
  );
}

export function setHighlight(name: string, targets: (HTMLElement | Range)[]): void {
  CSS.highlights.set(
    name,
    new Highlight(...targets.map((item) => (item instanceof Range ? item : rangeOf(item)))),
  );
}

/** Highlights a citation and scrolls to it. Returns false if its block no longer exists. */
export function scrollToCitation(paper: HTMLElement, { blockId, quote }: CitationTarget): boolean {
  const block = findBlock(paper, blockId);
  setHighlight("cited", block ? [findQuote(block, quote) ?? block] : []);
  block?.scrollIntoView({ block: "center" });
  return block !== null;
}

export function findBlock(paper: HTMLElement, id: string): HTMLElement | null {
  return paper.querySelector(`[data-id="${CSS.escape(id)}"]`);
}

function rangeOf(element: HTMLElement): Range {
  const range = new Range();
  range.selectNodeContents(element);
  return range;
}

/** The quote may match the text with its suggestions accepted or rejected. Only letters and digits are compared. */
function findQuote(block: HTMLElement, quote: string): Range | undefined {
  const letters = (text: string) => [...text.matchAll(/[\p{L}\p{N}]/gu)];
  const wanted = letters(quote).join("");
  for (const skippedTag of ["del", "ins"]) {
    const positions: [Node, number][] = [];
    let text = "";
    for (const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT); walker.nextNode();) {
      const node = walker.currentNode;
      for (const { 0: letter, index } of node.parentElement?.closest(skippedTag)
        ? []
        : letters(node.nodeValue ?? "")) {
        for (let unit = 0; unit < letter.length; unit++) positions.push([node, index + unit]);
        text += letter;
      }
    }
    const start = text.indexOf(wanted);
    const [first, last] = [positions[start], positions[start + wanted.length - 1]];
    if (!wanted || !first || !last) continue;
    const range = new Range();
    range.setStart(...first);
    range.setEnd(last[0], last[1] + 1);
    return range;
  }
  return undefined;
}
