"""A word-level diff of a text and its replacement."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import normalize

from rapidfuzz.distance import Postfix, Prefix

from chambers_docedit.engine.model import text
from chambers_word.document.text import SPACES
from chambers_word.tree import OBJECT_CHAR

BLANK = SPACES + "".join(each for each in text.INVISIBLE if each not in text.VARIATION_SELECTORS)
"""A variation selector is part of the emoji before it."""
_EMPTY_CHECKBOX = re.compile(rf"[\[(][{SPACES}]+[\])]")


class TextHunk(NamedTuple):
    """A range of the old text, and the text that replaces it."""

    start: int
    end: int
    text: str


def diff_words(old: str, new: str, seen: str) -> list[TextHunk]:
    """`seen` is the old text as the author quoted it or was shown it.

    A model types straight quotes and plain spaces where the document has curly and no-break ones. That counts
    as a change only if the author typed the special character on purpose, or changed nothing else.
    """
    hunks = _WordDiff(old, new, seen, exact=False).hunks()
    if hunks or normalize("NFC", new) == normalize("NFC", seen):
        return hunks
    return _WordDiff(old, new, seen, exact=True).hunks()


class _WordDiff(NamedTuple):
    old: str
    new: str
    seen: str
    exact: bool

    def hunks(self) -> list[TextHunk]:
        hunks = []
        for (old_at, new_at), (old_end, new_end) in self._gaps():
            old, new = self.old[old_at:old_end], self.new[new_at:new_end]
            if old != new and (hunk := self._trim(old_at, old, new)):
                hunks.append(hunk)
        return hunks

    def _gaps(self) -> Iterator[tuple[text.IndexPair, text.IndexPair]]:
        """The start and end of each gap between two shared words, in the old text and in the new."""
        # When a placeholder is filled, none of its words is kept, even if the new text repeats one.
        fills = len(text.PLACEHOLDER.findall(self.old)) > len(text.PLACEHOLDER.findall(self.new))
        head, tail = (0, 0) if fills else _common_prefix_and_suffix(self.old, self.new)
        old, new = (
            _tokenize(each, head, len(each) - tail, whole_placeholders=fills) for each in (self.old, self.new)
        )
        old_words, new_words = [self.old[a:b] for a, b in old], [self.new[a:b] for a, b in new]
        start = head, head
        for a, b in text.common_subsequence(map(text.fold_word, old_words), map(text.fold_word, new_words)):
            if self._equivalent(old_words[a], new_words[b]):
                yield start, (old[a][0], new[b][0])
                start = old[a][1], new[b][1]
        yield start, (len(self.old) - tail, len(self.new) - tail)

    def _trim(self, at: int, old: str, new: str) -> TextHunk | None:
        """The hunk for one gap, without the spaces that both versions have at either end."""
        # An empty check box is padded to the width of a tick, so the tick must replace the padding.
        if (
            new.strip(BLANK)
            and len(old) > 1
            and _EMPTY_CHECKBOX.fullmatch(self.old, max(at - 1, 0), at + len(old) + 1)
        ):
            return TextHunk(at, at + len(old), new)
        old_rest, new_rest = old.lstrip(BLANK), new.lstrip(BLANK)
        if self._equivalent(old.removesuffix(old_rest), new.removesuffix(new_rest)):
            at, old, new = at + len(old) - len(old_rest), old_rest, new_rest
        old_rest, new_rest = old.rstrip(BLANK), new.rstrip(BLANK)
        if self._equivalent(old.removeprefix(old_rest), new.removeprefix(new_rest)):
            old, new = old_rest, new_rest
        at += len(old) - len(old.lstrip(OBJECT_CHAR))
        old = old.strip(OBJECT_CHAR)
        return TextHunk(at, at + len(old), new) if old or new else None

    def _equivalent(self, old: str, new: str) -> bool:
        if old == new or normalize("NFC", old.replace(OBJECT_CHAR, "")) == normalize("NFC", new):
            return True
        if self.exact or text.fold(old) != text.fold(new):
            return False
        plain = not new.strip(" ") or normalize("NFD", new) == text.fold(new)
        return plain or new in self.seen


def _common_prefix_and_suffix(old: str, new: str) -> tuple[int, int]:
    """The lengths of the runs of whole words that both texts start and end with, which need no diffing."""
    head = Prefix.similarity(old, new)
    tail = Postfix.similarity(old[head:], new[head:])
    prefix, suffix = old[:head].rpartition(" ")[0], old[len(old) - tail :].partition(" ")[2]
    return len(prefix.rstrip(BLANK)), len(suffix.lstrip(BLANK))


def _tokenize(source: str, at: int, end: int, *, whole_placeholders: bool) -> list[tuple[int, int]]:
    tokens: list[tuple[int, int]] = []
    for placeholder in text.PLACEHOLDER.finditer(source, at, end) if whole_placeholders else ():
        tokens += [*text.word_ranges(source, at, placeholder.start()), placeholder.span()]
        at = placeholder.end()
    return tokens + text.word_ranges(source, at, end)
