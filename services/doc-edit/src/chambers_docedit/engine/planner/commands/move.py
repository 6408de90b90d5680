"""The `move` command. As in Word, a move is the text deleted in one place and inserted in another."""

from collections.abc import Iterator, Set
from typing import Literal

from chambers_docedit.engine.model import steps
from chambers_docedit.engine.model.atoms import attached_nodes
from chambers_docedit.engine.model.cells import cell_around, row_around
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.moves import contained_markers, is_deleted, is_live
from chambers_docedit.engine.model.sections import section_of
from chambers_docedit.engine.planner.blocks import operations
from chambers_docedit.engine.planner.blocks.copier import NodeCopier
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import CommandError, Status, invalid, unsupported
from chambers_docedit.engine.planner.schema import ShortText, TargetedCommand
from chambers_docedit.engine.planner.text.warnings import check_no_embedded_content
from chambers_word.document.text import positions, text_of, with_offsets
from chambers_word.markup.revisions import parse_marker, span_marker
from chambers_word.tree import (
    MOVE_SUFFIX,
    OBJECT_CHAR,
    Atom,
    AtomRole,
    Node,
    Span,
    Suggestion,
    find_suggestion,
    merge_attrs,
)


class Move(TargetedCommand):
    """Move the target block, with its sub-clauses, formatting and bookmarks, as one suggestion. It keeps its
    level. Its text cannot be changed until a lawyer has decided the move."""

    type: Literal["move"]
    to_block_id: ShortText
    """A clause moved after a clause goes after its sub-clauses."""
    position: Literal["before", "after"]


def plan_move(ctx: CommandContext, command: Move) -> None:
    document, before = ctx.document, command.position == "before"
    head = ctx.block = ctx.targets.block(command)
    section = section_of(document, head)
    nodes = section[: section.index(operations.end_of_section(document, head)) + 1]
    target = _find_destination(ctx, command, nodes)
    beside = operations.insertion_neighbour(document, head, target, before=before)
    current_neighbour = next(document.after(nodes[-1]) if before else document.before(head), None)
    if beside is current_neighbour or beside in nodes:
        return
    for node in nodes:
        operations.check_native_node(document, node)
    _check_cell_keeps_text(document, nodes, target)
    copies = move_out(ctx, nodes)
    _join_list(document, copies, target)
    operations.insert_blocks(ctx, copies, beside, before=before)


def move_out(ctx: CommandContext, nodes: list[Node]) -> list[Node]:
    """Deletes blocks, tables or rows as the source of a move. Returns the copies for its destination."""
    document, blocks = ctx.document, [block for node in nodes for block in node.blocks()]
    _check_movable(ctx, nodes, blocks)
    if pending := sorted({each.id for each in _pending_in(document, nodes)} & {*document.suggestion_ids}):
        ctx.notes.append(f"The text moves as it now reads, so accepting this accepts {', '.join(pending)}.")
    ctx.source += MOVE_SUFFIX
    operations.delete_blocks(ctx, blocks, with_rows=any(each.children for each in nodes))
    with_text = [block for block in blocks if any(map(is_live, block.spans))]
    copier = _MoveCopier(ctx, contained_markers(with_text))
    copies = [copier.copy_node(node) for node in nodes if not is_deleted(node)]
    copier.delete_copied_markers(with_text)
    operations.insert_attachments(ctx, copier.attachments)
    ctx.moved_to = copier.copies
    return copies


def find_insertions_at_moved_text(planned: list[CommandContext]) -> dict[int, CommandError]:
    """An error, by index, for each command whose new blocks would stay behind when their target moves."""
    moves = (ctx for ctx in planned if ctx.source.endswith(MOVE_SUFFIX) and not ctx.withdrawn)
    movers = {block: ctx.index for ctx in moves for block in ctx.moved_to}
    errors = {}
    for ctx in planned:
        target = ctx.insertion_target
        if target and (index := movers.get(next(target.blocks(), target))) is not None:
            message = (
                f"Command {index} moves this block, and the new blocks would stay behind. In a later batch, "
                "insert them beside one of its new_block_ids, or beside a block that does not move."
            )
            errors[ctx.index] = CommandError(
                Status.OVERLAP_CONFLICT, message, block=target, command_index=index
            )
    return errors


def copy_comments_to_moved_text(planned: list[CommandContext]) -> None:
    """If a batch comments on text that it also moves, the comment covers that text in both places."""
    copies = {block: copy for ctx in planned if not ctx.withdrawn for block, copy in ctx.moved_to.items()}
    for step in (each for ctx in planned for each in ctx.steps) if copies else ():
        if isinstance(step, steps.SetCommentMark) and (copy := copies.get(step.block)):
            old, new = positions(step.block.spans, is_live), positions(copy.spans, is_live)
            if inside := [to for at, to in zip(old, new, strict=True) if step.at <= at < step.end]:
                copy.content = steps.BlockChange(
                    copy, [step._replace(at=inside[0], end=inside[-1] + 1)]
                ).spans


