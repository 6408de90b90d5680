"""Text as matching sees it: blind to the kind of space, quote or dash, and to how accents are stored."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple
from unicodedata import normalize

from chambers_word.document.text import SPACES, single_spaced
from chambers_word.tree import OBJECT, Span, pending

VARIATION_SELECTORS = "\ufe0e\ufe0f"
INVISIBLE = (
    OBJECT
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
    return single_spaced(text)


def lower_cased(folded: str) -> str:
    """With every character in its place."""
    lower = folded.lower()
    return lower if len(lower) == len(folded) else folded


fold_word = lru_cache(maxsize=16_384)(fold)


def raw_text(spans: Iterable[Span]) -> str:
    """One character for each position. Deleted text is blanked out with the character for an atom."""
    return "".join(
        [
            OBJECT * len(span.text) if span.suggestions and pending(span, "delete") else span.text
            for span in spans
        ]
    )


class _Bend(NamedTuple):
    """A stretch whose folded form has another length."""

    folded_start: int
    folded_end: int
    start: int
    end: int


class Wording:
    """A block's text, folded, with the way back to positions in the block."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self.raw = raw_text(spans)

    @cached_property
    def folded(self) -> str:
        return fold(self.raw)

    def shown(self, start: int, end: int) -> str:
        return self.raw[max(start, 0) : end].replace(OBJECT, "")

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
