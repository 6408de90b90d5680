"""Elements that contain other content: content controls, smart tags, simple fields and text boxes.

Word saves each text box twice, the second time as a fallback for older versions. Both must have the same
text.
"""

from collections.abc import Iterable
from copy import copy
from functools import lru_cache

from chambers_word.markup import wml
from chambers_word.markup.revisions import reset_annotation_ids
from chambers_word.markup.wml import Element, W
from chambers_word.tree import Span, find_suggestion

WRAPPERS = wml.tag_set("sdt customXml smartTag fldSimple dir bdo hyperlink")
PROPERTIES = wml.tag_set("tblPr tblGrid tblPrEx trPr tcPr sdtPr sdtEndPr customXmlPr smartTagPr fldData")
"""The children of a wrapper, table, row or cell that are properties and not content."""

_BOX = W + "txbxContent"
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"


def content_element(element: Element) -> Element:
    """Returns the element whose children are the content."""
    if element.tag != W + "sdt":
        return element
    if element.find(W + "sdtContent") is None:
        element.append(wml.new_element("sdtContent"))
    return next(element.iterchildren(W + "sdtContent"))


def clear_placeholder(xml: str) -> str:
    """Removes a content control's placeholder flag. With it, Word erases the text at the first keystroke."""
    if "showingPlcHdr" not in xml:
        return xml
    control = wml.parse_element(xml, "sdt")
    for properties in control.iterchildren(W + "sdtPr"):
        wml.remove_children(properties, "showingPlcHdr")
    return wml.to_xml(control)


def has_new_text(spans: Iterable[Span]) -> bool:
    insertions = (find_suggestion(span, "insert") for span in spans)
    return any(each and not (each.imported or each.moved) for each in insertions)


@lru_cache(maxsize=1024)
def lock_reason(xml: str) -> str | None:
    """Returns why the text in this wrapper cannot be changed, or `None` if it can."""
    properties = wml.find_child(wml.parse_element(xml, "sdt"), "sdtPr")
    if wml.child_value(properties, "lock") in ("contentLocked", "sdtContentLocked"):
        return "it is in a locked content control"
    if properties is not None and properties.find("{*}dataBinding") is not None:
        return (
            "it is in a content control that Word refills from the document's data, which would undo a change"
        )
    return None


def extract_text_boxes(drawing: Element) -> tuple[Element, list[Element]]:
    """Returns the drawing with its text boxes emptied, and the content of each box."""
    if drawing.find(f".//{_BOX}") is None:
        return drawing, []
    emptied = copy(drawing)
    boxes, fallbacks = _find_text_boxes(emptied)
    contents = [copy(box) for box in boxes]
    for box in boxes + fallbacks[: len(boxes)]:
        del box[:]
    return emptied, contents


def fill_text_boxes(drawing: Element, contents: list[Element]) -> None:
    boxes, fallbacks = _find_text_boxes(drawing)
    for box, content in zip(boxes, contents, strict=False):
        box[:] = list(copy(content))
    for box, content in zip(fallbacks, contents, strict=False):
        box[:] = list(copy(content))
        reset_annotation_ids(box)


def _find_text_boxes(drawing: Element) -> tuple[list[Element], list[Element]]:
    boxes: list[Element] = []
    fallbacks: list[Element] = []
    for box in drawing.iter(_BOX):
        ancestors = {each.tag for each in box.iterancestors(_BOX, _FALLBACK)}
        if _BOX not in ancestors:
            (fallbacks if ancestors else boxes).append(box)
    return boxes, fallbacks
