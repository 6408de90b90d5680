"""What encloses a block: its part of the document, its table and row, and what those hide or track."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from chambers_word.document.indexed import IndexedDocument
from chambers_word.formatting.runs import is_hidden
from chambers_word.markup.wml import W, is_on, parse_element
from chambers_word.opc.headers import printed_parts
from chambers_word.reading.story_reader import story_parts
from chambers_word.tables import is_hidden_row_or_cell, styled_cells
from chambers_word.tree import BODY, Node, Span, find_suggestion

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
    """In a hidden row, a merged-away cell, an unprinted header, or a note with a hidden `anchor` or none."""
    effects: frozenset[str] = frozenset()
    """What the table's style does to the text of this cell, as `run_effects` takes it."""
    anchor: Span | None = None
    """The note's reference or the text box's drawing. Deleting it deletes the block too."""


class BlockContexts:
    """Computes the context once for each cell, row, table and note."""

    def __init__(self, document: IndexedDocument, *, hide_unprinted: bool = True) -> None:
        """A comparison turns `hide_unprinted` off, since it reports which headers print by section."""
        self._document, self._hide_unprinted = document, hide_unprinted
        self._by_parent: dict[Node, BlockContext] = {}
        self._effects: dict[Node, set[str]] = defaultdict(set)

    def of(self, node: Node) -> BlockContext:
        parent = self._document.parent(node)
        if parent not in self._by_parent:
            self._by_parent[parent] = self._enter(parent)
        return self._by_parent[parent]

    def _enter(self, parent: Node) -> BlockContext:
        styles = self._document.definitions.styles
        if parent.type in ("doc", "note", "textBox"):
            tracked: tuple[Node, ...] = (parent,) if parent.suggestions else ()
            part = part_of(self._document, parent)
            if parent.type == "doc" or part not in self.anchors:
                return BlockContext(
                    part, tracked=tracked, unseen=parent.type == "note" or self._is_unprinted(part)
                )
            block, span = self.anchors[part]
            unseen = is_hidden(span.marks, styles, block.attrs.get("styleId"))
            unseen = unseen or self._is_unprinted(self._document.story_of(block).attrs["id"])
            return BlockContext(part, tracked=tracked, unseen=unseen, anchor=span)
        part, table, row, tracked, unseen, effects, anchor = self.of(parent)
        xml = parent.attrs.get("word", "")
        if parent.type in CELL_TYPES:
            unseen, effects = unseen or is_hidden_row_or_cell(xml), frozenset(self._effects.get(parent, ()))
        elif parent.type == "tableRow":
            unseen, row = unseen or is_hidden_row_or_cell(xml), row or parent
        elif parent.type == "table":
            table = table or parent
            for name in styles.table_effects:
                rows = (each.flow() for each in parent.flow())
                for cell, setting in styled_cells(parse_element(xml, "tbl"), rows, styles, name):
                    effect = {"vanish": "hidden", "vertAlign": setting.get(W + "val", "")}.get(name, name)
                    self._effects[cell].update([effect] * is_on(setting))
        tracked = (parent, *tracked) if parent.suggestions else tracked
        return BlockContext(part, table, row, tracked, unseen, effects, anchor)

    def _is_unprinted(self, story: str) -> bool:
        return self._hide_unprinted and story.startswith(("header", "footer")) and story in self._unprinted

    @cached_property
    def _unprinted(self) -> set[str]:
        package = self._document.definitions.package
        return {story for story, part in story_parts(package) if part not in printed_parts(package)}

    @cached_property
    def anchors(self) -> dict[str, tuple[Node, Span]]:
        """By the id of the note or text box. A moved anchor is in two places, and the new one counts."""
        found: dict[str, tuple[Node, Span]] = {}
        for block in self._document.blocks():
            for span in block.spans:
                for part in span.atom.attached if span.atom else ():
                    if part not in found or not find_suggestion(span, "delete"):
                        found[part] = block, span
        return found
