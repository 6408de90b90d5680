"""Splits text into words for search, ignoring case, accents and punctuation."""

import re
import unicodedata
from collections.abc import Iterator

from chambers_core.errors import Invalid, TooLarge

MAX_QUERY_WORDS = 64
_MAX_QUERY_LENGTH = 2000
_MAX_WORD_LENGTH = 100

# Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel points, and invisible characters.
_IGNORED = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u0652\u00ad\u200b-\u200f\u2060\ufeff]")
# Unicode does not decompose these letters, but people type them this way.
_ASCII = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"})
# Thai, Lao, kana, Han and Hangul, in which no space marks the end of a word.
_UNSPACED = "\u0e01-\u0eff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
# These symbols mean something in a contract, so each counts as a word.
_WORD = re.compile(f"([{_UNSPACED}]+)|([^\\W_{_UNSPACED}]+|[%§$£€¥])")
_ASCII_WORD = re.compile(f"([a-z0-9]{{1,{_MAX_WORD_LENGTH}}}|[%$])(?:(?<![%$])[a-z0-9]*)?")


def words_in(text: str) -> set[str]:
    """Return the words to index. Scripts without spaces give each character and each adjacent pair."""
    words: set[str] = set()
    # A long text repeats itself, and folding is the slow part.
    for unspaced, word in _tokenize(" ".join(set(text.split()))):
        words.update((word,) if word else (*unspaced, *_bigrams(unspaced)))
    return words


def split_words(text: str) -> list[str]:
    """Return the words in order. In a script without spaces, each character is a word."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return [each for unspaced, word in _tokenize(text) for each in unspaced or (word,)]


def check_query_length(query: str) -> None:
    if len(query) > _MAX_QUERY_LENGTH:
        raise TooLarge(f"The query is longer than {_MAX_QUERY_LENGTH:,} characters; shorten it.")


def query_words(query: str) -> set[str]:
    """Return the words that a text must contain to match. A query has no special syntax."""
    words: set[str] = set()
    if len(query) > _MAX_QUERY_LENGTH:
        raise Invalid(f"The query is longer than {_MAX_QUERY_LENGTH:,} characters; shorten it.")
    for unspaced, word in _tokenize(query):
        words.update((word,) if word else _bigrams(unspaced) or unspaced)
    if len(words) > MAX_QUERY_WORDS:
        raise Invalid(f"The query is longer than {MAX_QUERY_WORDS} words; search with fewer.")
    return words


def _tokenize(text: str) -> Iterator[tuple[str, str]]:
    folded = _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_ASCII)
    for unspaced, word in _WORD.findall(unicodedata.normalize("NFC", folded)):
        yield unspaced, word[:_MAX_WORD_LENGTH]


def _bigrams(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]
