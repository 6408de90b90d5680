"""New tables and rules, in a plain ruled style that needs nothing from the file's own styles."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TypeVar

from chambers_word.formatting.styles import Styles
from chambers_word.markup.elements import (
    Element,
    W,
    child_value,
    ensure_child,
    find_child,
    is_on,
    new_element,
    parse_element,
    parse_int,
    remove_children,
    to_xml,
)
from chambers_word.tree import Node

_LINE = 'w:val="single" w:sz="4" w:space="0" w:color="auto"'
_BORDERS = "".join(
    f"<w:{edge} {_LINE}/>" for edge in ("top", "left", "bottom", "right", "insideH", "insideV")
)
_MARGINS = "".join(f'<w:{edge} w:w="108" w:type="dxa"/>' for edge in ("left", "right"))
_FULL_WIDTH = 5000
"""In fiftieths of a percent."""
_PAGE_TWIPS = 9000

HORIZONTAL_RULE = f"<w:pPr><w:pBdr><w:bottom {_LINE}/></w:pBdr></w:pPr>"


def new_table(rows: list[list[Node]]) -> Node:
    """One paragraph for each cell. The first row is a header, which repeats on each page."""
    columns = len(rows[0])
    grid = f'<w:gridCol w:w="{_PAGE_TWIPS // columns}"/>' * columns
    table = (
        f'<w:tbl><w:tblPr><w:tblW w:w="{_FULL_WIDTH}" w:type="pct"/><w:tblBorders>{_BORDERS}</w:tblBorders>'
        f"<w:tblCellMar>{_MARGINS}</w:tblCellMar></w:tblPr><w:tblGrid>{grid}</w:tblGrid></w:tbl>"
    )
    cell = f'<w:tc><w:tcPr><w:tcW w:w="{_FULL_WIDTH // columns}" w:type="pct"/></w:tcPr></w:tc>'
    return Node(
        "table",
        {"word": table},
        [
            Node(
                "tableRow",
                {"word": "<w:tr/>" if number else "<w:tr><w:trPr><w:tblHeader/></w:trPr></w:tr>"},
                [Node("tableCell", {"word": cell}, [block]) for block in row],
            )
            for number, row in enumerate(rows)
        ],
    )


def continues_merge(merge: Element | None) -> bool:
    """Whether a `w:vMerge` or a `w:hMerge` carries on a merge, as against starting one."""
    return merge is not None and merge.get(W + "val") != "restart"


def vertical_merges(row: Node) -> dict[int, bool]:
    """By the column of each cell in a vertical merge, whether it continues the cell above."""
    found: dict[int, bool] = {}
    if not any("vMerge" in cell.attrs.get("word", "") for cell in row.flow()):
        return found
    column = parse_int(child_value(parse_element(row.attrs.get("word", ""), "tr"), "trPr/gridBefore")) or 0
    for cell in row.flow():
        properties = find_child(parse_element(cell.attrs.get("word", ""), "tc"), "tcPr")
        if (merge := find_child(properties, "vMerge")) is not None:
            found[column] = continues_merge(merge)
        column += parse_int(child_value(properties, "gridSpan")) or 1
    return found


def is_merged_left(cell: Node) -> bool:
    """Whether it is merged into the cell before it, in the old way that keeps both and shows one."""
    return continues_merge(find_child(parse_element(cell.attrs.get("word", ""), "tc"), "tcPr/hMerge"))


def ensure_row_property(row_xml: str) -> str:
    """Validators fault a row whose only property is its revision, so a new one says that it is not hidden."""
    row = parse_element(row_xml, "tr")
    if not len(properties := ensure_child(row, ("tblPrEx", "trPr"), "trPr")):
        properties.append(new_element("hidden", val="0"))
    return to_xml(row)


def remove_table_property(xml: str, tag: str) -> str:
    """A row's or a cell's XML, less one of its properties."""
    element = parse_element(xml, "tc")
    for properties in element:
        remove_children(properties, tag)
    return to_xml(element)


_SWITCHES = {
    "firstRow": 0x20, "lastRow": 0x40, "firstColumn": 0x80, "lastColumn": 0x100, "noHBand": 0x200,
    "noVBand": 0x400,
}  # fmt: skip
_WORD_DEFAULT = "04A0"
_Cell = TypeVar("_Cell")
_Place = tuple[int, bool, bool]
"""A turn among the banded rows or cells, and whether it is set apart as the first or the last."""


@lru_cache(maxsize=1024)
def is_hidden_row_or_cell(xml: str) -> bool:
    """Whether this is a hidden row, or a cell that is merged into another."""
    if "hidden" not in xml and "Merge" not in xml:
        return False
    element = parse_element(xml, "tc")
    return is_hidden_row(element) or is_merged_away(element)


def is_hidden_row(row: Element) -> bool:
    return is_on(find_child(row, "trPr/hidden"))


def is_merged_away(cell: Element) -> bool:
    return any(continues_merge(find_child(cell, f"tcPr/{name}")) for name in ("vMerge", "hMerge"))


def cells_hidden_by_style(table: Element, rows: Iterable[Iterable[_Cell]], styles: Styles) -> Iterator[_Cell]:
    """The cells whose text the table's style hides (ECMA-376 Part 1, 17.7.6). `table` may be a shell."""
    chain = styles.chain(child_value(table, "tblPr/tblStyle"), "table")[::-1]
    hidden = any(is_on(find_child(style.run, "vanish")) for style in chain)
    stated = {
        region.get(W + "type"): is_on(vanish)
        for style in chain
        for region in style.regions
        if (vanish := find_child(region, "rPr/vanish")) is not None
    }
    if not (hidden or stated):
        return
    on = _switched_on(find_child(table, "tblPr/tblLook"))
    for row, down in _placed(list(rows), first="firstRow" in on, last="lastRow" in on):
        for cell, across in _placed(list(row), first="firstColumn" in on, last="lastColumn" in on):
            said = [stated[region] for region in _regions(table, on, down, across) if region in stated]
            if said[-1] if said else hidden:
                yield cell


def _regions(table: Element, on: set[str], down: _Place, across: _Place) -> Iterator[str]:
    """Those that a cell lies in, each overriding the ones before it."""
    (y, top, bottom), (x, left, right) = down, across
    yield "wholeTable"
    if "noVBand" not in on and not (left or right):
        yield f"band{x // (parse_int(child_value(table, 'tblPr/tblStyleColBandSize')) or 1) % 2 + 1}Vert"
    if "noHBand" not in on and not (top or bottom):
        yield f"band{y // (parse_int(child_value(table, 'tblPr/tblStyleRowBandSize')) or 1) % 2 + 1}Horz"
    edges = {
        "firstCol": left, "lastCol": right, "firstRow": top, "lastRow": bottom, "nwCell": top and left,
        "neCell": top and right, "swCell": bottom and left, "seCell": bottom and right,
    }  # fmt: skip
    yield from (name for name, applies in edges.items() if applies)


def _placed(items: list[_Cell], *, first: bool, last: bool) -> list[tuple[_Cell, _Place]]:
    return [
        (item, (at - first, first and at == 0, last and at == len(items) - 1))
        for at, item in enumerate(items)
    ]


def _switched_on(look: Element | None) -> set[str]:
    given = {} if look is None else dict(look.items())
    digits = given.get(W + "val", _WORD_DEFAULT if look is None else "")
    bits = int(digits, 16) if re.fullmatch("[0-9A-Fa-f]{1,4}", digits) else 0
    return {
        name
        for name, bit in _SWITCHES.items()
        if (given[W + name] in ("1", "true", "on") if W + name in given else bits & bit)
    }
