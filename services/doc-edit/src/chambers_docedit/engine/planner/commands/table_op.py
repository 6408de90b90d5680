"""The `table_op` command."""

from itertools import chain
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from chambers_docedit.engine.model.cells import narrow_width, row_around
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.steps import InsertNodes, UpdateNode
from chambers_docedit.engine.model.text import PLACEHOLDER
from chambers_docedit.engine.model.tick_boxes import LEADING_BOX
from chambers_docedit.engine.planner.blocks import templates
from chambers_docedit.engine.planner.blocks.copier import strip_unique_ids
from chambers_docedit.engine.planner.blocks.operations import (
    assign_ids,
    delete_blocks,
    delete_cell,
    has_whole_fields,
    insert_nodes,
    mark_inserted,
)
from chambers_docedit.engine.planner.commands.move import move_out
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import CommandError, invalid, unsupported
from chambers_docedit.engine.planner.schema import ShortText, TargetedCommand, Text
from chambers_docedit.engine.planner.text.redliner import Redliner
from chambers_docedit.engine.planner.text.warnings import check_fits
from chambers_word.columns import cell_columns, column_widths, fit_columns, is_rectangular
from chambers_word.document.text import length_of, text_of
from chambers_word.tables import is_merged_left, remove_table_property, vertical_merges
from chambers_word.tree import Attrs, Node, Span, find_suggestion, merge_attrs, merge_spans

_HEADER_ROW = "tblHeader"
_MAX_COLUMNS = 63
_MAX_ROWS = 5000


class TableOp(TargetedCommand):
    """Add a row or a column beside the target's, in its format, or move or delete the target's."""

    type: Literal["table_op"]
    op: Literal[
        "insert_row_before", "insert_row_after", "move_row_before", "move_row_after", "delete_row",
        "insert_column_before", "insert_column_after", "delete_column",
    ]  # fmt: skip
    cells: Annotated[list[Text], Field(max_length=_MAX_ROWS)] | None = None
    """Plain text for each new cell, a column's header included."""
    like_block_id: ShortText | None = None
    """A new row takes this row's cells and format."""
    to_block_id: ShortText | None = None
    through_block_id: ShortText | None = None
    """The last row to move."""

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        if self.cells and not self.op.startswith("insert"):
            raise invalid("cells", "use it only with a new row or column")
        if self.like_block_id and not self.op.startswith("insert_row"):
            raise invalid("like_block_id", "use it only with a new row")
        if bool(self.to_block_id) != self.op.startswith("move"):
            raise invalid("to_block_id", "give it to move rows, and only then")
        if self.through_block_id and not self.to_block_id:
            raise invalid("through_block_id", "use it only to move rows; `delete` takes a range of rows")
        return self


def plan_table_op(ctx: CommandContext, command: TableOp) -> None:
    document = ctx.document
    block = ctx.block = ctx.targets.block(command)
    if (row := row_around(document, block)) is None:
        raise invalid("block_id", "the target is not in a table")
    ctx.targets.check_in_section(row)
    if any(cell.attrs.get("rowspan", 1) > 1 for each in document.parent(row).flow() for cell in each.flow()):
        raise unsupported("the editor that made this table has merged some of its rows")
    table = next(each for each in document.ancestors(row) if each.type == "table")
    try:
        if command.op == "delete_row":
            _delete_row(ctx, row)
        elif command.op == "delete_column":
            _delete_column(ctx, table, _find_column(ctx, table, row, block))
        elif "column" in command.op:
            _insert_column(ctx, command, table, _find_column(ctx, table, row, block))
        elif command.op.startswith("move"):
            _move_rows(ctx, command, table, row)
        else:
            _insert_row(ctx, command, table, row)
    except CommandError as error:
        if (earlier := error.details.get("command_index")) is not None:
            error.message = f"Command {earlier} changes this table too. Send this in a later batch."
        raise


def _is_deleted(ctx: CommandContext, node: Node) -> bool:
    """Whether a pending suggestion, or an earlier command of the batch, deletes this row or cell."""
    steps = (step for earlier in ctx.batch.planned for step in earlier.steps if isinstance(step, UpdateNode))
    added = (each for step in steps if step.node is node for each in step.add)
    return any(each.kind == "delete" for each in chain(node.suggestions, added))


def _delete_row(ctx: CommandContext, row: Node) -> None:
    """A cell that is deleted with its column is left as it is, because Word deletes text only once."""
    # Its cell in a new column cannot be withdrawn by itself.
    ctx.adds_to_own = any(find_suggestion(cell, "insert") for cell in row.flow())
    left = [cell for cell in row.flow() if not _is_deleted(ctx, cell)]
    if left == list(row.flow()) or _is_deleted(ctx, row) or vertical_merges(row):
        delete_blocks(ctx, list(row.blocks()), with_rows=True)
        return
    ctx.claim_text(row, -1, 1)
    whole_fields = has_whole_fields(list(row.blocks()))
    for block in (block for cell in left for block in cell.blocks()):
        end = length_of(block.spans)
        ctx.check_range_not_own(block, 0, end)
        ctx.check_unlocked(block, [(0, end)])
        ctx.claim_subtree(block)
        Redliner(ctx, block).mark_deleted(0, end, with_objects=True, with_ends=whole_fields)
    ctx.steps.append(UpdateNode(row, {}, add=(ctx.suggest("delete"),)))


