"""Shortens a part before it is parsed, by standing a word in for each set of properties that repeats.

A contract has thousands of runs and a few dozen looks, and those are two thirds of its XML. Revisions are
never abbreviated, so a search of the tree finds them all.
"""

import re
import secrets
from collections import Counter

from chambers_word.markup.names import W
from chambers_word.markup.revisions import may_hold_revisions

_NAMES = ("rPr", "pPr", "tcPr", "trPr")
ABBREVIATED = tuple(W + name for name in _NAMES)

_ELEMENT = r"{0}>[^<]*(?:<(?!/?w:{0}\b)[^<]*){{1,200}}</w:{0}>"
_PROPERTIES = re.compile(f"(<w:(?:{'|'.join(map(_ELEMENT.format, _NAMES))}))".encode())
# No file can know this, so none can pass off its own text as an abbreviation.
_SIGN = secrets.token_hex(5).encode()
_WORD = re.compile(b"(%b[0-9]+)" % _SIGN)

_UTF8_PROLOGUE = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:<\?xml version=.1\.0.(?: encoding=.utf-8.)?(?: standalone=.\w+.)? ?\?>)?\s*<w:",
    re.IGNORECASE,
)
_COMMENT_OR_THE_LIKE = re.compile(rb"<[!?]")
_BINDING = re.compile(rb"xmlns:([^\s=<>]+)\s*=\s*([^\s<>]*)")

Glossary = dict[bytes, bytes]
"""By each word, the XML that it stands for."""


def abbreviated(data: bytes) -> tuple[bytes, Glossary]:
    """Unless the glossary is empty, the root gains a last child that holds each element in full, in order."""
    prologue = _UTF8_PROLOGUE.match(data)
    if not prologue:
        return data, {}
    pieces = _PROPERTIES.split(data)
    short: dict[bytes, bytes] = {}
    glossary: Glossary = {}
    samples = []
    for element, count in Counter(pieces[1::2]).items():
        short[element] = element
        if count > 1 and not may_hold_revisions(element.decode(errors="replace")):
            start, end = element.index(b">") + 1, element.rindex(b"<")
            word = b"%b%d" % (_SIGN, len(glossary))
            glossary[word], short[element] = element[start:end], element[:start] + word + element[end:]
            samples.append(element)
    if not glossary:
        return data, {}
    pieces[1::2] = map(short.__getitem__, pieces[1::2])
    rest, bracket, end_tag = pieces.pop().rpartition(b"</")
    result = b"".join([*pieces, rest, b"<glossary>", *samples, b"</glossary>", bracket, end_tag])
    return (result, glossary) if _reads_alike(result, prologue.end()) else (data, {})


def unabridged(data: bytes, glossary: Glossary) -> bytes:
    pieces = _WORD.split(data)
    pieces[1::2] = map(glossary.__getitem__, pieces[1::2])
    return b"".join(pieces)


def _reads_alike(data: bytes, start: int) -> bool:
    """Whether all that looks like a tag is one, and means the same wherever it stands."""
    bindings = set(_BINDING.findall(data))
    one_to_one = len(bindings) == len(set(dict(bindings).values()))
    return one_to_one and not _COMMENT_OR_THE_LIKE.search(data, start)
