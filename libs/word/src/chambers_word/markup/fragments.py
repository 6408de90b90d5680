"""Pieces of a part as XML text, for the tree to carry."""

import re
from collections.abc import Iterable, Sequence
from copy import copy

from lxml import etree

from chambers_core.errors import Invalid
from chambers_word.markup.names import W_NS, W

Element = etree._Element
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

_DECLARATION = f' xmlns:w="{W_NS}"'
_NSMAP = {"w": W_NS}


def to_text(element: Element) -> str:
    # A copy declares only the namespaces that it uses, where the original would repeat all of its part's.
    text = etree.tostring(copy(element), encoding="unicode", with_tail=False)
    start_tag = text.find(">")
    return text[:start_tag].replace(_DECLARATION, "") + text[start_tag:]


def from_text(text: str) -> list[Element]:
    try:
        # Inside an element there can be no DTD, and so no entity to resolve.
        return list(etree.fromstring(f"<w:fragment{_DECLARATION}>{text}</w:fragment>"))
    except etree.XMLSyntaxError:
        raise Invalid(
            "This document carries Word XML that is malformed: restore an earlier version."
        ) from None


def parsed(text: str, tag: str) -> Element:
    """The one element in `text`, or an empty `w:tag` if there is none."""
    elements = from_text(text) if text else []
    return elements[0] if elements else new(tag)


def new(tag: str, **attributes: str) -> Element:
    return etree.Element(W + tag, {W + name: text for name, text in attributes.items()}, nsmap=_NSMAP)


def shell(element: Element, children: Iterable[Element]) -> Element:
    """A copy of `element` that holds copies of just these children."""
    outer = etree.Element(element.tag, dict(element.attrib), nsmap=_NSMAP)
    outer.extend(copy(each) for each in children)
    return outer


def discard(parent: Element, *tags: str) -> list[Element]:
    """Take the children with these tags out of `parent`."""
    found = list(parent.iterchildren(*(W + tag for tag in tags)))
    for element in found:
        parent.remove(element)
    return found


def put(parent: Element, order: Sequence[str], tag: str, **attributes: str) -> Element:
    """Find or add the child `w:tag`, in the order that the schema demands, and set attributes on it."""
    element = parent.find(W + tag)
    if element is None:
        element = new(tag)
        earlier = {W + name for name in order[: order.index(tag)]}
        position = max((index + 1 for index, other in enumerate(parent) if other.tag in earlier), default=0)
        parent.insert(position, element)
    for name, text in attributes.items():
        element.set(W + name, text)
    return element


def unset(element: Element | None, *attributes: str) -> None:
    if element is not None:
        for name in attributes:
            element.attrib.pop(W + name, "")
