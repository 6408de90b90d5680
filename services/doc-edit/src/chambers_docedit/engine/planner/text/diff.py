"""The words that differ between a text and its replacement."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import normalize

from rapidfuzz.distance import Postfix, Prefix

from chambers_docedit.engine.model.text import (
    INVISIBLE,
    PLACEHOLDER,
    VARIATION_SELECTORS,
    common_subsequence,
    fold,
    fold_word,
    word_ranges,
)
from chambers_word.document.text import SPACES
from chambers_word.tree import OBJECT_CHAR

BLANK = SPACES + "".join(each for each in INVISIBLE if each not in VARIATION_SELECTORS)
"""A variation selector is part of the emoji before it."""
_EMPTY_BOX = re.compile(rf"[\[(][{SPACES}]+[\])]")

_Places = tuple[int, int]
"""A position in the old text, and one in the new."""


class TextHunk(NamedTuple):
    start: int
    end: int
    text: str


def diff_words(old: str, new: str, seen: str) -> list[TextHunk]:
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

    def hunks(self) -> list[TextHunk]:
        hunks = []
        for (old_at, new_at), (old_end, new_end) in self._gaps():
            old, new = self.old[old_at:old_end], self.new[new_at:new_end]
            if old != new and (hunk := self._between(old_at, old, new)):
                hunks.append(hunk)
        return hunks

    def _gaps(self) -> Iterator[tuple[_Places, _Places]]:
        """Where each stretch between two shared words starts and ends."""
        # When a blank is filled, none of its words survives, even if the answer repeats one.
        whole = len(PLACEHOLDER.findall(self.old)) > len(PLACEHOLDER.findall(self.new))
        head, tail = (0, 0) if whole else _same_at_each_end(self.old, self.new)
        old, new = (
            _units(each, head, len(each) - tail, whole_placeholders=whole) for each in (self.old, self.new)
        )
        old_words, new_words = [self.old[a:b] for a, b in old], [self.new[a:b] for a, b in new]
        start = head, head
        for a, b in common_subsequence(map(fold_word, old_words), map(fold_word, new_words)):
            if self._alike(old_words[a], new_words[b]):
                yield start, (old[a][0], new[b][0])
                start = old[a][1], new[b][1]
        yield start, (len(self.old) - tail, len(self.new) - tail)

    def _between(self, at: int, old: str, new: str) -> TextHunk | None:
        """What parts two shared words, less the spaces that both versions have at either end."""
        # An empty box is padded to the width of its tick, so that padding must go when the tick comes.
        if (
            new.strip(BLANK)
            and len(old) > 1
            and _EMPTY_BOX.fullmatch(self.old, max(at - 1, 0), at + len(old) + 1)
        ):
            return TextHunk(at, at + len(old), new)
        old_rest, new_rest = old.lstrip(BLANK), new.lstrip(BLANK)
        if self._alike(old.removesuffix(old_rest), new.removesuffix(new_rest)):
            at, old, new = at + len(old) - len(old_rest), old_rest, new_rest
        old_rest, new_rest = old.rstrip(BLANK), new.rstrip(BLANK)
        if self._alike(old.removeprefix(old_rest), new.removeprefix(new_rest)):
            old, new = old_rest, new_rest
        at += len(old) - len(old.lstrip(OBJECT_CHAR))
        old = old.strip(OBJECT_CHAR)
        return TextHunk(at, at + len(old), new) if old or new else None

    def _alike(self, old: str, new: str) -> bool:
        if old == new or normalize("NFC", old.replace(OBJECT_CHAR, "")) == normalize("NFC", new):
            return True
        if self.exact or fold(old) != fold(new):
            return False
        plain = not new.strip(" ") or normalize("NFD", new) == fold(new)
        return plain or new in self.seen


def _same_at_each_end(old: str, new: str) -> tuple[int, int]:
    """How many characters of whole words both open with, and close with. Those need no comparing."""
    head = Prefix.similarity(old, new)
    tail = Postfix.similarity(old[head:], new[head:])
    opening, closing = old[:head].rpartition(" ")[0], old[len(old) - tail :].partition(" ")[2]
    return len(opening.rstrip(BLANK)), len(closing.lstrip(BLANK))


def _units(text: str, at: int, end: int, *, whole_placeholders: bool) -> list[tuple[int, int]]:
    units: list[tuple[int, int]] = []
    for blank in PLACEHOLDER.finditer(text, at, end) if whole_placeholders else ():
        units += [*word_ranges(text, at, blank.start()), blank.span()]
        at = blank.end()
    return units + word_ranges(text, at, end)