def _other_row(ctx: CommandContext, table: Node, field: str, block_id: str) -> Node:
    """The row of this table that holds the block."""
    around = set(ctx.document.ancestors(ctx.targets.by_id(field, block_id)))
    if (row := next(filter(around.__contains__, table.flow()), None)) is None:
        raise invalid(field, "it is not in a row of the target's table")
    return row


def _insert_row(ctx: CommandContext, command: TableOp, table: Node, row: Node) -> None:
    like = _other_row(ctx, table, "like_block_id", command.like_block_id) if command.like_block_id else row
    before, cells = command.op == "insert_row_before", list(like.flow())
    below = _claim_place(ctx, table, row, [like], before=before)
    texts = command.cells or [""] * len(cells)
    if len(texts) != len(cells):
        raise invalid(
            "cells",
            f'the row has {len(cells)} cell(s), so give as many, with "" for an empty one, '
            "or name a row of the right shape in like_block_id",
        )
    if any(text and is_merged_left(cell) for cell, text in zip(cells, texts, strict=True)):
        raise unsupported("one of those cells is merged into the one before it, and would not show its text")
    for cell, text in zip(cells, texts, strict=True):
        check_fits(ctx, cell, text)
    # A row under the last header row is not a header, and must not repeat on every page.
    attrs = _copy_attrs(like, omit=None if _is_header(below) else _HEADER_ROW)
    new_cells = [_new_cell(ctx, cell, text) for cell, text in zip(cells, texts, strict=True)]
    ctx.batch.terms.apply_in_new(new_cells)
    insert_nodes(ctx, [Node(row.type, attrs, new_cells)], row, before=before)


def _move_rows(ctx: CommandContext, command: TableOp, table: Node, first: Node) -> None:
    """Word tracks no move of a row, so the rows are deleted and inserted, and their text is moved."""
    rows, before = list(table.flow()), command.op == "move_row_before"
    beside = _other_row(ctx, table, "to_block_id", command.to_block_id or "")
    ctx.targets.check_in_section(beside)
    through = command.through_block_id
    last = _other_row(ctx, table, "through_block_id", through) if through else first
    ctx.targets.check_in_section(last)
    start, end = rows.index(first), rows.index(last) + 1
    if not (moved := rows[start:end]):
        raise invalid("through_block_id", "it comes before the first block")
    if beside in moved:
        raise invalid("to_block_id", "it is in one of the rows being moved")
    if rows.index(beside) + (not before) in (start, end):
        return
    if any(ctx.document.parent(each) is not table for each in moved):
        raise unsupported("a row is in a content control, which would stay behind")
    if any(vertical_merges(first).values()):
        raise unsupported("a cell of its row is merged with one in a row that would stay")
    changes = (each for row in (beside, *moved) for cell in row.flow() for each in cell.suggestions)
    if pending := next((each for each in changes if each.kind != "format"), None):
        raise unsupported(f"suggestion {pending.id} changes its columns, and a lawyer must decide that first")
    below = _claim_place(ctx, table, beside, moved, before=before)
    copies = move_out(ctx, moved)
    if _is_header(first) != _is_header(below):
        ctx.notes.append("A header row repeats on each page only if no other kind of row is above it.")
    insert_nodes(ctx, copies, beside, before=before)


def _is_header(row: Node | None) -> bool:
    return row is not None and _HEADER_ROW in row.attrs.get("word", "")


def _claim_place(
    ctx: CommandContext, table: Node, beside: Node, models: list[Node], *, before: bool
) -> Node | None:
    """Checks that rows shaped like `models` can go there. Returns the row that will be below them."""
    _claim_grid(ctx, table, "row")
    ctx.insertion_target = beside
    found = (each for row in (beside, *models) for cell in row.flow() for each in cell.suggestions)
    if pending := next((each for each in found if not each.imported), None):
        raise unsupported(
            f"suggestion {pending.id} changes its columns; withdraw that, send this, and then send that again"
        )
    below = beside if before else next(ctx.document.after(beside), None)
    if below and any(vertical_merges(below).values()):
        raise unsupported("the new row would cut through cells that are merged vertically")
    return below


def _claim_grid(ctx: CommandContext, table: Node, shared: str | None) -> None:
    """A new row or column is built from the table as it was before the batch."""
    ctx.shared_claim = shared
    ctx.claim_attrs(table, {"word": None})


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
    # The cell of a new row cannot be withdrawn by itself.
    ctx.adds_to_own = True
    for row, cells in zip(table.flow(), rows, strict=True):
        if all(cell in deleted or _is_deleted(ctx, cell) for cell in cells):
            raise unsupported("a row would have no cell left; delete that row or the table instead")
        if moving := next((each for each in row.suggestions if each.moved), None):
            raise unsupported(f"suggestion {moving.id} moves its rows, and a lawyer must decide that first")
        for cell in filter(deleted.__contains__, cells):
            if not _is_deleted(ctx, row):
                delete_cell(ctx, cell)
            elif not _is_deleted(ctx, cell):
                # Its text is deleted with the row.
                ctx.steps.append(UpdateNode(cell, {}, add=(ctx.suggest("delete"),)))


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
