"""Shortens a part before it is parsed, by standing a word in for each set of properties that repeats.

A contract has thousands of runs and a few dozen looks, and those are two thirds of its XML. Revisions are
never abbreviated, so a search of the tree finds them all.
"""

import re
import secrets
from collections import Counter
from copy import copy

from chambers_core.errors import ChambersError
from chambers_word.markup.containers import PROPERTIES
from chambers_word.markup.elements import Element, W, copy_with_children, to_xml
from chambers_word.markup.revisions import may_have_revisions
from chambers_word.opc import part_xml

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
        if count > 1 and not may_have_revisions(element.decode(errors="replace")):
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


class ParsedPart:
    def __init__(self, name: str, data: bytes, *, strict: bool) -> None:
        self.name = name
        self._strict = strict
        short, self._glossary = abbreviated(data)
        try:
            self.root = part_xml.parse(name, short, strict=strict)
        except ChambersError:
            # Either the fault is the file's, or a prefix in the glossary is declared only further in.
            self.root, self._glossary = part_xml.parse(name, data, strict=strict), {}
        self._samples: dict[str | None, Element] = {}
        if self._glossary:
            self._samples.update(zip(map(bytes.decode, self._glossary), self.root[-1], strict=True))
            del self.root[-1]
        self._meanings = {word: to_xml(sample) for word, sample in self._samples.items()}
        self._shells: dict[tuple[object, ...], str] = {}

    def abbreviates(self, word: str) -> bool:
        """Whether an element with this for its `text` is an abbreviated one."""
        return word in self._meanings

    def text(self, element: Element) -> str:
        """The XML of any of its elements, in full."""
        return self._meanings.get(element.text) or to_xml(self.expand(element))

    def shell(self, element: Element) -> str:
        """The XML of a wrapper, table, row or cell, with its properties and without its content."""
        properties = [each for each in element if each.tag in PROPERTIES]
        key = (element.tag, *element.items(), *map(self.text, properties))
        if key not in self._shells:
            self._shells[key] = to_xml(copy_with_children(element, map(self.expand, properties)))
        return self._shells[key]

    def expand(self, element: Element) -> Element:
        """The same element, with no abbreviation left in it."""
        for each in list(element.iter(*ABBREVIATED)) if self._samples else ():
            if (sample := self._samples.get(each.text)) is not None:
                each.text = sample.text
                each.extend(map(copy, sample))
        return element

    def serialize(self) -> bytes:
        return unabridged(part_xml.serialize(self.root, strict=self._strict), self._glossary)
