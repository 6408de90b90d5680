"""Table cells that are merged with those above or beside them, and rows that can stand by themselves."""

from chambers_word.markup.fragments import Element, discard, new, parsed, put, to_text
from chambers_word.markup.names import W
from chambers_word.markup.values import child, integer, value
from chambers_word.tree import Node


def continues(merge: Element | None) -> bool:
    """Whether a `w:vMerge` or a `w:hMerge` carries on a merge, as against starting one."""
    return merge is not None and merge.get(W + "val") != "restart"


def vertical_merges(row: Node) -> dict[int, bool]:
    """By the column of each cell in a vertical merge, whether it continues the cell above."""
    found: dict[int, bool] = {}
    if not any("vMerge" in cell.attrs.get("word", "") for cell in row.flow()):
        return found
    column = integer(value(parsed(row.attrs.get("word", ""), "tr"), "trPr/gridBefore")) or 0
    for cell in row.flow():
        properties = child(parsed(cell.attrs.get("word", ""), "tc"), "tcPr")
        if (merge := child(properties, "vMerge")) is not None:
            found[column] = continues(merge)
        column += integer(value(properties, "gridSpan")) or 1
    return found


def continues_leftwards(cell: Node) -> bool:
    """Whether it is merged into the cell before it, in the old way that keeps both and shows one."""
    return continues(child(parsed(cell.attrs.get("word", ""), "tc"), "tcPr/hMerge"))


def with_a_property(row_xml: str) -> str:
    """Validators fault a row whose only property is its revision, so a new one says that it is not hidden."""
    row = parsed(row_xml, "tr")
    if not len(properties := put(row, ("tblPrEx", "trPr"), "trPr")):
        properties.append(new("hidden", val="0"))
    return to_text(row)


def without(xml: str, tag: str) -> str:
    """A row's or a cell's XML, less one of its properties."""
    element = parsed(xml, "tc")
    for properties in element:
        discard(properties, tag)
    return to_text(element)
