"""Finds a command's text in a block, forgiving what a model cannot see or type."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.folding import Wording, fold, lower_cased
from chambers_docedit.engine.model.words import splits_character
from chambers_docedit.engine.planner.results import Sighting
from chambers_word.document.text import single_spaced
from chambers_word.tree import OBJECT, Node

_CONTEXT = 40
_NUMBER = re.compile(r"\d+(?:[.,]\d+|['’\u00a0\u2009\u202f]\d{3}(?!\d))*")
_MAY_BE_IN_NUMBER = re.compile(rf"[\d{OBJECT}][^ ]|[^ ][\d{OBJECT}]")


class Match(NamedTuple):
    block: Node
    wording: Wording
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
        left = list(islice((each for each in range(at - 1, -1, -1) if raw[each] != OBJECT), _CONTEXT))[::-1]
        places = left + list(islice((each for each in range(at, len(raw)) if raw[each] != OBJECT), _CONTEXT))
        for number in _NUMBER.finditer("".join(raw[each] for each in places)):
            if number.start() < len(left) < number.end():
                return places[number.start()], places[number.end() - 1] + 1
        return None

    def sighting(
        self, document: EditableDocument, occurrence: int | None = None, reason: str | None = None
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
    def __init__(
        self, find: str, before: str | None = None, after: str | None = None, *, any_case: bool = False
    ) -> None:
        self._any_case = any_case
        folded = lower_cased(fold(find)) if any_case else fold(find)
        self.core = folded.strip(" ")
        self._leading_space, self._trailing_space = folded.startswith(" "), folded.endswith(" ")
        self._before = fold(before).strip(" ") if before else ""
        self._after = fold(after).strip(" ") if after else ""

    def matches(self, block: Node, wording: Wording) -> Iterator[Match]:
        """In order. They may overlap, as "aa" does twice in "aaa"."""
        text = lower_cased(wording.folded) if self._any_case else wording.folded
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
