"""Where words, numbers and characters begin and end, as a reader sees them."""

import re
from sys import maxsize
from unicodedata import category

from chambers_docedit.engine.model.folding import INVISIBLE, PLAIN, VARIATION_SELECTORS
from chambers_word.document.text import SPACES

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


def words(text: str, start: int = 0, end: int = maxsize) -> list[tuple[int, int]]:
    """Each word, number and sign between two positions."""
    shapes = text[start:end].translate(_SHAPES)
    return [(start + found.start(), start + found.end()) for found in _WORD.finditer(shapes)]


def word_around(text: str, at: int) -> tuple[int, int] | None:
    """The word or number that this position falls inside."""
    if not 0 < at < len(text) or _PLAIN_EDGE.match(text, at - 1):
        return None
    return _around(_WORD, text, at)


def whole_words(text: str, start: int, end: int) -> tuple[int, int]:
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
