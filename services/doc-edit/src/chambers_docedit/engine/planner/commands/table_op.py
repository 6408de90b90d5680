"""The `table_op` command."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from chambers_docedit.engine.model.cells import narrow_width
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.steps import InsertNodes, UpdateNode
from chambers_docedit.engine.model.text import PLACEHOLDER
from chambers_docedit.engine.planner.blocks import templates
from chambers_docedit.engine.planner.blocks.copier import strip_unique_ids
from chambers_docedit.engine.planner.blocks.operations import (
    assign_ids,
    delete_blocks,
    delete_cell,
    insert_nodes,
    mark_inserted,
)
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import CommandError, invalid, unsupported
from chambers_docedit.engine.planner.schema import TargetedCommand, Text
from chambers_docedit.engine.planner.text.tick_boxes import LEADING_BOX
from chambers_word.columns import cell_columns, column_widths, fit_columns, is_rectangular
from chambers_word.document.text import length_of, text_of
from chambers_word.tables import is_merged_left, remove_table_property, vertical_merges
from chambers_word.tree import Attrs, Node, Span, find_suggestion, merge_attrs, merge_spans

_HEADER_ROW = "tblHeader"
_MAX_COLUMNS = 63
_MAX_ROWS = 5000


class TableOp(TargetedCommand):
    """Add a row or a column beside the target's, in its format, or delete the target's. Send rows first."""

    type: Literal["table_op"]
    op: Literal[
        "insert_row_before", "insert_row_after", "delete_row",
        "insert_column_before", "insert_column_after", "delete_column",
    ]  # fmt: skip
    cells: Annotated[list[Text], Field(max_length=_MAX_ROWS)] | None = None
    """Plain text for each new cell, a column's header included."""

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        if self.cells and self.op.startswith("delete"):
            raise invalid("cells", "use it only with a new row or column")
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
    table = next(each for each in document.ancestors(row) if each.type == "table")
    if command.op == "delete_row":
        delete_blocks(ctx, list(row.blocks()), with_rows=True)
    elif command.op == "delete_column":
        _delete_column(ctx, table, _find_column(ctx, table, row, block))
    elif "column" in command.op:
        _insert_column(ctx, command, table, _find_column(ctx, table, row, block))
    else:
        _insert_row(ctx, command, table, row)


def _insert_row(ctx: CommandContext, command: TableOp, table: Node, row: Node) -> None:
    document = ctx.document
    _claim_grid(ctx, table, "row")
    if pending := next((each for cell in row.flow() for each in cell.suggestions if not each.imported), None):
        raise unsupported(
            f"suggestion {pending.id} changes its columns; withdraw that, add the row, and then send it again"
        )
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
    new_cells = [_new_cell(ctx, cell, text) for cell, text in zip(cells, texts, strict=True)]
    ctx.batch.terms.apply_in_new(new_cells)
    insert_nodes(ctx, [Node(row.type, attrs, new_cells)], row, before=before)


def _claim_grid(ctx: CommandContext, table: Node, shared: str | None) -> None:
    """A new row or column is built from the table as it was before the batch."""
    ctx.shared_claim = shared
    try:
        ctx.claim_attrs(table, {"word": None})
    except CommandError as error:
        earlier = error.details["command_index"]
        error.message = f"Command {earlier} changes this table too. Send rows first, then a column a batch."
        raise


def _find_column(ctx: CommandContext, table: Node, row: Node, block: Node) -> range:
    """The columns of the grid that the target's cell covers, if the table's columns can be changed."""
    ctx.targets.check_in_section(table)
    ctx.check_unlocked(table)
    ctx.check_not_deleted(block)
    cells = [cell for each in table.flow() for cell in each.flow()]
    if not is_rectangular(table) or any(map(is_merged_left, cells)):
        raise unsupported("the rows of this table do not share one set of columns")
    found = (each for node in (table, *cells) for each in node.suggestions)
    ctx.check_none_pending(block, (each for each in found if each.imported))
    around = set(ctx.document.ancestors(block))
    return next(columns for cell, columns in cell_columns(row).items() if cell in around)


def _delete_column(ctx: CommandContext, table: Node, columns: range) -> None:
    """A cell that also covers other columns stays. Accepting the deletion makes it narrower."""
    rows = list(map(cell_columns, table.flow()))
    ctx.check_none_pending(table, table.suggestions)
    _claim_grid(ctx, table, "delete_column")
    deleted = {cell for row in rows for cell, own in row.items() if {*own} <= {*columns}}
    for row in rows:
        others = (cell for cell in row if cell not in deleted and not find_suggestion(cell, "delete"))
        if all(ctx.batch.claimants.get(cell) for cell in others):
            raise unsupported("a row would have no cell left; delete that row or the table instead")
        for cell in filter(deleted.__contains__, row):
            delete_cell(ctx, cell)


