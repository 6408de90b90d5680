"""What a person or a model asks for: words, and phrases in double quotes."""

import re
from typing import NamedTuple

from chambers_core.errors import Invalid
from chambers_core.words import check_query_length, split_words

_MAX_SCORED_WORDS = 64

# After a digit, the mark means inches.
_PHRASE = re.compile(r'(?<!\d)["“„]([^"“”„]*)["”“]')
_STOP_WORDS = frozenset(
    """a about an and any are as at be been by can could did do does for from had has have how i if in into is
    it its many may much must of on or our s shall should so such than that the their them there these they
    this those to was we were what when where whether which who whom whose why will with would you""".split()  # noqa: SIM905
)


class Query(NamedTuple):
    text: str
    words: list[str]
    """Those that count towards a score."""
    phrases: list[list[str]]
    """Each must occur, word for word."""


def parse_query(text: str) -> Query:
    check_query_length(text)
    if not (words := split_words(text)):
        raise Invalid("The query has no words; say what to search for.")
    phrases = [phrase for each in _PHRASE.findall(text) if (phrase := split_words(each))]
    scored = [word for word in words if word not in _STOP_WORDS] or words
    # A whole clause may be pasted in. Those of its words that must occur come first.
    ordered = dict.fromkeys([word for phrase in phrases for word in phrase if word in scored] + scored)
    return Query(text, list(ordered)[:_MAX_SCORED_WORDS], phrases)
