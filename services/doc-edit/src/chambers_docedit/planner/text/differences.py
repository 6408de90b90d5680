"""The words that differ between a text and its replacement."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import normalize

from rapidfuzz.distance import LCSseq

from chambers_docedit.model.folding import INVISIBLE, VARIATION_SELECTORS, fold, fold_word
from chambers_docedit.model.placeholders import PLACEHOLDER
from chambers_docedit.model.text import SPACES
from chambers_docedit.model.words import words
from chambers_word.tree import OBJECT

BLANK = SPACES + "".join(each for each in INVISIBLE if each not in VARIATION_SELECTORS)
"""A variation selector is part of the emoji before it."""
_EMPTY_BOX = re.compile(rf"[\[(][{SPACES}]+[\])]")


class Hunk(NamedTuple):
    start: int
    end: int
    text: str


def differences(old: str, new: str, seen: str) -> list[Hunk]:
    """`seen` is the old text as the writer gave it or was shown it.

    A model types straight quotes and plain spaces where the document has curly and no-break ones, and that is
    no change. It is one where the writer went out of the way to type it, or changed nothing else.
    """
    hunks = _Comparison(old, new, seen, exact=False).hunks()
    if hunks or normalize("NFC", new) == normalize("NFC", seen):
        return hunks
    return _Comparison(old, new, seen, exact=True).hunks()


class _Comparison(NamedTuple):
    old: str
    new: str
    seen: str
    exact: bool

    def hunks(self) -> list[Hunk]:
        hunks = []
        old_at = new_at = 0
        for (old_start, old_end), (new_start, new_end) in self._shared_words():
            old, new = self.old[old_at:old_start], self.new[new_at:new_start]
            if old != new and (hunk := self._between(old_at, old, new)):
                hunks.append(hunk)
            old_at, new_at = old_end, new_end
        return hunks

    def _shared_words(self) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
        # When a blank is filled, none of its words survives, even if the answer repeats one.
        whole = len(PLACEHOLDER.findall(self.old)) > len(PLACEHOLDER.findall(self.new))
        old, new = _units(self.old, whole_placeholders=whole), _units(self.new, whole_placeholders=whole)
        old_words, new_words = [self.old[a:b] for a, b in old], [self.new[a:b] for a, b in new]
        numbers: dict[str, int] = {}
        keys = (
            [numbers.setdefault(fold_word(w), len(numbers)) for w in each] for each in (old_words, new_words)
        )
        for block in LCSseq.editops(*keys).as_matching_blocks():
            for a, b in zip(
                range(block.a, block.a + block.size), range(block.b, block.b + block.size), strict=True
            ):
                if self._alike(old_words[a], new_words[b]):
                    yield old[a], new[b]
        yield (len(self.old), 0), (len(self.new), 0)

    def _between(self, at: int, old: str, new: str) -> Hunk | None:
        """What parts two shared words, less the spaces that both versions have at either end."""
        # An empty box is padded to the width of its tick, so that padding must go when the tick comes.
        if (
            new.strip(BLANK)
            and len(old) > 1
            and _EMPTY_BOX.fullmatch(self.old, max(at - 1, 0), at + len(old) + 1)
        ):
            return Hunk(at, at + len(old), new)
        old_rest, new_rest = old.lstrip(BLANK), new.lstrip(BLANK)
        if self._alike(old.removesuffix(old_rest), new.removesuffix(new_rest)):
            at, old, new = at + len(old) - len(old_rest), old_rest, new_rest
        old_rest, new_rest = old.rstrip(BLANK), new.rstrip(BLANK)
        if self._alike(old.removeprefix(old_rest), new.removeprefix(new_rest)):
            old, new = old_rest, new_rest
        at += len(old) - len(old.lstrip(OBJECT))
        old = old.strip(OBJECT)
        return Hunk(at, at + len(old), new) if old or new else None

    def _alike(self, old: str, new: str) -> bool:
        if old == new or normalize("NFC", old.replace(OBJECT, "")) == normalize("NFC", new):
            return True
        if self.exact or fold(old) != fold(new):
            return False
        plain = not new.strip(" ") or normalize("NFD", new) == fold(new)
        return plain or new in self.seen


def _units(text: str, *, whole_placeholders: bool) -> list[tuple[int, int]]:
    units: list[tuple[int, int]] = []
    at = 0
    for start, end in [
        *(each.span() for each in PLACEHOLDER.finditer(text) if whole_placeholders),
        (len(text), 0),
    ]:
        units += [(at + first, at + last) for first, last in words(text[at:start])]
        units += [(start, end)] if end else []
        at = end
    return units