class _MoveCopier(NodeCopier):
    """Also moves bookmarks, which may appear only once in a file. Rejecting the move puts them back."""

    def __init__(self, ctx: CommandContext, contained: Set[tuple[str, str]]) -> None:
        super().__init__(ctx.document, ctx.document, ctx.batch.attachment_ids)
        self._ctx = ctx
        self._contained = contained

    def copy_node(self, node: Node) -> Node:
        copy = super().copy_node(node)
        if node.content and not any(map(is_live, node.spans)):
            copy.content = ()
        return copy

    def delete_copied_markers(self, blocks: list[Node]) -> None:
        for block in blocks:
            for at, span in with_offsets(block.spans):
                if (marker := span_marker(span)) and self._should_copy(span):
                    self._ctx.steps.append(steps.DeleteText(block, at, 1))
                    if (marker.kind, marker.id) not in self._contained:
                        last = self.copies[blocks[-1]]
                        last.content = (*last.spans, *self._move_bookmark_end(block, marker.id))

    def _should_copy(self, span: Span) -> bool:
        marker = span_marker(span)
        return is_live(span) or bool(
            marker and ((marker.kind, marker.id) in self._contained or marker.name.startswith("_Ref"))
        )

    def _move_bookmark_end(self, start: Node, bookmark_id: str) -> Iterator[Span]:
        """A cross-reference points to the clause where its bookmark starts, so the end moves with that."""
        wanted = ("bookmark", "End", bookmark_id, "")
        for node in self._ctx.document.story_of(start).walk():
            if node.type == "wordBlock" and parse_marker(xml := node.attrs.get("word", "")) == wanted:
                self._ctx.steps.append(steps.RemoveNode(node))
                yield Span(OBJECT_CHAR, {}, (), Atom(AtomRole.ANCHOR, xml))
            for at, span in with_offsets(node.spans):
                if span_marker(span) == wanted:
                    self._ctx.claim_text(node, at, at + 1)
                    self._ctx.steps.append(steps.DeleteText(node, at, 1))
                    yield Span(OBJECT_CHAR, {}, (), span.atom)


def _find_destination(ctx: CommandContext, command: Move, nodes: list[Node]) -> Node:
    document, target = ctx.document, ctx.targets.by_id("to_block_id", command.to_block_id)
    ctx.targets.check_in_section(target)
    if not {*nodes}.isdisjoint((target, *document.ancestors(target))):
        raise invalid("to_block_id", "it is one of the blocks being moved")
    if document.story_of(target) is not document.story_of(nodes[0]):
        raise invalid("to_block_id", "it is in another part of the document")
    return target


def _check_cell_keeps_text(document: EditableDocument, nodes: list[Node], target: Node) -> None:
    """Whoever moves all of a cell's text to another row almost always means to move the row."""
    row = row_around(document, nodes[0])
    cell = cell_around(document, nodes[0])
    if row is None or cell is None or row_around(document, target) in (None, row):
        return
    moved = {block for node in nodes for block in node.blocks()}
    if all(block in moved for block in cell.blocks() if text_of(block)):
        raise invalid(
            "block_id",
            "this would empty its cell into another row. To move rows, use table_op with move_row_before or "
            "move_row_after. To move only the text, insert it there and delete it here",
        )


def _check_movable(ctx: CommandContext, nodes: list[Node], blocks: list[Node]) -> None:
    for node in nodes:
        check_no_embedded_content(ctx, list(node.walk()))
    if any("wordSection" in block.attrs for block in blocks):
        raise unsupported("it contains the end of a section, whose page setup would move with it")
    if not operations.has_whole_fields(blocks):
        raise unsupported("it contains only part of a field, such as a table of contents")
    ctx.check_not_deleted(blocks[0])
    # Word records one move of a paragraph, and one deletion of a row.
    rows = (each for node in nodes for each in node.walk() if each.content is None)
    ctx.check_none_pending(blocks[0], filter(None, (find_suggestion(each, "delete") for each in rows)))
    ctx.check_none_pending(blocks[0], (each for each in _pending_in(ctx.document, nodes) if each.moved))
    ctx.check_no_split_or_join(*blocks)


def _pending_in(document: EditableDocument, nodes: list[Node]) -> Iterator[Suggestion]:
    """The changes in the nodes and in their notes."""
    for node in (each for root in nodes for each in root.walk()):
        yield from node.suggestions
        for span in node.spans:
            yield from () if span.is_anchor else span.suggestions
            yield from _pending_in(document, attached_nodes(document, span))


def _join_list(document: EditableDocument, copies: list[Node], target: Node) -> None:
    """An item that is moved into another list is numbered with that list."""
    ours, theirs = document.list_position(copies[0]), document.list_position(target)
    if not ours or not theirs or ours.num_id == theirs.num_id:
        return
    if (ours.level, ours.bullet) != (theirs.level, theirs.bullet):
        return
    for copy in copies:
        if (position := document.list_position(copy)) and position.num_id == ours.num_id:
            list_attrs = {"listId": target.attrs.get("listId", theirs.num_id), "listLevel": position.level}
            if document.definitions.list_position(list_attrs):
                copy.attrs = merge_attrs(copy.attrs, list_attrs)
