"""Finds what differs between two versions of a paragraph: its words, and how the unchanged words appear."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from typing import NamedTuple
from zlib import crc32

from chambers_docedit.engine.compare.alignment import find_gaps
from chambers_docedit.engine.compare.appearance import HIDDEN, Appearance, AppearanceResolver, describe_change
from chambers_docedit.engine.model.atoms import find_containers
from chambers_docedit.engine.model.text import IndexPair, common_subsequence, word_ranges
from chambers_word.document.text import positions, spans_between
from chambers_word.formatting.symbols import symbol_text
from chambers_word.tree import Attrs, Node, Span

_PICTURE = re.compile("drawing|pict|object|AlternateContent")
_TAG = re.compile("<[^>]*>")
_PRIVATE_USE = 0xF0000
_MIN_UNCHANGED = 8
"""Between two longer changes, fewer unchanged characters than this are a coincidence."""


class WordDiff(NamedTuple):
    old: range
    new: range


def comparable_text(spans: Sequence[Span]) -> str:
    """Returns the text, with a private-use character for each visible object, such as a picture."""
    return "".join([_atom_code(span) if span.atom else span.text for span in spans])


def diff_words(old_text: str, new_text: str) -> list[WordDiff]:
    if old_text == new_text:
        return []
    old_words, new_words = word_ranges(old_text), word_ranges(new_text)
    pairs = common_subsequence([old_text[a:b] for a, b in old_words], [new_text[a:b] for a, b in new_words])
    found: list[WordDiff] = []
    for olds, news in find_gaps(pairs, len(old_words), len(new_words)):
        old, new = _gap_range(old_words, olds, old_text), _gap_range(new_words, news, new_text)
        diff = _trim_spaces(old_text, new_text, old, new)
        if diff.old or diff.new:
            while found and _should_merge(found[-1], diff):
                first = found.pop()
                diff = WordDiff(range(first.old.start, diff.old.stop), range(first.new.start, diff.new.stop))
            found.append(diff)
    return found


def _atom_code(span: Span) -> str:
    if span.atom is None or not span.is_textless_object:
        return span.plain_text
    _, xml, attached = span.atom
    kind = (
        "".join(each.partition("-")[0] for each in attached)
        or symbol_text(span)
        or ("oMath" in xml[:24] and "=" + _TAG.sub("", xml))
        or (_PICTURE.search(xml[:24]) and "picture")
        or (span.is_note_number and "number")
    )
    return chr(_PRIVATE_USE + crc32(kind.encode()) % 0xFFFD) if kind else ""


def _gap_range(bounds: list[IndexPair], gap: range, text: str) -> range:
    """Returns the range from the shared word before the gap to the shared word after it."""
    start = bounds[gap.start - 1][1] if gap.start else 0
    return range(start, bounds[gap.stop][0] if gap.stop < len(bounds) else len(text))


def _trim_spaces(old_text: str, new_text: str, old: range, new: range) -> WordDiff:
    """Drops the spaces that both ranges have at either end."""
    texts = [old_text[old.start : old.stop], new_text[new.start : new.stop]]
    if texts[0] == texts[1]:
        return WordDiff(old[:0], new[:0])
    head = _shared_spaces(texts)
    tail = _shared_spaces([each[head:][::-1] for each in texts])
    return WordDiff(range(old.start + head, old.stop - tail), range(new.start + head, new.stop - tail))


def _shared_spaces(texts: list[str]) -> int:
    pairs = zip(*texts, strict=False)
    return len(list(takewhile(lambda both: both[0] == both[1] and both[0].isspace(), pairs)))


def _should_merge(left: WordDiff, right: WordDiff) -> bool:
    between = right.old.start - left.old.stop
    return between < _MIN_UNCHANGED and all(between < max(map(len, each)) for each in (left, right))


class OffsetMap:
    """Maps ranges of a paragraph's comparable text back to offsets in its spans."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self._spans = spans
        self._offsets = positions(spans, lambda span: comparable_text([span]))
        self._containers = find_containers(spans)

    def to_spans(self, text_range: range) -> range:
        """A range that covers all the text of a field or a control includes it. New text goes outside it."""
        if not text_range:
            at = self._offsets[text_range.start - 1] + 1 if text_range.start else 0
            for each in self._containers:
                at = each.end if each.start < at < each.end and self._is_blank(at, each.end) else at
            return range(at, at)
        start, end = self._offsets[text_range.start], self._offsets[text_range.stop - 1] + 1
        for each in self._containers:
            overlaps = each.start < end and start < each.end
            if overlaps and self._is_blank(each.start, start) and self._is_blank(end, each.end):
                start, end = min(start, each.start), max(end, each.end)
        return range(start, end)

    def _is_blank(self, start: int, end: int) -> bool:
        return not comparable_text([span for _, span in spans_between(self._spans, start, end)])


class ParagraphText(NamedTuple):
    spans: Sequence[Span]
    text: str
    appearances: list[Appearance]
    """One for each character of `text`."""


class ParagraphChange(NamedTuple):
    old: range
    new: range
    description: str
    settings: Attrs | None = None
    """For a format change, the settings that differ. Any other change replaces the text."""


def read_paragraph(block: Node, appearances: AppearanceResolver) -> ParagraphText:
    per_character: list[Appearance] = []
    for span, appearance in appearances.of_spans(block):
        per_character += [appearance] * len(comparable_text([span]))
    return ParagraphText(block.spans, comparable_text(block.spans), per_character)


def diff_paragraphs(old: ParagraphText, new: ParagraphText) -> list[ParagraphChange]:
    """Returns the changes in order, with their offsets in the two blocks."""
    if (old.text, old.appearances) == (new.text, new.appearances):
        return []
    found: list[ParagraphChange] = []
    old_at = new_at = 0
    for removed, added in [*diff_words(old.text, new.text), WordDiff(range(len(old.text), 0), range(0))]:
        found += _appearance_changes(old, new, range(old_at, removed.start), new_at - old_at)
        if removed or added:
            found.append(ParagraphChange(removed, added, describe_concealment(new, added)))
        old_at, new_at = removed.stop, added.stop
    old_offsets, new_offsets = OffsetMap(old.spans), OffsetMap(new.spans)
    return [
        each._replace(old=old_offsets.to_spans(each.old), new=new_offsets.to_spans(each.new))
        for each in found
    ]


def describe_concealment(version: ParagraphText, text_range: range) -> str:
    """Says if new text is invisible, because a reader of the redline would miss it too."""
    found = (version.appearances[at].concealment for at in text_range if version.text[at].isalnum())
    return next((f"the new text is {each}" for each in found if each), "")


def _appearance_changes(
    old: ParagraphText, new: ParagraphText, kept: range, shift: int
) -> Iterator[ParagraphChange]:
    changes = groupby(kept, lambda at: describe_change(old.appearances[at], new.appearances[at + shift]))
    for (description, settings), offsets in changes:
        same = list(offsets)
        start, end = same[0], same[-1] + 1
        # The typeface or the colour of a space or a picture makes no difference to what a reader sees.
        letters = (not each.isspace() and ord(each) < _PRIVATE_USE for each in old.text[start:end])
        if description and (any(letters) or HIDDEN in description):
            yield ParagraphChange(range(start, end), range(start + shift, end + shift), description, settings)
