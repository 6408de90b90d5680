"""Prepares text for matching and diffing: folds it, and finds its words and placeholders.

Folding removes differences that a reader does not notice: the kind of space, quote or dash, invisible
characters, and how accents are stored.
"""

import re
from bisect import bisect_right
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property, lru_cache
from sys import maxsize
from typing import NamedTuple
from unicodedata import category, normalize

from rapidfuzz.distance import LCSseq

from chambers_word.document.text import SPACES, collapse_spaces, spans_between
from chambers_word.tree import OBJECT_CHAR, Node, Span, find_suggestion

VARIATION_SELECTORS = "\ufe0e\ufe0f"
INVISIBLE = (
    OBJECT_CHAR
    + VARIATION_SELECTORS
    + "\u00ad\u034f\u061c\u200b\u200c\u200d\u200e\u200f"
    + "\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069"
)
_FOLDS = {
    **dict.fromkeys("‘’‚‛′ʼ", "'"),
    **dict.fromkeys("“”„‟″", '"'),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212\ufe63\uff0d", "-"),
    **dict.fromkeys(INVISIBLE, ""),
}
_FOLDABLE = re.compile(f"[{''.join(_FOLDS)}]")
_MAY_CHANGE_LENGTH = re.compile(f"[{SPACES}{INVISIBLE}]{{2,}}|[^\x00-\x7f]")


def fold(text: str) -> str:
    if not text.isascii():
        text = normalize("NFD", _FOLDABLE.sub(lambda found: _FOLDS[found[0]], text))
    return collapse_spaces(text)


fold_word = lru_cache(maxsize=16_384)(fold)


def lower_case(folded: str) -> str:
    """Converts to lower case, unless that would shift the positions of characters."""
    lower = folded.lower()
    return lower if len(lower) == len(folded) else folded


def raw_text(spans: Iterable[Span]) -> str:
    """The text with one character for each position. Deleted text is replaced by the atom character."""
    return "".join(
        [
            OBJECT_CHAR * len(span.text)
            if span.suggestions and find_suggestion(span, "delete")
            else span.text
            for span in spans
        ]
    )


def slice_spans(spans: Iterable[Span], start: int, end: int = maxsize) -> tuple[Span, ...]:
    return tuple(span for _, span in spans_between(spans, start, end))


class _ResizedRange(NamedTuple):
    """A range whose length changes when it is folded."""

    folded_start: int
    folded_end: int
    start: int
    end: int


