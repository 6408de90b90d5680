"""Text as matching sees it: blind to the kind of space, quote or dash, and to how accents are stored."""

import re
from bisect import bisect_right
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property, lru_cache
from sys import maxsize
from typing import NamedTuple
from unicodedata import category, normalize

from rapidfuzz.distance import LCSseq

from chambers_word.document.text import SPACES, collapse_spaces
from chambers_word.tree import OBJECT_CHAR, Node, Span, find_suggestion

VARIATION_SELECTORS = "\ufe0e\ufe0f"
INVISIBLE = (
    OBJECT_CHAR
    + VARIATION_SELECTORS
    + "\u00ad\u034f\u061c\u200b\u200c\u200d\u200e\u200f"
    + "\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069"
)
PLAIN = {
    **dict.fromkeys("‘’‚‛′ʼ", "'"),
    **dict.fromkeys("“”„‟″", '"'),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212\ufe63\uff0d", "-"),
    **dict.fromkeys(INVISIBLE, ""),
}

_FANCY = re.compile(f"[{''.join(PLAIN)}]")
_MAY_CHANGE_WIDTH = re.compile(f"[{SPACES}{INVISIBLE}]{{2,}}|[^\x00-\x7f]")


def fold(text: str) -> str:
    if not text.isascii():
        text = normalize("NFD", _FANCY.sub(lambda found: PLAIN[found[0]], text))
    return collapse_spaces(text)


def lower_case(folded: str) -> str:
    """With every character in its place."""
    lower = folded.lower()
    return lower if len(lower) == len(folded) else folded


fold_word = lru_cache(maxsize=16_384)(fold)


def raw_text(spans: Iterable[Span]) -> str:
    """One character for each position. Deleted text is blanked out with the character for an atom."""
    return "".join(
        [
            OBJECT_CHAR * len(span.text)
            if span.suggestions and find_suggestion(span, "delete")
            else span.text
            for span in spans
        ]
    )


class _Bend(NamedTuple):
    """A stretch whose folded form has another length."""

    folded_start: int
    folded_end: int
    start: int
    end: int


class FoldedText:
    """A block's text, folded, with the way back to positions in the block."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self.raw = raw_text(spans)

    @cached_property
    def folded(self) -> str:
        return fold(self.raw)

    def visible(self, start: int, end: int) -> str:
        return self.raw[max(start, 0) : end].replace(OBJECT_CHAR, "")

    def unfolded(self, start: int, end: int) -> tuple[int, int]:
        """The positions of a stretch of `folded`, from its first visible character to its last."""
        if self.raw == self.folded:
            return start, end
        first, last = self._source(start)[0], self._source(end - 1)[1]
        while last < len(self.raw) and self.raw[last] in VARIATION_SELECTORS:
            last += 1
        return first, last

    def _source(self, folded: int) -> tuple[int, int]:
        bend = self._bends[bisect_right(self._bends, folded, key=lambda each: each.folded_start) - 1]
        if folded >= bend.folded_end:
            at = bend.end + folded - bend.folded_end
            return at, at + 1
        source = self.raw[bend.start : bend.end]
        return bend.end - len(source.lstrip(INVISIBLE)), bend.start + len(source.rstrip(INVISIBLE))

    @cached_property
    def _bends(self) -> list[_Bend]:
        bends = [_Bend(0, 0, 0, 0)]
        for found in _MAY_CHANGE_WIDTH.finditer(self.raw):
            width = len(fold_word(found[0]))
            if width != len(found[0]):
                at = bends[-1].folded_end + found.start() - bends[-1].end
                bends.append(_Bend(at, at + width, *found.span()))
        return bends


# Chinese, Japanese, Thai, Lao, Burmese and Khmer put no spaces between words, so each character stands alone.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff]"
)
# Hangul's vowels and finals, skin tones and the tags of flags.
_EXTENDING = re.compile(f"[{VARIATION_SELECTORS}\u1160-\u11ff\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")
_LONGEST_WORD = 200


class _Shapes(dict[int, str]):
    """Turns each character into one that names its class, so that `re` can see Unicode's categories."""

    def __missing__(self, code: int) -> str:
        character, kind = chr(code), category(chr(code))
        classes = {
            "m": kind[0] == "M" or _EXTENDING.match(character),
            "j": character == "\u200d",
            "z": character in INVISIBLE,
            " ": character in SPACES,
            "'": PLAIN.get(character, character) == "'",
            ".": character in ".,",
            "s": character in "sS",
            "0": kind == "Nd",
            "f": "\U0001f1e6" <= character <= "\U0001f1ff",
            "e": kind == "So" or (code >= 0x1F000 and kind == "Cn"),
            "a": (kind[0] == "L" or character == "_") and not _UNSPACED.match(character),
        }
        self[code] = next((shape for shape, fits in classes.items() if fits), "-")
        return self[code]


