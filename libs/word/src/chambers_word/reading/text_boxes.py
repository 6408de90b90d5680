"""Takes the text out of a drawing's text boxes, and puts it back.

Word saves a box twice, the second time as a fallback for older versions. Both must say the same.
"""

from copy import copy

from chambers_word.markup.fragments import Element
from chambers_word.markup.names import W
from chambers_word.writing.revision_marks import renumber

_BOX = W + "txbxContent"
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"


def boxes_in(drawing: Element) -> tuple[Element, list[Element]]:
    """The drawing with its boxes emptied, and what each held."""
    if drawing.find(f".//{_BOX}") is None:
        return drawing, []
    emptied = copy(drawing)
    boxes, fallbacks = _boxes(emptied)
    contents = [copy(box) for box in boxes]
    for box in boxes + fallbacks[: len(boxes)]:
        del box[:]
    return emptied, contents


def fill_boxes(drawing: Element, contents: list[Element]) -> None:
    boxes, fallbacks = _boxes(drawing)
    for box, content in zip(boxes, contents, strict=False):
        box[:] = list(copy(content))
    for box, content in zip(fallbacks, contents, strict=False):
        box[:] = list(copy(content))
        renumber(box)


def _boxes(drawing: Element) -> tuple[list[Element], list[Element]]:
    boxes: list[Element] = []
    fallbacks: list[Element] = []
    for box in drawing.iter(_BOX):
        around = {each.tag for each in box.iterancestors(_BOX, _FALLBACK)}
        if _BOX not in around:
            (fallbacks if around else boxes).append(box)
    return boxes, fallbacks
