"""Searches blocks for a command's text, ignoring differences that a model cannot see or type."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from heapq import nlargest
from itertools import accumulate, islice
from typing import NamedTuple

from rapidfuzz import fuzz

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.text import FoldedText, expand_to_words, fold, lower_case, splits_character
from chambers_docedit.engine.planner.results import Excerpt
from chambers_word.document.text import collapse_spaces
from chambers_word.tree import OBJECT_CHAR, Node

_CONTEXT_LENGTH = 40
_NUMBER = re.compile(r"\d+(?:[.,]\d+|['’\u00a0\u2009\u202f]\d{3}(?!\d))*")
_MAY_BE_IN_NUMBER = re.compile(rf"[\d{OBJECT_CHAR}][^ ]|[^ ][\d{OBJECT_CHAR}]")
_BLOCK_SEPARATOR = "\0"
"""No command may contain this character, so no match can run from one block into the next."""

_MAX_NEAREST = 3
_MAX_CANDIDATES = 25
_MAX_KEYWORDS = 6
_MIN_SCORE = 55
# Alignment takes quadratic time, and the start of a long text is enough to find it.
_MAX_ALIGNED_LENGTH = 400


class Match(NamedTuple):
    block: Node
    text: FoldedText
    """The text of the whole block."""
    start: int
    end: int

    def number_around(self, at: int) -> tuple[int, int] | None:
        """The range of the number that this position falls inside, as "30 days" starts inside 130."""
        raw = self.text.raw
        if not (at and _MAY_BE_IN_NUMBER.match(raw, at - 1)):
            return None
        # An amended figure has deleted text between its digits.
        left, right = (
            list(islice((each for each in side if raw[each] != OBJECT_CHAR), _CONTEXT_LENGTH))
            for side in (range(at - 1, -1, -1), range(at, len(raw)))
        )
        visible = left[::-1] + right
        for number in _NUMBER.finditer("".join(raw[each] for each in visible)):
            if number.start() < len(left) < number.end():
                return visible[number.start()], visible[number.end() - 1] + 1
        return None

    def excerpt(
        self, document: EditableDocument, occurrence: int | None = None, reason: str | None = None
    ) -> Excerpt:
        before = collapse_spaces(self.text.visible(0, self.start))
        after = collapse_spaces(self.text.visible(self.end))
        limit = _CONTEXT_LENGTH
        return Excerpt(
            block_id=document.id_of(self.block),
            text=collapse_spaces(self.text.visible(self.start, self.end)),
            context_before=before if len(before) <= limit else before[-limit:].split(" ", 1)[-1],
            context_after=after if len(after) <= limit else after[:limit].rsplit(" ", 1)[0],
            occurrence=occurrence,
            reason=reason,
        )


class Pattern:
    """A command's `find`, with the context that must come before and after it."""

    def __init__(
        self, find: str, before: str | None = None, after: str | None = None, *, ignore_case: bool = False
    ) -> None:
        self._ignore_case = ignore_case
        folded = lower_case(fold(find)) if ignore_case else fold(find)
        self.needle = folded.strip(" ")
        self._leading_space, self._trailing_space = folded.startswith(" "), folded.endswith(" ")
        self._before = fold(before).strip(" ") if before else ""
        self._after = fold(after).strip(" ") if after else ""

    def matches(self, block: Node, text: FoldedText) -> Iterator[Match]:
        """Yields the matches in order. They may overlap: "aa" matches twice in "aaa"."""
        folded = lower_case(text.folded) if self._ignore_case else text.folded
        start = -1
        while (start := folded.find(self.needle, start + 1)) >= 0:
            end = start + len(self.needle)
            space_before, space_after = folded[start - 1 : start] == " ", folded[end : end + 1] == " "
            if (
                (self._leading_space and start and not space_before)
                or (self._trailing_space and end < len(folded) and not space_after)
                or not folded.endswith(self._before, 0, start - space_before)
                or not folded.startswith(self._after, end + space_after)
                or splits_character(folded, start)
                or splits_character(folded, end)
            ):
                continue
            first, last = text.raw_range(
                start - (self._leading_space and space_before), end + (self._trailing_space and space_after)
            )
            if not splits_character(text.raw, first) and not splits_character(text.raw, last):
                yield Match(block, text, first, last)


class SearchScope:
    """The blocks to search. Their texts are joined, since one long search is faster than many short ones."""

    def __init__(self, document: EditableDocument, roots: Iterable[Node] | None = None) -> None:
        """Covers the blocks in `roots`, or else the whole document."""
        blocks = (block for root in roots or () for block in root.blocks())
        self.folded = {each: FoldedText(each.spans).folded for each in blocks} if roots else document.folded
        self._position = document.position
        self._blocks = list(self.folded)
        self._text = _BLOCK_SEPARATOR.join(self.folded.values())
        self._ends = list(accumulate([len(text) + 1 for text in self.folded.values()]))

    def text_of(self, block: Node) -> FoldedText:
        text = FoldedText(block.spans)
        text.folded = self.folded[block]
        return text

    def search(self, pattern: Pattern) -> Iterator[Match]:
        """Yields the matches in reading order."""
        blocks, at = [], 0
        while (at := self._text.find(pattern.needle, at)) >= 0:
            index = bisect_right(self._ends, at)
            blocks.append(self._blocks[index])
            at = self._ends[index]
        for block in sorted(blocks, key=self._position):
            yield from pattern.matches(block, self.text_of(block))

    def nearest(self, needle: str, named: Node | None) -> list[Match]:
        """The best fuzzy matches for text that was not found. A `named` block needs no minimum score."""
        wanted = lower_case(needle[:_MAX_ALIGNED_LENGTH])
        keywords = nlargest(_MAX_KEYWORDS, dict.fromkeys(wanted.split()), key=len)
        # A misspelt word still has one half right.
        halves = [half for word in keywords for half in (word[: len(word) // 2 + 1], word[len(word) // 2 :])]

        def count_halves(block: Node) -> int:
            return sum(map(self.folded[block].lower().__contains__, halves))

        scored = []
        for block in nlargest(_MAX_CANDIDATES, self._reading_order, key=count_halves):
            text = lower_case(self.folded[block])
            if len(text) <= len(wanted):
                score, start, end = fuzz.ratio(wanted, text), 0, len(text)
            elif found := fuzz.partial_ratio_alignment(wanted, text):
                score, start, end = found.score, found.dest_start, found.dest_end + len(needle) - len(wanted)
            if text.strip() and score >= (1 if block is named else _MIN_SCORE):
                scored.append((score, _whole_word_match(block, start, min(end, len(text)))))
        return [match for _, match in nlargest(_MAX_NEAREST, scored, key=lambda each: each[0])]

    @cached_property
    def _reading_order(self) -> list[Node]:
        """Ties are broken in this order, so that the same request always gets the same reply."""
        return sorted(self._blocks, key=self._position)


def _whole_word_match(block: Node, start: int, end: int) -> Match:
    text = FoldedText(block.spans)
    start, end = expand_to_words(text.folded, start, end)
    if end - start > 2:
        start, end = start + (text.folded[start] == " "), end - (text.folded[end - 1] == " ")
    return Match(block, text, *text.raw_range(start, end))
