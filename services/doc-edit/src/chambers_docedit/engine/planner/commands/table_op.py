"""The `table_op` command."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.planner.blocks import templates
from chambers_docedit.engine.planner.blocks.copier import strip_unique_ids
from chambers_docedit.engine.planner.blocks.operations import delete_blocks, insert_nodes
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import invalid, unsupported
from chambers_docedit.engine.planner.schema import TargetedCommand, Text
from chambers_word.document.text import text_of
from chambers_word.tables import is_merged_left, remove_table_property, vertical_merges
from chambers_word.tree import Attrs, Node, Span, merge_attrs

_HEADER_ROW = "tblHeader"


class TableOp(TargetedCommand):
    """Add a row beside the one that the target is in, in that row's format, or delete that row."""

    type: Literal["table_op"]
    op: Literal["insert_row_before", "insert_row_after", "delete_row"]
    cells: Annotated[list[Text], Field(max_length=63)] | None = None
    """Plain text for each cell of the new row. Without it, they are empty."""

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        if self.cells and self.op == "delete_row":
            raise invalid("cells", "use it only with a new row")
        return self


def plan_table_op(ctx: CommandContext, command: TableOp) -> None:
    document = ctx.document
    block = ctx.block = ctx.targets.block(command)
    row = next((each for each in document.ancestors(block) if each.type == "tableRow"), None)
    if row is None:
        raise invalid("block_id", "the target is not in a table")
    ctx.targets.check_in_section(row)
    if any(cell.attrs.get("rowspan", 1) > 1 for each in document.parent(row).flow() for cell in each.flow()):
        raise unsupported("the editor that made this table has merged some of its rows")
    if command.op == "delete_row":
        delete_blocks(ctx, list(row.blocks()), with_rows=True)
        return
    before, cells = command.op == "insert_row_before", list(row.flow())
    texts = command.cells or [""] * len(cells)
    if len(texts) != len(cells):
        raise invalid("cells", f'the row has {len(cells)} cell(s), so give as many, with "" for an empty one')
    below = row if before else next(document.after(row), None)
    if below and any(vertical_merges(below).values()):
        raise unsupported("the new row would cut through cells that are merged vertically")
    if any(text and is_merged_left(cell) for cell, text in zip(cells, texts, strict=True)):
        raise unsupported("one of those cells is merged into the one before it, and would not show its text")
    # A row under the last header row is not a header, and must not repeat on every page.
    is_header = below is not None and _HEADER_ROW in below.attrs.get("word", "")
    attrs = _copy_attrs(row, omit=None if is_header else _HEADER_ROW)
    new_cells = [_new_cell(document, cell, text) for cell, text in zip(cells, texts, strict=True)]
    insert_nodes(ctx, [Node(row.type, attrs, new_cells)], row, before=before)


def _new_cell(document: EditableDocument, template: Node, text: str) -> Node:
    blocks = [each for each in template.flow() if each.content is not None] or [templates.empty_paragraph()]
    first = next(filter(text_of, blocks), blocks[0])
    attrs = templates.paragraph_format_of(first)
    paragraph = templates.paragraph_like(document.definitions.styles, attrs, (Span(text, {}),), first)
    return Node(template.type, _copy_attrs(template, omit="vMerge"), [paragraph])


def _copy_attrs(template: Node, *, omit: str | None) -> Attrs:
    """`omit` is a Word property to leave out."""
    xml = template.attrs.get("word") and strip_unique_ids(template.attrs["word"])
    if xml and omit:
        xml = remove_table_property(xml, omit)
    return merge_attrs(template.attrs, {"id": None, "word": xml})
