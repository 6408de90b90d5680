"""A table's grid of columns, and the widths that keep the table as wide when one is added or removed."""

from collections.abc import Container, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

from chambers_word.markup import wml
from chambers_word.markup.wml import W
from chambers_word.tree import Node

_CELL_ORDER = ("cnfStyle", "tcW", "gridSpan")
_FULL_WIDTH = 5000
"""In fiftieths of a percent."""
_TWIPS_PER_POINT = 20


def column_widths(table: Node) -> list[int]:
    """In twips. It is 0 for a column whose width the file does not give."""
    return list(_grid_widths(table.attrs.get("word", "")))


@lru_cache(maxsize=64)
def _grid_widths(table_xml: str) -> tuple[int, ...]:
    columns = wml.parse_element(table_xml, "tbl").iterfind(f"{W}tblGrid/{W}gridCol")
    points = (wml.parse_length(each.get(W + "w"), per_point=_TWIPS_PER_POINT) for each in columns)
    return tuple(max(round((each or 0) * _TWIPS_PER_POINT), 0) for each in points)


def cell_columns(row: Node) -> dict[Node, range]:
    """The columns of the grid that each cell covers."""
    at = wml.child_int(wml.parse_element(row.attrs.get("word", ""), "tr"), "trPr/gridBefore") or 0
    found = {}
    for cell in row.flow():
        span = _grid_span(cell.attrs.get("word", ""))
        found[cell], at = range(at, at + span), at + span
    return found


@lru_cache(maxsize=1024)
def _grid_span(cell_xml: str) -> int:
    return wml.child_int(wml.parse_element(cell_xml, "tc"), "tcPr/gridSpan") or 1


def is_rectangular(table: Node) -> bool:
    """Whether the cells of every row fill the grid exactly."""
    count = len(column_widths(table))
    rows = (list(cell_columns(row).values()) for row in table.flow())
    return all(each and (each[0].start, each[-1].stop) == (0, count) for each in rows)


def fit_columns(
    table: Node, shares: Sequence[int], cells: Mapping[Node, range]
) -> Iterator[tuple[Node, str]]:
    """Divides the table's width in these proportions, and yields the new XML of the table and the cells."""
    total = sum(column_widths(table))
    edges = [round(each * total / (sum(shares) or 1)) for each in accumulate(shares, initial=0)]
    element = wml.parse_element(table.attrs.get("word", ""), "tbl")
    grid = wml.ensure_child(element, ("tblPr", "tblGrid"), "tblGrid")
    wml.remove_children(grid, "gridCol")
    widths = ({"w": str(right - left)} if total else {} for left, right in pairwise(edges))
    grid[:0] = [wml.new_element("gridCol", **each) for each in widths]
    yield table, wml.to_xml(element)
    for cell, columns in cells.items():
        element = wml.parse_element(cell.attrs.get("word", ""), "tc")
        properties = wml.ensure_child(element, ("tcPr",), "tcPr")
        wml.remove_children(properties, "gridSpan")
        if len(columns) > 1:
            wml.ensure_child(properties, _CELL_ORDER, "gridSpan", val=str(len(columns)))
        stated, width = wml.find_child(properties, "tcW"), edges[columns.stop] - edges[columns.start]
        if total and stated is not None and (unit := stated.get(W + "type", "dxa")) in ("dxa", "pct"):
            stated.set(W + "w", str(width if unit == "dxa" else round(width * _FULL_WIDTH / total)))
        if len(properties):
            yield cell, wml.to_xml(element)
        elif "gridSpan" in cell.attrs.get("word", ""):
            yield cell, "<w:tc/>"


def close_columns(table: Node, removed: Container[Node]) -> Iterator[tuple[Node, str]]:
    """Like `fit_columns`, for a table that loses these cells. Part of a column changes nothing."""
    rows = list(map(cell_columns, table.flow()))
    gone = {at for row in rows for cell, columns in row.items() if cell in removed for at in columns}
    widths = column_widths(table)
    new_index = list(accumulate((at not in gone for at in range(len(widths))), initial=0))
    if gone and is_rectangular(table):
        kept = {
            cell: range(new_index[columns.start], new_index[columns.stop])
            for row in rows
            for cell, columns in row.items()
            if cell not in removed
        }
        if all(kept.values()):
            yield from fit_columns(table, [each for at, each in enumerate(widths) if at not in gone], kept)
