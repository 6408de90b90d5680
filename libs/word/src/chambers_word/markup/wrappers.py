"""Elements that wrap content and add little of their own: content controls, smart tags, simple fields."""

from collections.abc import Iterable
from functools import lru_cache

from chambers_word.markup.fragments import Element, discard, new, parsed, to_text
from chambers_word.markup.names import W
from chambers_word.markup.values import child, value
from chambers_word.tree import Span, pending

WRAPPERS = frozenset(
    W + tag for tag in ("sdt", "customXml", "smartTag", "fldSimple", "dir", "bdo", "hyperlink")
)
PROPERTIES = frozenset(
    W + tag
    for tag in (
        "tblPr", "tblGrid", "tblPrEx", "trPr", "tcPr",
        "sdtPr", "sdtEndPr", "customXmlPr", "smartTagPr", "fldData",
    )
)  # fmt: skip
"""The children that describe a wrapper, a table, a row or a cell, as against those that it holds."""


def content_of(element: Element) -> Element:
    """The element whose children are the content."""
    if element.tag != W + "sdt":
        return element
    if element.find(W + "sdtContent") is None:
        element.append(new("sdtContent"))
    return next(element.iterchildren(W + "sdtContent"))


def filled(xml: str) -> str:
    """A control that no longer claims to show its prompt, which Word would wipe at the first keystroke."""
    if "showingPlcHdr" not in xml:
        return xml
    control = parsed(xml, "sdt")
    for properties in control.iterchildren(W + "sdtPr"):
        discard(properties, "showingPlcHdr")
    return to_text(control)


def has_new_text(spans: Iterable[Span]) -> bool:
    return any(
        (insertion := pending(span, "insert")) and not (insertion.imported or insertion.moved)
        for span in spans
    )


@lru_cache(maxsize=1024)
def why_locked(xml: str) -> str | None:
    """Why the text in this wrapper cannot be changed, if it cannot."""
    properties = child(parsed(xml, "sdt"), "sdtPr")
    if value(properties, "lock") in ("contentLocked", "sdtContentLocked"):
        return "it is in a locked content control"
    if properties is not None and properties.find("{*}dataBinding") is not None:
        return (
            "it is in a content control that Word refills from the document's data, which would undo a change"
        )
    return None