_SHAPES = _Shapes()
_CHARACTER = re.compile(r"ff|e(?:m|je)*|.m*")
# 12,500.00 and don't are each one word. The 's of a possessive is not part of the name before it.
_WORD = re.compile(r"[as0](?:[zj]*(?:[as0m]+|(?<=0)\.(?=0)|'(?=a|s[as])))*|ff|e(?:m|je)*|[^ zj]m*")
_PLAIN_EDGE = re.compile(r" .|. |[A-Za-z][.,;:)]")
"""The commonest pairs of characters that no word holds, which saves reading the words around them."""


def word_ranges(text: str, start: int = 0, end: int = maxsize) -> list[tuple[int, int]]:
    """Each word, number and sign between two positions."""
    shapes = text[start:end].translate(_SHAPES)
    return [(start + found.start(), start + found.end()) for found in _WORD.finditer(shapes)]


def word_around(text: str, at: int) -> tuple[int, int] | None:
    """The word or number that this position falls inside."""
    if not 0 < at < len(text) or _PLAIN_EDGE.match(text, at - 1):
        return None
    return _around(_WORD, text, at)


def expand_to_words(text: str, start: int, end: int) -> tuple[int, int]:
    """This stretch, widened to take in any word or number that it cuts."""
    first, last = word_around(text, start), word_around(text, end)
    return first[0] if first else start, last[1] if last else end


def splits_character(text: str, at: int) -> bool:
    """Whether this position parts a letter from its accent, or falls inside an emoji."""
    return not text[at : at + 1].isascii() and _around(_CHARACTER, text, at) is not None


def _around(unit: re.Pattern[str], text: str, at: int) -> tuple[int, int] | None:
    earliest = max(at - _LONGEST_WORD, 0)
    start = max(text.rfind(" ", earliest, at), earliest)
    nearby = text[start:at] + text[at : at + _LONGEST_WORD].partition(" ")[0]
    for found in unit.finditer(nearby.translate(_SHAPES)):
        if start + found.end() > at:
            return (start + found.start(), start + found.end()) if start + found.start() < at else None
    return None


PLACEHOLDER = re.compile(r"\{\{[^{}]+\}\}|\{[^{}]+\}|\[(?![\s\ufffc]*[xX]?[\s\ufffc]*\])[^\[\]]+\]")


class Placeholder(NamedTuple):
    block: Node
    start: int
    end: int
    name: str
    """Its inner text."""


def placeholder_key(name: str) -> str:
    """Names that differ only in the kind of space, quote or dash are one name."""
    return fold(name).strip(" ")


def find_placeholders(block: Node) -> Iterator[Placeholder]:
    """In order, each before any that it holds, as in `[or at {address}]`."""
    raw = raw_text(block.spans)
    found = PLACEHOLDER.search(raw)
    while found:
        depth = 2 if found[0].startswith("{{") else 1
        if name := " ".join(found[0][depth:-depth].replace(OBJECT_CHAR, "").split()):
            yield Placeholder(block, *found.span(), name)
        found = PLACEHOLDER.search(raw, found.start() + depth)


IndexPair = tuple[int, int]


def common_subsequence(old: Iterable[Hashable], new: Iterable[Hashable]) -> list[IndexPair]:
    """The longest sequence that both have, as an index into each."""
    numbers: dict[Hashable, int] = {}
    olds = [numbers.setdefault(each, len(numbers)) for each in old]
    news = [numbers.setdefault(each, len(numbers)) for each in new]
    if set(olds).isdisjoint(news):
        return []
    blocks = LCSseq.editops(olds, news).as_matching_blocks()
    return [(block.a + turn, block.b + turn) for block in blocks for turn in range(block.size)]
