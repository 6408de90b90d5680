"""A read's options, and the blocks that they select."""

from collections.abc import Mapping
from typing import Any, Literal

from chambers_core.errors import NotFound
from chambers_core.validation import validate_model
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.sections import section_of
from chambers_docedit.engine.model.text import fold
from chambers_docedit.engine.planner.schema import NonBlankText, ShortText, StrictModel
from chambers_word.document.text import heading_level, text_of
from chambers_word.tree import Node

View = Literal["markdown", "map", "outline"]


class ReadOptions(StrictModel):
    view: View = "markdown"
    """`markdown` to read; `map` for the ids and hashes that edits need; `outline` for headings and top-level
    clauses."""
    section_node_id: ShortText | None = None
    """Only this heading's section, this clause with its sub-clauses, or this table."""
    label: ShortText | None = None
    """Only the clause with this full label, such as 8.1(a), with its sub-clauses."""
    contains: NonBlankText | None = None
    """Only the blocks that contain this text, in any letter case."""

    @property
    def narrowed(self) -> bool:
        return bool(self.section_node_id or self.label or self.contains)


def parse_options(given: Mapping[str, Any]) -> ReadOptions:
    return validate_model(ReadOptions, given, "read")


def select_blocks(document: EditableDocument, options: ReadOptions) -> list[Node]:
    """In reading order, the body's first."""
    blocks = list(document.blocks())
    if options.section_node_id:
        if (head := document.find(options.section_node_id)) is None:
            raise NotFound("No block has that section_node_id; read the outline for the ids of the sections.")
        blocks = _within(document, blocks, [head])
    if options.label:
        heads = document.blocks_with_label(options.label)
        if not heads:
            raise NotFound("Word numbers no clause so; if its label is typed, look for it with `contains`.")
        blocks = _within(document, blocks, heads)
    if options.contains:
        wanted, folded = fold(options.contains).strip(" ").lower(), document.folded
        blocks = [block for block in blocks if wanted in folded[block].lower()]
    return _outline(document, blocks) if options.view == "outline" else blocks


def _outline(document: EditableDocument, blocks: list[Node]) -> list[Node]:
    def is_top_clause(block: Node) -> bool:
        place = document.list_position(block)
        return place is not None and not place.level and not place.bullet

    return [block for block in blocks if (heading_level(block) or is_top_clause(block)) and text_of(block)]


def _within(document: EditableDocument, blocks: list[Node], heads: list[Node]) -> list[Node]:
    inside = {block for head in heads for node in section_of(document, head) for block in node.blocks()}
    return [block for block in blocks if block in inside]
