"""The elements that mark where a bookmark or a comment starts and ends."""

import re
from typing import NamedTuple

from chambers_word.tree import Span

MARKER = re.compile(
    r'<\w+:(bookmark|comment)(?:Range)?(Start|End|Reference)\b[^>]*?\s\w+:id="([^"]*)"[^>]*/>'
)
_NAME = re.compile(r'\s\w+:name="([^"]*)"')


class Marker(NamedTuple):
    of: str
    """`bookmark` or `comment`."""
    end: str
    """`Start`, `End` or `Reference`."""
    id: str
    name: str
    """Only the start of a bookmark has one."""


def marker_in(xml: str) -> Marker | None:
    if (found := MARKER.fullmatch(xml)) is None:
        return None
    name = _NAME.search(xml)
    return Marker(found[1], found[2], found[3], name[1] if name else "")


def marker_of(span: Span) -> Marker | None:
    return marker_in(span.atom.xml) if span.atom and span.anchor else None
