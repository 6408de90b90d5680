"""Parses a part, after replacing each repeated set of properties with a short token.

This is an optimization. A contract has thousands of runs but only a few dozen distinct sets of properties,
and those make up two thirds of its XML. Abbreviating them cuts the time to read or edit a file by about a
tenth at 200 paragraphs, and by about 40% at 2,000. Revisions are never abbreviated, so a search of the parsed
XML finds them all.
"""

import re
import secrets
from collections import Counter
from copy import copy

from chambers_core.errors import ChambersError
from chambers_word.markup.containers import PROPERTIES
from chambers_word.markup.revisions import may_have_revisions
from chambers_word.markup.wml import Element, W, copy_with_children, parse_part, serialize_part, to_xml

_NAMES = ("rPr", "pPr", "tcPr", "trPr")
_ABBREVIATED_TAGS = tuple(W + name for name in _NAMES)

_ELEMENT = r"{0}>[^<]*(?:<(?!/?w:{0}\b)[^<]*){{1,200}}</w:{0}>"
_PROPERTIES = re.compile(f"(<w:(?:{'|'.join(map(_ELEMENT.format, _NAMES))}))".encode())
# The prefix is random, so that no file can contain text that looks like a token.
_TOKEN_PREFIX = secrets.token_hex(5).encode()
_TOKEN = re.compile(b"(%b[0-9]+)" % _TOKEN_PREFIX)

_UTF8_PROLOGUE = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:<\?xml version=.1\.0.(?: encoding=.utf-8.)?(?: standalone=.\w+.)? ?\?>)?\s*<w:",
    re.IGNORECASE,
)
_COMMENT_CDATA_OR_PI = re.compile(rb"<[!?]")
_BINDING = re.compile(rb"xmlns:([^\s=<>]+)\s*=\s*([^\s<>]*)")

_Glossary = dict[bytes, bytes]
"""Maps each token to the XML that it replaces."""


def _abbreviate(data: bytes) -> tuple[bytes, _Glossary]:
    """If the glossary is not empty, the root gets a last child that lists each element in full, in order."""
    prologue = _UTF8_PROLOGUE.match(data)
    if not prologue:
        return data, {}
    chunks = _PROPERTIES.split(data)
    short: dict[bytes, bytes] = {}
    glossary: _Glossary = {}
    samples = []
    for element, count in Counter(chunks[1::2]).items():
        short[element] = element
        if count > 1 and not may_have_revisions(element.decode(errors="replace")):
            start, end = element.index(b">") + 1, element.rindex(b"<")
            token = b"%b%d" % (_TOKEN_PREFIX, len(glossary))
            glossary[token], short[element] = element[start:end], element[:start] + token + element[end:]
            samples.append(element)
    if not glossary:
        return data, {}
    chunks[1::2] = map(short.__getitem__, chunks[1::2])
    rest, bracket, end_tag = chunks.pop().rpartition(b"</")
    result = b"".join([*chunks, rest, b"<glossary>", *samples, b"</glossary>", bracket, end_tag])
    return (result, glossary) if _is_safe_to_abbreviate(result, prologue.end()) else (data, {})


def _expand_tokens(data: bytes, glossary: _Glossary) -> bytes:
    chunks = _TOKEN.split(data)
    chunks[1::2] = map(glossary.__getitem__, chunks[1::2])
    return b"".join(chunks)


def _is_safe_to_abbreviate(data: bytes, start: int) -> bool:
    """Whether everything that looks like a tag is one, and each prefix has the same namespace throughout."""
    bindings = set(_BINDING.findall(data))
    one_to_one = len(bindings) == len(set(dict(bindings).values()))
    return one_to_one and not _COMMENT_CDATA_OR_PI.search(data, start)


class ParsedPart:
    """A part that is read into the tree and written back. Get an element's XML through `text` or `shell`."""

    def __init__(self, name: str, data: bytes, *, strict: bool) -> None:
        self.name = name
        self._strict = strict
        short, self._glossary = _abbreviate(data)
        try:
            self.root = parse_part(name, short, strict=strict)
        except ChambersError:
            # Either the file is invalid, or the glossary uses a prefix that the root does not declare.
            self.root, self._glossary = parse_part(name, data, strict=strict), {}
        self._samples: dict[str | None, Element] = {}
        if self._glossary:
            self._samples.update(zip(map(bytes.decode, self._glossary), self.root[-1], strict=True))
            del self.root[-1]
        self._xml_by_token = {token: to_xml(sample) for token, sample in self._samples.items()}
        self._shells: dict[tuple[object, ...], str] = {}

    def is_token(self, token: str) -> bool:
        """Whether an element with this `text` is abbreviated."""
        return token in self._xml_by_token

    def text(self, element: Element) -> str:
        """Returns the full XML of one of the part's elements."""
        return self._xml_by_token.get(element.text) or to_xml(self.expand(element))

    def shell(self, element: Element) -> str:
        """Returns the XML of a wrapper, table, row or cell, with its properties but without its content."""
        properties = [each for each in element if each.tag in PROPERTIES]
        key = (element.tag, *element.items(), *map(self.text, properties))
        if key not in self._shells:
            self._shells[key] = to_xml(copy_with_children(element, map(self.expand, properties)))
        return self._shells[key]

    def expand(self, element: Element) -> Element:
        """Expands all abbreviations inside the element, in place."""
        for each in list(element.iter(*_ABBREVIATED_TAGS)) if self._samples else ():
            if (sample := self._samples.get(each.text)) is not None:
                each.text = sample.text
                each.extend(map(copy, sample))
        return element

    def serialize(self) -> bytes:
        return _expand_tokens(serialize_part(self.root, strict=self._strict), self._glossary)
