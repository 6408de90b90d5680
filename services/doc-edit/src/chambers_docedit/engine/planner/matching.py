"""Finds a command's text in a block, forgiving what a model cannot see or type."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from heapq import nlargest
from itertools import accumulate, islice
from typing import NamedTuple, Self

from rapidfuzz import fuzz

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.text import (
    FoldedText,
    expand_to_words,
    fold,
    lower_case,
    raw_text,
    splits_character,
)
from chambers_docedit.engine.planner.results import Excerpt
from chambers_word.document.text import collapse_spaces
from chambers_word.tree import OBJECT_CHAR, Node

_CONTEXT = 40
_NUMBER = re.compile(r"\d+(?:[.,]\d+|['’\u00a0\u2009\u202f]\d{3}(?!\d))*")
_MAY_BE_IN_NUMBER = re.compile(rf"[\d{OBJECT_CHAR}][^ ]|[^ ][\d{OBJECT_CHAR}]")


class Match(NamedTuple):
    block: Node
    wording: FoldedText
    start: int
    end: int

    @property
    def stretch(self) -> tuple[int, int]:
        return self.start, self.end

    def number_cut_at(self, at: int) -> tuple[int, int] | None:
        """The number that this end of the match falls inside, as "30 days" starts inside 130."""
        raw = self.wording.raw
        if not (at and _MAY_BE_IN_NUMBER.match(raw, at - 1)):
            return None
        # Deleted text lies between the digits of a figure that has been amended.
        left = list(islice((each for each in range(at - 1, -1, -1) if raw[each] != OBJECT_CHAR), _CONTEXT))[
            ::-1
        ]
        places = left + list(
            islice((each for each in range(at, len(raw)) if raw[each] != OBJECT_CHAR), _CONTEXT)
        )
        for number in _NUMBER.finditer("".join(raw[each] for each in places)):
            if number.start() < len(left) < number.end():
                return places[number.start()], places[number.end() - 1] + 1
        return None

    def sighting(
        self, document: EditableDocument, occurrence: int | None = None, reason: str | None = None
    ) -> Excerpt:
        before = collapse_spaces(self.wording.visible(0, self.start))
        after = collapse_spaces(self.wording.visible(self.end, len(self.wording.raw)))
        return Excerpt(
            block_id=document.id_of(self.block),
            text=collapse_spaces(self.wording.visible(self.start, self.end)),
            context_before=before if len(before) <= _CONTEXT else before[-_CONTEXT:].split(" ", 1)[-1],
            context_after=after if len(after) <= _CONTEXT else after[:_CONTEXT].rsplit(" ", 1)[0],
            occurrence=occurrence,
            reason=reason,
        )


class Pattern:
    def __init__(
        self, find: str, before: str | None = None, after: str | None = None, *, any_case: bool = False
    ) -> None:
        self._any_case = any_case
        folded = lower_case(fold(find)) if any_case else fold(find)
        self.core = folded.strip(" ")
        self._leading_space, self._trailing_space = folded.startswith(" "), folded.endswith(" ")
        self._before = fold(before).strip(" ") if before else ""
        self._after = fold(after).strip(" ") if after else ""

    def matches(self, block: Node, wording: FoldedText) -> Iterator[Match]:
        """In order. They may overlap, as "aa" does twice in "aaa"."""
        text = lower_case(wording.folded) if self._any_case else wording.folded
        start = -1
        while (start := text.find(self.core, start + 1)) >= 0:
            end = start + len(self.core)
            space_before, space_after = text[start - 1 : start] == " ", text[end : end + 1] == " "
            if (
                (self._leading_space and start and not space_before)
                or (self._trailing_space and end < len(text) and not space_after)
                or not text.endswith(self._before, 0, start - space_before)
                or not text.startswith(self._after, end + space_after)
                or splits_character(text, start)
                or splits_character(text, end)
            ):
                continue
            first, last = wording.unfolded(
                start - (self._leading_space and space_before), end + (self._trailing_space and space_after)
            )
            if not splits_character(wording.raw, first) and not splits_character(wording.raw, last):
                yield Match(block, wording, first, last)


_BETWEEN_BLOCKS = "\0"
"""No command may hold this character, so no match can run from one block into the next."""


class SearchScope:
    """Keeps their texts as one, since one search of a long text is much quicker than many of short ones."""

    def __init__(self, folded: Mapping[Node, str]) -> None:
        self.folded = folded
        self._blocks = list(folded)
        self._text = _BETWEEN_BLOCKS.join(folded.values())
        self._ends = list(accumulate([len(text) + 1 for text in folded.values()]))

    @classmethod
    def under(cls, roots: Iterable[Node]) -> Self:
        return cls({block: fold(raw_text(block.spans)) for root in roots for block in root.blocks()})

    def wording(self, block: Node) -> FoldedText:
        wording = FoldedText(block.spans)
        wording.folded = self.folded[block]
        return wording

    def holding(self, text: str) -> Iterator[Node]:
        """The blocks whose folded text has this in it, in no order."""
        at = 0
        while (at := self._text.find(text, at)) >= 0:
            number = bisect_right(self._ends, at)
            yield self._blocks[number]
            at = self._ends[number]


_SHOWN = 3
_SHORTLIST = 25
_CUES = 6
_LEAST_SCORE = 55
# Aligning costs the square of the length, and the start of a long text is enough to find it by.
_LONGEST_ALIGNED = 400


def nearest_matches(core: str, folded: Mapping[Node, str], named: Node | None) -> list[Match]:
    """`named` is the block that the command gave, which is tried whatever it holds."""
    wanted = lower_case(core[:_LONGEST_ALIGNED])
    longest = nlargest(_CUES, dict.fromkeys(wanted.split()), key=len)
    # A misspelt word still has one half right.
    cues = [half for word in longest for half in (word[: len(word) // 2 + 1], word[len(word) // 2 :])]

    def cues_in(block: Node) -> int:
        return sum(map(folded[block].lower().__contains__, cues))

    scored = []
    for block in dict.fromkeys([*filter(None, [named]), *nlargest(_SHORTLIST, folded, key=cues_in)]):
        text = lower_case(folded[block])
        if len(text) <= len(wanted):
            score, start, end = fuzz.ratio(wanted, text), 0, len(text)
        elif found := fuzz.partial_ratio_alignment(wanted, text):
            score, start, end = found.score, found.dest_start, found.dest_end + len(core) - len(wanted)
        if text.strip() and score >= (1 if block is named else _LEAST_SCORE):
            scored.append((score, _match_of(block, start, min(end, len(text)))))
    return [match for _, match in nlargest(_SHOWN, scored, key=lambda each: each[0])]


def _match_of(block: Node, start: int, end: int) -> Match:
    wording = FoldedText(block.spans)
    text = wording.folded
    start, end = expand_to_words(text, start, end)
    if end - start > 2:
        start, end = start + (text[start] == " "), end - (text[end - 1] == " ")
    return Match(block, wording, *wording.unfolded(start, end))
