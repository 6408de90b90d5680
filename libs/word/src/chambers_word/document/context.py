"""What encloses a block: its part of the document, its table and row, and what those hide or track."""

from typing import NamedTuple

from chambers_word.document.indexed import IndexedDocument
from chambers_word.markup.wml import parse_element
from chambers_word.tables import cells_hidden_by_style, is_hidden_row_or_cell
from chambers_word.tree import BODY, Node

CELL_TYPES = ("tableCell", "tableHeader")


def part_of(document: IndexedDocument, node: Node) -> str:
    """`body`, `header1`, `footnote-2`, `box-1` and so on."""
    *inner, story = (node, *document.ancestors(node))
    parent = inner[-1] if inner and inner[-1].type in ("note", "textBox") else story
    return "body" if parent.attrs["id"] == BODY else str(parent.attrs["id"])


class BlockContext(NamedTuple):
    part: str
    table: Node | None = None
    """The outermost table. `row` is the outermost row."""
    row: Node | None = None
    tracked: tuple[Node, ...] = ()
    """The enclosing nodes that have suggestions of their own, innermost first."""
    unseen: bool = False
    """In a hidden row, or in a cell that is merged into another."""
    hidden_by_style: bool = False


class BlockContexts:
    """Computes the context once for each cell, row, table and note."""

    def __init__(self, document: IndexedDocument) -> None:
        self._document = document
        self._by_parent: dict[Node, BlockContext] = {}
        self._hidden_cells: set[Node] = set()

    def of(self, node: Node) -> BlockContext:
        parent = self._document.parent(node)
        if parent not in self._by_parent:
            self._by_parent[parent] = self._enter(parent)
        return self._by_parent[parent]

    def _enter(self, parent: Node) -> BlockContext:
        if parent.type in ("doc", "note", "textBox"):
            return BlockContext(
                part_of(self._document, parent), tracked=(parent,) if parent.suggestions else ()
            )
        part, table, row, tracked, unseen, hidden = self.of(parent)
        xml = parent.attrs.get("word", "")
        if parent.type in CELL_TYPES:
            unseen, hidden = unseen or is_hidden_row_or_cell(xml), parent in self._hidden_cells
        elif parent.type == "tableRow":
            unseen, row = unseen or is_hidden_row_or_cell(xml), row or parent
        elif parent.type == "table":
            table = table or parent
            if (styles := self._document.definitions.styles).tables_may_hide:
                rows = (each.flow() for each in parent.flow())
                self._hidden_cells.update(cells_hidden_by_style(parse_element(xml, "tbl"), rows, styles))
        return BlockContext(
            part, table, row, (parent, *tracked) if parent.suggestions else tracked, unseen, hidden
        )
