"""`table_op`."""

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.planner.blocks.builder import empty_paragraph, format_of, set_like
from chambers_docedit.engine.planner.blocks.copier import unrepeated
from chambers_docedit.engine.planner.blocks.deleting import strike_blocks
from chambers_docedit.engine.planner.blocks.operations import place_nodes
from chambers_docedit.engine.planner.commands.rearranging import TableOp
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import invalid, unsupported
from chambers_word.document.text import text_of
from chambers_word.tables import is_merged_left, remove_table_property, vertical_merges
from chambers_word.tree import Attrs, Node, Span, merge_attrs

_REPEATS = "tblHeader"


def table_op(draft: CommandContext, command: TableOp) -> None:
    document = draft.document
    block = draft.block = draft.targets.block(command)
    row = next((each for each in document.ancestors(block) if each.type == "tableRow"), None)
    if row is None:
        raise invalid("block_id", "the target is not in a table")
    draft.targets.confine(row)
    if any(cell.attrs.get("rowspan", 1) > 1 for each in document.parent(row).flow() for cell in each.flow()):
        raise unsupported("the editor that made this table has merged some of its rows")
    if command.op == "delete_row":
        strike_blocks(draft, list(row.blocks()), with_rows=True)
        return
    before, cells = command.op == "insert_row_before", list(row.flow())
    texts = command.cells or [""] * len(cells)
    if len(texts) != len(cells):
        raise invalid("cells", f'the row has {len(cells)} cell(s), so give as many, with "" for an empty one')
    below = row if before else next(document.after(row), None)
    if below and any(vertical_merges(below).values()):
        raise unsupported("the new row would cut through cells that are merged down the table")
    if any(text and is_merged_left(cell) for cell, text in zip(cells, texts, strict=True)):
        raise unsupported("one of those cells is merged into the one before it, and would not show its text")
    # A row under the last heading row is no heading, and must not repeat on every page.
    heading = below is not None and _REPEATS in below.attrs.get("word", "")
    new = [_cell(document, cell, text) for cell, text in zip(cells, texts, strict=True)]
    place_nodes(draft, [Node(row.type, _like(row, None if heading else _REPEATS), new)], row, before=before)


def _cell(document: EditableDocument, model: Node, text: str) -> Node:
    blocks = [each for each in model.flow() if each.content is not None] or [empty_paragraph()]
    first = next(filter(text_of, blocks), blocks[0])
    paragraph = set_like(document.definitions.styles, format_of(first), (Span(text, {}),), first)
    return Node(model.type, _like(model, "vMerge"), [paragraph])


def _like(model: Node, but: str | None) -> Attrs:
    xml = model.attrs.get("word") and unrepeated(model.attrs["word"])
    return merge_attrs(
        model.attrs, {"id": None, "word": remove_table_property(xml, but) if xml and but else xml}
    )
