"""Finds the table that a new one should look like, and copies its borders, shading and margins."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from chambers_docedit.engine.model.cells import narrow_width
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.new_text import is_all_hidden
from chambers_word.document.text import heading_level, text_of
from chambers_word.markup import wml
from chambers_word.markup.revisions import accept_all_revisions
from chambers_word.markup.wml import W
from chambers_word.tree import BODY, Node

_MAX_TABLES_TRIED = 10
_MAX_ROWS_READ = 12
_MAX_WIDTH = 11_000
"""In twentieths of a point. A wider table is for a page that is turned on its side."""
_MIN_END_MARGIN = 108
_TABLE_PROPERTIES = wml.tag_set(
    "tblStyle bidiVisual tblStyleRowBandSize tblStyleColBandSize tblW jc tblCellSpacing tblInd tblBorders "
    "shd tblCellMar tblLook"
)
_CELL_PROPERTIES = wml.tag_set("tcBorders shd tcMar vAlign")
_EDGES = ("top", "bottom", "insideH")


class CellTemplate(NamedTuple):
    cell: Node
    paragraph: Node


class TableTemplate(NamedTuple):
    table: Node
    header: CellTemplate
    body: CellTemplate


def find_table_template(document: EditableDocument, like: Node) -> TableTemplate | None:
    """The nearest table that holds data. One with spacers or no lines only lays out a page."""
    nodes = list(document.stories[BODY].flow())
    top = (
        next((each for each in (like, *document.ancestors(like)) if each in nodes), None)
        if document.has_node(like)
        else None
    )
    at = nodes.index(top) if top else 0
    tables = sorted((abs(index - at), index) for index, each in enumerate(nodes) if each.type == "table")
    found = (_as_template(document, nodes[index]) for _, index in tables[:_MAX_TABLES_TRIED])
    return next(filter(None, found), None)


def _as_template(document: EditableDocument, table: Node) -> TableTemplate | None:
    rows = [list(row.flow()) for row in islice(table.flow(), _MAX_ROWS_READ)]
    if len(rows) < 2 or max(map(len, rows)) < 2 or any(narrow_width(document, each) for each in chain(*rows)):
        return None
    header = next(_filled(document, rows[0]), None)
    # The first column often holds labels, in a format of their own.
    cells = _filled(document, [cell for row in rows[1:] for cell in row[1:]])
    body = max(cells, key=lambda each: len(text_of(each.paragraph)), default=None)
    if not (header and body) or any(
        text_of(each).startswith("Signature") for each in islice(table.blocks(), 50)
    ):
        return None
    properties = wml.find_child(wml.parse_element(table.attrs.get("word", ""), "tbl"), "tblPr")
    cell = wml.parse_element(body.cell.attrs.get("word", ""), "tc")
    lines = [wml.child_value(properties, f"tblBorders/{edge}") for edge in _EDGES]
    lines += [wml.child_value(cell, f"tcPr/tcBorders/{edge}") for edge in _EDGES]
    style = wml.child_value(properties, "tblStyle") if not any(lines) else None
    has_lines = set(lines) - {None, "nil", "none"} or style not in (None, "TableNormal")
    return TableTemplate(table, header, body) if has_lines else None


def _filled(document: EditableDocument, cells: list[Node]) -> Iterator[CellTemplate]:
    for cell in cells:
        for block in islice((each for each in cell.flow() if each.content and text_of(each)), 1):
            is_plain = not (heading_level(block) or document.list_position(block))
            if is_plain and not is_all_hidden(document.definitions.styles, block):
                yield CellTemplate(cell, block)


def format_table_like(table: Node, template: TableTemplate) -> None:
    """Gives a new table the template's properties. Its columns keep their share of the width."""
    own = wml.parse_element(table.attrs["word"], "tbl")
    model = wml.parse_element(accept_all_revisions(template.table.attrs.get("word", "")), "tbl")
    properties = [each for each in model.iterfind(f"{W}tblPr/*") if each.tag in _TABLE_PROPERTIES]
    width = own[0][0]
    for each in properties:
        is_fixed = each.get(W + "type") == "dxa" and 0 < (wml.parse_int(each.get(W + "w")) or 0) < _MAX_WIDTH
        if each.tag == W + "tblW" and not is_fixed:
            each.attrib.update(dict(width.items()))
        if each.tag == W + "tblLook":
            # The new table has a header row, and no totals.
            each.attrib.clear()
            each.set(W + "val", "0420")
    if not any(each.tag in (W + "tblStyle", W + "tblCellMar") for each in properties):
        is_last = bool(properties) and properties[-1].tag == W + "tblLook"
        properties.insert(len(properties) - is_last, own[0][-1])
    own[0][:] = properties
    _separate_columns(own)
    table.attrs = {**table.attrs, "word": wml.to_xml(own)}
    for number, row in enumerate(table.children):
        source = (template.body if number else template.header).cell.attrs.get("word", "")
        for cell in row.children:
            element = wml.parse_element(cell.attrs["word"], "tc")
            copied = wml.parse_element(source, "tc").findall(f"{W}tcPr/*")
            element[0].extend(each for each in copied if each.tag in _CELL_PROPERTIES)
            _separate_columns(element)
            cell.attrs = {**cell.attrs, "word": wml.to_xml(element)}


def fit_table(table: Node, cell_width: float) -> None:
    """Narrows a new table to the cell that it goes in, because what sticks out of a cell is not printed."""
    own = wml.parse_element(table.attrs.get("word", ""), "tbl")
    columns, widths = own.findall(f"{W}tblGrid/{W}gridCol"), own.findall(f"{W}tblPr/{W}tblW")
    room = max(cell_width - 2 * _MIN_END_MARGIN, _MIN_END_MARGIN)
    total = sum(map(_fixed_width, columns))
    if max(total, sum(map(_fixed_width, widths))) <= room:
        return
    for width in widths:
        width.attrib.update({W + "w": "5000", W + "type": "pct"})
    for properties in own.iterfind(W + "tblPr"):
        wml.remove_children(properties, "tblInd")
    factor = room / max(total, room)
    _scale(columns, factor)
    table.attrs = {**table.attrs, "word": wml.to_xml(own)}
    for cell in (cell for row in table.flow() for cell in row.flow() if "word" in cell.attrs):
        element = wml.parse_element(cell.attrs["word"], "tc")
        _scale(element.findall(f"{W}tcPr/{W}tcW"), factor)
        cell.attrs = {**cell.attrs, "word": wml.to_xml(element)}


def _fixed_width(width: wml.Element) -> int:
    return (wml.parse_int(width.get(W + "w")) or 0) if width.get(W + "type", "dxa") == "dxa" else 0


def _scale(widths: list[wml.Element], factor: float) -> None:
    for each in filter(_fixed_width, widths):
        each.set(W + "w", str(int(_fixed_width(each) * factor)))


def _separate_columns(element: wml.Element) -> None:
    """With no margin at a cell's end, its figures would touch the next cell's words."""
    for margins in element.iter(W + "tblCellMar", W + "tcMar"):
        for side in margins.iter(W + "right", W + "end"):
            if (wml.parse_int(side.get(W + "w")) or 0) < _MIN_END_MARGIN:
                side.attrib.update({W + "w": str(_MIN_END_MARGIN), W + "type": "dxa"})
