"""Measures table cells, and finds those too narrow for words, such as spacers between signature blocks."""

from functools import lru_cache

from chambers_docedit.engine.model.document import EditableDocument
from chambers_word.columns import cell_columns, column_widths
from chambers_word.document.context import CELL_TYPES
from chambers_word.document.text import text_of
from chambers_word.markup import wml
from chambers_word.markup.wml import W
from chambers_word.tree import Node

# Lengths are in twentieths of a point.
_NARROW = 600
_PAGE = 9000
_MIN_TABLE = 2000
MAX_NARROW_TEXT = 3
"""A narrow cell still holds a tick or a number."""


def cell_around(document: EditableDocument, node: Node) -> Node | None:
    return next((each for each in document.ancestors(node) if each.type in CELL_TYPES), None)


def cell_width(document: EditableDocument, cell: Node) -> float:
    """In twentieths of a point. A cell that states no width is taken to have an equal share of the page."""
    return _stated_width(cell.attrs.get("word", "")) or _PAGE / len(document.parent(cell).children)


def narrow_width(document: EditableDocument, cell: Node | None) -> int | None:
    """The cell's width in points if it is too narrow for words, and has none already."""
    if cell is None:
        return None
    stated = _stated_width(cell.attrs.get("word", ""))
    if stated >= _NARROW or any(len(text_of(each)) > MAX_NARROW_TEXT for each in cell.blocks()):
        return None
    row = next(each for each in document.ancestors(cell) if each.type == "tableRow")
    table = next(each for each in document.ancestors(row) if each.type == "table")
    # Word fits a column with no stated width to its text.
    if not (stated or _has_fixed_layout(table.attrs.get("word", ""))):
        return None
    grid, cells = column_widths(table), cell_columns(row)
    # Some programs write widths that mean nothing.
    if max(sum(_stated_width(each.attrs.get("word", "")) for each in cells), sum(grid)) < _MIN_TABLE:
        return None
    columns = cells.get(cell, range(0))
    width = max(stated, sum(grid[columns.start : columns.stop]))
    return max(round(width / 20), 1) if 0 < width < _NARROW else None


@lru_cache(maxsize=1024)
def _stated_width(cell_xml: str) -> float:
    cell = wml.parse_element(cell_xml, "tc")
    if (wml.child_value(cell, "tcPr/textDirection") or "lrTb") not in ("lrTb", "tb"):
        # Its text runs up or down.
        return _PAGE
    if (width := wml.find_child(cell, "tcPr/tcW")) is None or width.get(W + "type") in ("auto", "nil"):
        return 0
    value = width.get(W + "w", "")
    if width.get(W + "type") == "pct":
        percent = wml.parse_length(value.rstrip("%"), per_point=1 if "%" in value else 50) or 0
        return percent * _PAGE / 100
    return (wml.parse_length(value, per_point=20) or 0) * 20


@lru_cache(maxsize=64)
def _has_fixed_layout(table_xml: str) -> bool:
    layout = wml.find_child(wml.parse_element(table_xml, "tbl"), "tblPr/tblLayout")
    return layout is not None and layout.get(W + "type") == "fixed"


def row_around(document: EditableDocument, node: Node) -> Node | None:
    return next((each for each in document.ancestors(node) if each.type == "tableRow"), None)
