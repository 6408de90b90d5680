"""What encloses each block of a view, worked out once for each cell, row, table and note."""

from typing import NamedTuple

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.views.places import CELLS, part_of
from chambers_word.markup.elements import parse_element
from chambers_word.tables import cells_hidden_by_style as hidden_by_style
from chambers_word.tables import is_hidden_row_or_cell
from chambers_word.tree import Node


class Around(NamedTuple):
    part: str
    table: Node | None = None
    """The outermost, as is `row`."""
    row: Node | None = None
    tracked: tuple[Node, ...] = ()
    """Whatever has a suggestion of its own, innermost first."""
    unseen: bool = False
    """In a hidden row, or in a cell that is merged into another."""
    hidden_by_style: bool = False


class Surroundings:
    def __init__(self, document: EditableDocument) -> None:
        self._document = document
        self._inside: dict[Node, Around] = {}
        self._hidden_cells: set[Node] = set()

    def of(self, node: Node) -> Around:
        holder = self._document.parent(node)
        if holder not in self._inside:
            self._inside[holder] = self._enter(holder)
        return self._inside[holder]

    def _enter(self, holder: Node) -> Around:
        if holder.type in ("doc", "note", "textBox"):
            return Around(part_of(self._document, holder), tracked=(holder,) if holder.suggestions else ())
        part, table, row, tracked, unseen, hidden = self.of(holder)
        xml = holder.attrs.get("word", "")
        if holder.type in CELLS:
            unseen, hidden = unseen or is_hidden_row_or_cell(xml), holder in self._hidden_cells
        elif holder.type == "tableRow":
            unseen, row = unseen or is_hidden_row_or_cell(xml), row or holder
        elif holder.type == "table":
            table = table or holder
            if (styles := self._document.definitions.styles).tables_may_hide:
                rows = (each.flow() for each in holder.flow())
                self._hidden_cells.update(hidden_by_style(parse_element(xml, "tbl"), rows, styles))
        return Around(part, table, row, (holder, *tracked) if holder.suggestions else tracked, unseen, hidden)
