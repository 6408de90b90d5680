"""What every reader gives: numbered pages, in passages short enough to send to a model."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

PASSAGE_CHARACTERS = 6000
DAMAGED = "This file is damaged or incomplete: upload a fresh copy."

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


class Passage(NamedTuple):
    page: int
    part: int
    """From 0. Only a PDF's own page can have more than one."""
    pictured: bool
    """The page says more than its text does, so it goes to the model as an image."""
    text: str


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text.replace("\r\n", "\n").replace("\r", "\n"))


def cut(texts: Iterable[str]) -> Iterator[str]:
    """The texts run together, and cut at a line's end where there is one, or else at a space."""
    rest = ""
    for text in texts:
        rest, at = rest + printable(text), 0
        while len(rest) - at > PASSAGE_CHARACTERS:
            window = (at + PASSAGE_CHARACTERS // 2, at + PASSAGE_CHARACTERS)
            end = rest.rfind("\n", *window) + 1 or rest.rfind(" ", *window) + 1 or window[1]
            yield rest[at:end]
            at = end
        rest = rest[at:]
    if rest.strip():
        yield rest


def paged(texts: Iterable[str]) -> Iterator[Passage]:
    """For a format that has no pages of its own."""
    return (Passage(page, 0, False, text) for page, text in enumerate(cut(texts), 1))