class FoldedText:
    """A block's raw and folded text, with a mapping from folded positions back to the block's."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self.raw = raw_text(spans)

    @cached_property
    def folded(self) -> str:
        return fold(self.raw)

    def visible(self, start: int, end: int | None = None) -> str:
        """A range of the raw text, without atoms and deleted text."""
        return self.raw[max(start, 0) : end].replace(OBJECT_CHAR, "")

    def raw_range(self, start: int, end: int) -> tuple[int, int]:
        """Maps a range of `folded` to the block, from its first visible character to its last."""
        if self.raw == self.folded:
            return start, end
        first, last = self._source_of(start)[0], self._source_of(end - 1)[1]
        while last < len(self.raw) and self.raw[last] in VARIATION_SELECTORS:
            last += 1
        return first, last

    def _source_of(self, folded: int) -> tuple[int, int]:
        resized = self._resized[bisect_right(self._resized, folded, key=lambda each: each.folded_start) - 1]
        if folded >= resized.folded_end:
            at = resized.end + folded - resized.folded_end
            return at, at + 1
        source = self.raw[resized.start : resized.end]
        return resized.end - len(source.lstrip(INVISIBLE)), resized.start + len(source.rstrip(INVISIBLE))

    @cached_property
    def _resized(self) -> list[_ResizedRange]:
        ranges = [_ResizedRange(0, 0, 0, 0)]
        for found in _MAY_CHANGE_LENGTH.finditer(self.raw):
            length = len(fold_word(found[0]))
            if length != len(found[0]):
                at = ranges[-1].folded_end + found.start() - ranges[-1].end
                ranges.append(_ResizedRange(at, at + length, *found.span()))
        return ranges


# Chinese, Japanese, Thai, Lao, Burmese and Khmer put no spaces between words, so each character stands alone.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff]"
)
# Hangul's vowels and finals, skin tones and the tags of flags.
_EXTENDING = re.compile(f"[{VARIATION_SELECTORS}\u1160-\u11ff\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")
_MAX_WORD_LENGTH = 200


class _CharacterClasses(dict[int, str]):
    """A `str.translate` table from a character to a letter for its class. `re` has no Unicode categories."""

    def __missing__(self, code: int) -> str:
        character, kind = chr(code), category(chr(code))
        classes = {
            "m": kind[0] == "M" or _EXTENDING.match(character),
            "j": character == "\u200d",
            "z": character in INVISIBLE,
            " ": character in SPACES,
            "'": _FOLDS.get(character, character) == "'",
            ".": character in ".,",
            "s": character in "sS",
            "0": kind == "Nd",
            "f": "\U0001f1e6" <= character <= "\U0001f1ff",
            "e": kind == "So" or (code >= 0x1F000 and kind == "Cn"),
            "a": (kind[0] == "L" or character == "_") and not _UNSPACED.match(character),
        }
        self[code] = next((letter for letter, matches in classes.items() if matches), "-")
        return self[code]


_CLASSES = _CharacterClasses()
_CHARACTER = re.compile(r"ff|e(?:m|je)*|.m*")
# 12,500.00 and don't are each one word. The 's of a possessive is not part of the name before it.
_WORD = re.compile(r"[as0](?:[zj]*(?:[as0m]+|(?<=0)\.(?=0)|'(?=a|s[as])))*|ff|e(?:m|je)*|[^ zj]m*")


def word_ranges(text: str, start: int = 0, end: int = maxsize) -> list[tuple[int, int]]:
    """The range of each word, number and punctuation mark between two positions."""
    classes = text[start:end].translate(_CLASSES)
    return [(start + found.start(), start + found.end()) for found in _WORD.finditer(classes)]


def word_around(text: str, at: int) -> tuple[int, int] | None:
    """The range of the word or number that this position falls inside."""
    return _unit_around(_WORD, text, at) if 0 < at < len(text) else None


def expand_to_words(text: str, start: int, end: int) -> tuple[int, int]:
    """Widens a range to include the whole of any word or number that it cuts."""
    first, last = word_around(text, start), word_around(text, end)
    return first[0] if first else start, last[1] if last else end


def splits_character(text: str, at: int) -> bool:
    """Whether this position separates a letter from its accent, or falls inside an emoji."""
    return not text[at : at + 1].isascii() and _unit_around(_CHARACTER, text, at) is not None


def _unit_around(unit: re.Pattern[str], text: str, at: int) -> tuple[int, int] | None:
    earliest = max(at - _MAX_WORD_LENGTH, 0)
    start = max(text.rfind(" ", earliest, at), earliest)
    nearby = text[start:at] + text[at : at + _MAX_WORD_LENGTH].partition(" ")[0]
    for found in unit.finditer(nearby.translate(_CLASSES)):
        if start + found.end() > at:
            return (start + found.start(), start + found.end()) if start + found.start() < at else None
    return None


PLACEHOLDER = re.compile(r"\{\{[^{}]+\}\}|\{[^{}]+\}|\[(?![\s\ufffc]*[xX]?[\s\ufffc]*\])[^\[\]]+\]")
"""`{name}`, `{{name}}` or `[Name]`, but not the check boxes `[ ]` and `[ x ]`."""


class Placeholder(NamedTuple):
    block: Node
    start: int
    end: int
    name: str
    """The text between the brackets."""


def placeholder_key(name: str) -> str:
    """Names that differ only in the kind of space, quote or dash have the same key."""
    return fold(name).strip(" ")


def find_placeholders(block: Node) -> Iterator[Placeholder]:
    """Yields them in order. One that contains another, as in `[or at {address}]`, comes first."""
    raw = raw_text(block.spans)
    found = PLACEHOLDER.search(raw)
    while found:
        depth = 2 if found[0].startswith("{{") else 1
        if name := " ".join(found[0][depth:-depth].replace(OBJECT_CHAR, "").split()):
            yield Placeholder(block, *found.span(), name)
        found = PLACEHOLDER.search(raw, found.start() + depth)


IndexPair = tuple[int, int]


def common_subsequence(old: Iterable[Hashable], new: Iterable[Hashable]) -> list[IndexPair]:
    """The longest common subsequence of words, paragraphs or rows, as pairs of indexes."""
    codes: dict[Hashable, int] = {}
    old_codes = [codes.setdefault(each, len(codes)) for each in old]
    new_codes = [codes.setdefault(each, len(codes)) for each in new]
    if set(old_codes).isdisjoint(new_codes):
        return []
    blocks = LCSseq.editops(old_codes, new_codes).as_matching_blocks()
    return [(block.a + offset, block.b + offset) for block in blocks for offset in range(block.size)]
