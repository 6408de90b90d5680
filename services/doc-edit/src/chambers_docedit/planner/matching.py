"""Finds a command's text in a block, forgiving what a model cannot see or type."""

from collections.abc import Iterator
from typing import NamedTuple

from chambers_docedit.model.document import Document
from chambers_docedit.model.folding import Wording, fold
from chambers_docedit.model.text import single_spaced
from chambers_docedit.model.words import splits_character
from chambers_docedit.planner.results import Sighting
from chambers_word.tree import Node

_CONTEXT = 40


class Match(NamedTuple):
    block: Node
    wording: Wording
    start: int
    end: int

    def sighting(
        self, document: Document, occurrence: int | None = None, reason: str | None = None
    ) -> Sighting:
        before = single_spaced(self.wording.shown(0, self.start))
        after = single_spaced(self.wording.shown(self.end, len(self.wording.raw)))
        return Sighting(
            block_id=document.id_of(self.block),
            text=single_spaced(self.wording.shown(self.start, self.end)),
            context_before=before if len(before) <= _CONTEXT else before[-_CONTEXT:].split(" ", 1)[-1],
            context_after=after if len(after) <= _CONTEXT else after[:_CONTEXT].rsplit(" ", 1)[0],
            occurrence=occurrence,
            reason=reason,
        )


class Pattern:
    def __init__(self, find: str, before: str | None = None, after: str | None = None) -> None:
        folded = fold(find)
        self.core = folded.strip(" ")
        self._leading_space, self._trailing_space = folded.startswith(" "), folded.endswith(" ")
        self._before, self._after = fold(before or "").strip(" "), fold(after or "").strip(" ")

    def matches(self, block: Node) -> Iterator[Match]:
        """In order. They may overlap, as "aa" does twice in "aaa"."""
        wording = Wording(block.spans)
        text = wording.folded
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
