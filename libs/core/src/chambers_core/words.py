"""The words of a text, as search sees them: without case, accents or punctuation."""

import re
import unicodedata
from collections.abc import Iterator

from chambers_core.errors import Invalid

MOST_QUERY_WORDS = 64
_LONGEST_QUERY = 2000
_LONGEST_WORD = 100

# Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel points, and what is invisible inside a word.
_IGNORED = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u0652\u00ad\u200b-\u200f\u2060\ufeff]")
# Unicode does not take these apart, but people type them so.
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"})
# Thai, Lao, kana, Han and Hangul, in which no space marks the end of a word.
_UNSPACED = "\u0e01-\u0eff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
# The signs mean something in a contract, so each counts as a word.
_WORD = re.compile(f"([{_UNSPACED}]+)|([^\\W_{_UNSPACED}]+|[%§$£€¥])")


def words_in(text: str) -> set[str]:
    """What to index. Unspaced scripts give each character and each pair of neighbours."""
    words: set[str] = set()
    # A long text repeats itself, and folding is the slow part.
    for unspaced, word in _runs(" ".join(set(text.split()))):
        words.update((word,) if word else (*unspaced, *_pairs(unspaced)))
    return words


def words_asked(query: str) -> set[str]:
    """What a text must hold to match. Nothing in a query is syntax."""
    words: set[str] = set()
    for unspaced, word in _runs(query[:_LONGEST_QUERY]):
        words.update((word,) if word else _pairs(unspaced) or unspaced)
    if len(words) > MOST_QUERY_WORDS or len(query) > _LONGEST_QUERY:
        raise Invalid(f"The query is longer than {MOST_QUERY_WORDS} words; search with fewer.")
    return words


def _runs(text: str) -> Iterator[tuple[str, str]]:
    bare = _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_PLAIN)
    for unspaced, word in _WORD.findall(unicodedata.normalize("NFC", bare)):
        yield unspaced, word[:_LONGEST_WORD]


def _pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]