def _insert_column(ctx: CommandContext, command: TableOp, table: Node, columns: range) -> None:
    before, rows = command.op == "insert_column_before", list(table.flow())
    deletions = (find_suggestion(cell, "delete") for row in rows for cell in row.flow())
    ctx.check_none_pending(table, filter(None, deletions))
    _claim_grid(ctx, table, None)
    shares, at = column_widths(table), columns.start if before else columns.stop
    if len(shares) >= _MAX_COLUMNS:
        raise unsupported(f"a table in Word has at most {_MAX_COLUMNS} columns")
    live = [row for row in rows if not find_suggestion(row, "delete")]
    if command.cells and len(command.cells) != len(live):
        raise invalid("cells", f'the table has {len(live)} row(s), so give as many, with "" for an empty one')
    texts = dict(zip(live, command.cells or (), strict=False))
    widths = [sum(shares[columns.start : columns.stop]) // len(columns)]
    gap = columns.stop if before else columns.start - 1
    spacers = _spacer_cells(ctx.document, rows, gap, len(shares))
    if spacers:
        widths.insert(before, shares[gap])
    shares[at:at], count = widths, len(widths)
    placed: dict[Node, range] = {}
    added: dict[Node, list[Node]] = {}
    for number, row in enumerate(rows, 1):
        ctx.claim_text(row, 0, 0)
        for cell, own in cell_columns(row).items():
            placed[cell] = range(own.start + count * (own.start >= at), own.stop + count * (own.stop > at))
            if own.start < at < own.stop and texts.get(row):
                raise invalid("cells", f'a merged cell covers the new column in row {number}; give "" there')
            if at == (own.start if before else own.stop):
                added[cell] = [_new_cell(ctx, cell, texts.get(row, ""))]
                if spacers:
                    added[cell].insert(before, _new_cell(ctx, spacers[row], ""))
                placed |= {new: range(start, start + 1) for start, new in enumerate(added[cell], at)}
    new_cells = [cell for cells in added.values() for cell in cells]
    ctx.batch.terms.apply_in_new(new_cells)
    for node, xml in list(fit_columns(table, shares, placed)):
        if not ctx.document.has_node(node):
            node.attrs = {**node.attrs, "word": xml}
        elif xml != node.attrs.get("word"):
            change = ctx.suggest("format").as_format_change(node.attrs, {**node.attrs, "word": xml})
            ctx.steps.append(UpdateNode(node, {"word": xml}, (change,)))
    mark_inserted(new_cells, insertion := ctx.suggest("insert"))
    assign_ids(new_cells, ctx.batch.block_ids)
    for cell in new_cells:
        cell.suggestions = (insertion,)
    ctx.steps += [InsertNodes(beside, tuple(cells), before) for beside, cells in added.items()]
    filled = [cells[0 if before else -1] for cells in added.values()]
    ctx.block = next(filled[0].blocks())
    ctx.details["new_block_ids"] = [block.attrs["id"] for cell in filled for block in cell.blocks()]


def _spacer_cells(document: EditableDocument, rows: list[Node], column: int, count: int) -> dict[Node, Node]:
    """Each row's cell, if this column only keeps two others apart, as between the parties' signatures."""
    cells = {row: list(row.flow()) for row in rows}
    if (
        not 0 < column < count - 1
        or count >= _MAX_COLUMNS - 1
        or any(len(each) != count for each in cells.values())
    ):
        return {}
    found = {row: each[column] for row, each in cells.items()}
    is_spacer = (
        narrow_width(document, each) and not any(map(text_of, each.blocks())) for each in found.values()
    )
    return found if all(is_spacer) else {}


def _new_cell(ctx: CommandContext, template: Node, text: str) -> Node:
    """Each line is a paragraph if it is a tick box's, or if the template cell has several paragraphs."""
    blocks = [each for each in template.flow() if each.content is not None] or [templates.empty_paragraph()]
    blocks = list(filter(text_of, blocks)) or blocks[:1]
    lines = text.split("\n")
    if not (blocks[1:] or any(map(LEADING_BOX.match, lines))):
        lines = [text]
    paragraphs = [_new_line(ctx, blocks[min(n, len(blocks) - 1)], line) for n, line in enumerate(lines)]
    return Node(template.type, _copy_attrs(template, omit="vMerge"), paragraphs)


def _new_line(ctx: CommandContext, like: Node, text: str) -> Node:
    batch = ctx.batch
    if LEADING_BOX.match(text) and not LEADING_BOX.match(text_of(like)):
        table = (each for each in ctx.document.ancestors(ctx.block or like) if each.type == "table")
        like = next((each for each in next(table).blocks() if LEADING_BOX.match(text_of(each))), like)
    attrs = templates.paragraph_format_of(like)
    paragraph = templates.paragraph_like(ctx.document.definitions.styles, attrs, (Span(text, {}),), like)
    spans = batch.tick_boxes.in_paragraph(paragraph.spans)
    if text and PLACEHOLDER.fullmatch(text_of(like)):
        # The text looks as it would if it filled that placeholder.
        filling = (0, length_of(like.spans), text)
        spans = batch.terms.apply_in_block(like, batch.span_index(like), filling, spans)
    paragraph.content = merge_spans(spans)
    return paragraph


def _copy_attrs(template: Node, *, omit: str | None) -> Attrs:
    """`omit` is a Word property to leave out."""
    xml = template.attrs.get("word") and strip_unique_ids(template.attrs["word"])
    if xml and omit:
        xml = remove_table_property(xml, omit)
    return merge_attrs(template.attrs, {"id": None, "word": xml})
