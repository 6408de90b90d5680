"""The cross-references in a block that a change of labels would leave wrong."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import NamedTuple

from chambers_docedit.engine.model.enclosures import enclosures
from chambers_docedit.engine.planner.renumbering.citations import Citation, citations_in
from chambers_word.document.labels import citation
from chambers_word.document.spans import within
from chambers_word.tree import Node, Span, accepted_text, pending

_REF = re.compile(r"\bREF\s+(?:&quot;|\")?([^\s\"&<]+)")
_TAGS = re.compile(r"<[^>]*?(?:w:instr=\"([^\"]*)\"[^>]*)?>")
_SHOWS_NUMBER = re.compile(r"\\[rnw]\b")
_LAST_BRACKET = re.compile(r"\([^()]*\)$")


class Shift(NamedTuple):
    old: str
    new: str | None


class Stale(NamedTuple):
    text: str
    shift: Shift
    field: bool


class References:
    """`shifts` has every clause that had a label, in order, and `bookmarks` is by name in lower case."""

    def __init__(self, shifts: Mapping[Node, Shift], bookmarks: Mapping[str, Node], revision_id: str) -> None:
        self._in_order = list(shifts.values())
        self._places: dict[str, list[int]] = defaultdict(list)
        for at, each in enumerate(self._in_order):
            self._places[citation(each.old)].append(at)
        self._bookmarks = {name: shifts[block] for name, block in bookmarks.items() if block in shifts}
        self._revision_id = revision_id

    def stale_in(self, block: Node, own_label: str) -> Iterator[Stale]:
        spans, passed_over = block.spans, []
        for each in enclosures(spans) if self._bookmarks else ():
            code = _TAGS.sub(lambda tag: tag[1] or "", each.xml)
            if (named := _REF.search(code)) and (shift := self._bookmarks.get(named[1].lower())):
                shown = accepted_text(span for _, span in within(spans, each.start, each.end))
                if _SHOWS_NUMBER.search(code) or shift.new is None:
                    offset = len(accepted_text(span for _, span in within(spans, 0, each.start)))
                    passed_over.append((offset, offset + len(shown)))
                    if shift.old != shift.new and not _still_reads(shown, shift.new):
                        yield Stale(shown, shift, True)
        text = accepted_text(spans)
        if found := list(citations_in(text)):
            passed_over += self._just_written(spans)
        for cited in found:
            for shift in dict.fromkeys(self._cited(cited, own_label, passed_over)):
                if shift.old != shift.new:
                    yield Stale(text[cited.start : cited.end], shift, False)

    def _just_written(self, spans: tuple[Span, ...]) -> list[tuple[int, int]]:
        """What this batch types is written for the new labels."""
        ends = accumulate(len(accepted_text([span])) for span in spans)
        return [
            (end - len(span.words), end)
            for span, end in zip(spans, ends, strict=True)
            if (new := pending(span, "insert")) and new.revision_id == self._revision_id and not new.moved
        ]

    def _cited(self, cited: Citation, own_label: str, passed_over: list[tuple[int, int]]) -> Iterator[Shift]:
        previous: list[int] = []
        for label, start, end, closes_range in cited.labels:
            if any(first < end and start < last for first, last in passed_over):
                previous = []
                continue
            places, rest = self._resolved(cited, label, own_label)
            if closes_range and len(previous) == len(places) == 1:
                between = self._in_order[previous[0] + 1 : places[0]]
                yield from (
                    each for each in between if _depth(each.old) == _depth(self._in_order[places[0]].old)
                )
            for old, new in (self._in_order[at] for at in places):
                yield Shift(old + rest, new and new + rest)
            previous = places

    def _resolved(self, cited: Citation, label: str, own_label: str) -> tuple[list[int], str]:
        """The clauses with this label, and any end of it that names an item typed in their text."""
        if label.startswith("("):
            # "Paragraph (a)" is the nearest one.
            around = own_label
            while not (places := self._places.get(citation(around + label))) and _LAST_BRACKET.search(around):
                around = _LAST_BRACKET.sub("", around)
            return places or [], ""
        known = label
        while True:
            keys = [cited.word + known, *([] if cited.is_named else [known])]
            places = next(filter(None, (self._places.get(citation(key)) for key in keys)), [])
            if places or not _LAST_BRACKET.search(known):
                return places, label.removeprefix(known)
            known = _LAST_BRACKET.sub("", known)


def _still_reads(shown: str, label: str | None) -> bool:
    """A field may show only the last level, as "(a)"."""
    shown, label = citation(shown), citation(label or "")
    return bool(label) and (shown == label or (shown.startswith("(") and label.endswith(shown)))


def _depth(label: str) -> int:
    return label.count(".") + label.count("(")
