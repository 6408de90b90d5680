"""Elements that contain other content: content controls, smart tags, simple fields and text boxes.

Word saves each text box twice, the second time as a fallback for older versions. Both must have the same
text.
"""

import re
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

_W14 = f"{{{wml.W14_NS}}}"
_CHECK_BOX = f"{W}sdtPr/{_W14}checkbox"
_CHARACTER_CODE = re.compile("[0-9A-Fa-f]{2,4}")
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


def check_box_characters(control: Element) -> tuple[str, str] | None:
    """Returns the characters for unchecked and checked, if the control is a check box."""
    if (box := control.find(_CHECK_BOX)) is None:
        return None

    def character(state: str, default: str) -> str:
        code = next((each.get(_W14 + "val", "") for each in box.iterchildren(_W14 + state)), "")
        return chr(int(code, 16)) if _CHARACTER_CODE.fullmatch(code) else default

    return character("uncheckedState", "☐"), character("checkedState", "☒")


def is_checked(control: Element) -> bool:
    states = control.iterfind(f"{_CHECK_BOX}/{_W14}checked")
    return any(each.get(_W14 + "val", "1") in ("1", "true") for each in states)


def update_check_box(control: Element) -> None:
    """Makes a check box's state agree with its character, once no change to the character is pending."""
    characters = check_box_characters(control) if control.tag == W + "sdt" else None
    if characters and next(control.iter(W + "ins", W + "del"), None) is None:
        text = "".join(each.text or "" for each in control.iter(W + "t"))
        if text == characters[not is_checked(control)]:
            for box in control.iterfind(_CHECK_BOX):
                others = [each for each in box if each.tag != _W14 + "checked"]
                state = box.makeelement(_W14 + "checked", {_W14 + "val": str(characters.index(text))})
                box[:] = [state, *others]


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
