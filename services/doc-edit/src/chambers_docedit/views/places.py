"""Where a block stands: in which part of the document, and in which cell."""

from itertools import islice
from typing import NamedTuple

from chambers_docedit.model.document import Document
from chambers_word.tree import BODY, Node

CELLS = ("tableCell", "tableHeader")
_NEARBY = 20


class Cell(NamedTuple):
    table: Node
    row: int
    column: int


def part_of(document: Document, node: Node) -> str:
    """`body`, `header1`, `footnote-2`, `box-1` and so on."""
    *inner, story = (node, *document.ancestors(node))
    holder = inner[-1] if inner and inner[-1].type in ("note", "textBox") else story
    return "body" if holder.attrs["id"] == BODY else str(holder.attrs["id"])


def whereabouts(document: Document, node: Node) -> str:
    """For a person: the clause's label, the one that it follows, or the name of its part."""
    if (label := document.labels.get(node)) and label.full:
        return label.full
    if (part := part_of(document, node)) != "body":
        return part
    earlier = filter(None, map(document.labels.get, islice(document.before(node), _NEARBY)))
    in_table = any(each.type == "table" for each in document.ancestors(node))
    return next((f"after {each.full}" for each in earlier if each.full), "in a table" * in_table)


class Grid:
    """Counts rows and columns from 1, each table once."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._cells: dict[Node, Cell] = {}

    def cell_of(self, block: Node) -> Cell | None:
        around = self._document.ancestors(block)
        cell = next((each for each in around if each.type in CELLS), None)
        table = next((each for each in around if each.type == "table"), None)
        if cell is None or table is None:
            return None
        if cell not in self._cells:
            for row_number, row in enumerate(table.flow(), 1):
                self._cells |= {
                    each: Cell(table, row_number, column) for column, each in enumerate(row.flow(), 1)
                }
        return self._cells.get(cell)
