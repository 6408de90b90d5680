"""The `w:val` of a property, read as forgivingly as Word reads it."""

from lxml import etree

from chambers_word.names import W_NS, W

_OFF = frozenset({"0", "false", "off"})


def child(parent: etree._Element | None, path: str) -> etree._Element | None:
    """The first element at a path of WordprocessingML names, such as `pPr/numPr`."""
    return None if parent is None else parent.find(path, {"": W_NS})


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


def is_on(element: etree._Element | None) -> bool:
    """A switch such as `w:b` is on when it is present and does not say otherwise."""
    return element is not None and element.get(W + "val") not in _OFF
