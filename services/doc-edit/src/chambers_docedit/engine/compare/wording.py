"""The words that differ between two versions of a paragraph, character for character."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple
from zlib import crc32

from chambers_docedit.engine.compare.alignment import gaps
from chambers_docedit.engine.model.atoms import find_containers
from chambers_docedit.engine.model.text import IndexPair, common_subsequence, word_ranges
from chambers_word.document.spans import positions, spans_between
from chambers_word.formatting.symbols import symbol_text
from chambers_word.tree import Span

_PICTURE = re.compile("drawing|pict|object|AlternateContent")
_TAG = re.compile("<[^>]*>")
_PRIVATE_USE = 0xF0000
_SHORTEST_ISLAND = 8
"""Between two longer changes, fewer unchanged characters than this are a coincidence."""


class Hunk(NamedTuple):
    old: range
    new: range


def line_of(spans: Sequence[Span]) -> str:
    """The text, with a sign for each thing that shows and is not text."""
    return "".join([_sign(span) if span.atom else span.text for span in spans])


def has_words(line: str) -> bool:
    return any(not each.isspace() and ord(each) < _PRIVATE_USE for each in line)


def hunks(old_line: str, new_line: str) -> list[Hunk]:
    if old_line == new_line:
        return []
    old_words, new_words = word_ranges(old_line), word_ranges(new_line)
    pairs = common_subsequence([old_line[a:b] for a, b in old_words], [new_line[a:b] for a, b in new_words])
    found: list[Hunk] = []
    for olds, news in gaps(pairs, len(old_words), len(new_words)):
        hunk = _trimmed(
            old_line, new_line, _between(old_words, olds, old_line), _between(new_words, news, new_line)
        )
        if hunk.old or hunk.new:
            while found and _is_island(found[-1], hunk):
                first = found.pop()
                hunk = Hunk(range(first.old.start, hunk.old.stop), range(first.new.start, hunk.new.stop))
            found.append(hunk)
    return found


def _sign(span: Span) -> str:
    if span.atom is None or not span.is_textless_object:
        return span.plain_text
    _, xml, attached = span.atom
    what = (
        "".join(each.partition("-")[0] for each in attached)
        or symbol_text(span)
        or ("oMath" in xml[:24] and "=" + _TAG.sub("", xml))
        or (_PICTURE.search(xml[:24]) and "picture")
        or (span.is_note_number and "number")
    )
    return chr(_PRIVATE_USE + crc32(what.encode()) % 0xFFFD) if what else ""


def _between(bounds: list[IndexPair], gap: range, line: str) -> range:
    """From the end of the shared word before these to the start of the one after."""
    return range(
        bounds[gap.start - 1][1] if gap.start else 0,
        bounds[gap.stop][0] if gap.stop < len(bounds) else len(line),
    )


def _trimmed(old_line: str, new_line: str, old: range, new: range) -> Hunk:
    """Less the spaces that both have at either end."""
    texts = [old_line[old.start : old.stop], new_line[new.start : new.stop]]
    if texts[0] == texts[1]:
        return Hunk(old[:0], new[:0])
    head = _shared_spaces(texts)
    tail = _shared_spaces([each[head:][::-1] for each in texts])
    return Hunk(range(old.start + head, old.stop - tail), range(new.start + head, new.stop - tail))


def _shared_spaces(texts: list[str]) -> int:
    return len(
        list(takewhile(lambda both: both[0] == both[1] and both[0].isspace(), zip(*texts, strict=False)))
    )


def _is_island(left: Hunk, right: Hunk) -> bool:
    between = right.old.start - left.old.stop
    return between < _SHORTEST_ISLAND and all(between < max(map(len, each)) for each in (left, right))


class Positions:
    """The way from a paragraph's line back to its spans."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self._spans = spans
        self._places = positions(spans, lambda span: line_of([span]))
        self._enclosures = find_containers(spans)

    def of(self, stretch: range) -> range:
        """A field or a control goes or comes with the whole of its text, and new text stays out of one."""
        if not stretch:
            at = self._places[stretch.start - 1] + 1 if stretch.start else 0
            for each in self._enclosures:
                at = each.end if each.start < at < each.end and self._is_blank(at, each.end) else at
            return range(at, at)
        start, end = self._places[stretch.start], self._places[stretch.stop - 1] + 1
        for each in self._enclosures:
            overlaps = each.start < end and start < each.end
            if overlaps and self._is_blank(each.start, start) and self._is_blank(end, each.end):
                start, end = min(start, each.start), max(end, each.end)
        return range(start, end)

    def _is_blank(self, start: int, end: int) -> bool:
        return not line_of([span for _, span in spans_between(self._spans, start, end)])
