"""Cuts a part's XML down to the vocabulary."""

from collections.abc import Set

from lxml import etree

from chambers_word.markup.fragments import Element
from chambers_word.markup.names import W
from chambers_word.markup.revisions import INSERTIONS, TAGS
from chambers_word.scrub.surgery import remove, remove_picture, unwrap
from chambers_word.scrub.vocabulary import (
    CHARTS,
    CHILDREN,
    MC,
    NAMESPACES,
    NOT_FORMATTING,
    TEXTS,
    A,
    keeps_attribute,
    namespace_of,
)

_TRANSPARENT = INSERTIONS | {W + "smartTag", W + "customXml"}
_UNREAD = "a chart, a diagram or other embedded content"


def prune(root: Element, omitted: set[str], graphics: Set[str]) -> None:
    """`omitted` gains a phrase for each kind of visible thing that had to go. These `graphics` stay."""
    etree.strip_tags(root, etree.Comment, etree.ProcessingInstruction)
    for alternatives in list(root.iter(MC + "AlternateContent")):
        _choose(alternatives)
    for element in list(root.iter(*_TRANSPARENT)):
        unwrap(element)
    for graphic in list(root.iter(A + "graphicData")):
        if f"{{{graphic.get('uri')}}}" not in graphics:
            omitted.add(_UNREAD)
            remove_picture(graphic)
    if next(root.iter(W + "altChunk", W + "subDoc", W + "contentPart"), None) is not None:
        omitted.add(_UNREAD)
    _prune(root, str(root.tag))


def tidy_namespaces(root: Element) -> None:
    """Even the address of a namespace can name a client's system."""
    known = {prefix for prefix, uri in root.nsmap.items() if prefix and f"{{{uri}}}" in NAMESPACES}
    required = {each for choice in root.iter(MC + "Choice") for each in choice.get("Requires", "").split()}
    ignorable = [each for each in root.attrib.pop(MC + "Ignorable", "").split() if each in known]
    if ignorable:
        root.set(MC + "Ignorable", " ".join(ignorable))
    etree.cleanup_namespaces(root, keep_ns_prefixes=[*required, *ignorable, "r"])


def _choose(alternatives: Element) -> None:
    """Only one of the alternatives shows, and the others need not say the same."""
    for choice in alternatives.iterchildren(MC + "Choice"):
        if all(f"{{{choice.nsmap.get(each)}}}" in NAMESPACES for each in choice.get("Requires", "").split()):
            alternatives[:] = [choice]
            return
    fallback = alternatives.find(MC + "Fallback")
    if fallback is None:
        remove(alternatives)
    else:
        unwrap(alternatives, fallback)


def _prune(element: Element, context: str) -> None:
    """`context` is the element's tag, unless it is an alternative, which holds what its parent may."""
    tag = str(element.tag)
    element.tail = None
    if tag not in TEXTS:
        element.text = None
    for name, text in element.items():
        if not keeps_attribute(tag, name, text):
            del element.attrib[name]
        elif name == "name" and not tag.endswith("}gd"):
            # A drawing or a theme must have a name. Only a shape's guides are referred to by theirs.
            element.set(name, "")
    for inner in list(element):
        inner_tag = str(inner.tag)
        if tag == A + "graphicData" and namespace_of(inner_tag) in CHARTS:
            # It only points to the parts that hold the chart.
            inner[:], inner.text, inner.tail = [], None, None
        elif inner_tag == MC + "Choice" or _allowed(context, inner_tag):
            _prune(inner, context if inner_tag.startswith(MC) else inner_tag)
        else:
            element.remove(inner)


def _allowed(parent: str, tag: str) -> bool:
    if parent in CHILDREN:
        return tag in CHILDREN[parent]
    return namespace_of(tag) in NAMESPACES and tag not in NOT_FORMATTING and tag not in TAGS
