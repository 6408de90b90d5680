"""The `w:val` of a property, read as forgivingly as Word reads it."""

import re

from lxml import etree

from chambers_word.markup.names import W

_OFF = frozenset({"0", "false", "off"})
_LENGTH = re.compile(r"(-?[0-9]{1,9}(?:\.[0-9]+)?)(mm|cm|in|pt|pc|pi|px)?")
_POINTS = {"mm": 72 / 25.4, "cm": 72 / 2.54, "in": 72, "pt": 1, "pc": 12, "pi": 12, "px": 0.75}


def child(parent: etree._Element | None, path: str) -> etree._Element | None:
    """The first element at a path of WordprocessingML names, such as `pPr/numPr`."""
    if parent is None:
        return None
    name, _, rest = path.partition("/")
    # Several times as quick as `find`, which parses its path in Python.
    for element in parent.iterchildren(W + name):
        if (found := child(element, rest) if rest else element) is not None:
            return found
    return None


def value(parent: etree._Element | None, path: str) -> str | None:
    element = child(parent, path)
    return None if element is None else element.get(W + "val")


def integer(text: str | None) -> int | None:
    """Word's numbers are 32 bits wide. Anything else counts as absent."""
    try:
        number = int(text or "")
    except ValueError:
        return None
    return number if abs(number) < 2**31 else None


def length(text: str | None, *, per_point: int) -> float | None:
    """In points, from a length with its unit or a bare count of fractions of a point."""
    stated = _LENGTH.fullmatch(text or "")
    if not stated:
        return None
    return round(float(stated[1]) * _POINTS.get(stated[2], 1 / per_point), 2)


def left_indent(properties: etree._Element | None) -> float | None:
    """In points, from a `w:pPr`."""
    indent = child(properties, "ind")
    return None if indent is None else length(indent.get(W + "left") or indent.get(W + "start"), per_point=20)


def is_on(element: etree._Element | None) -> bool:
    """A switch such as `w:b` is on when it is present and does not say otherwise."""
    return element is not None and element.get(W + "val") not in _OFF
