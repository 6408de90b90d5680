"""Puts new blocks, tables and rows among those that are there, named and marked as inserted."""

from collections.abc import Iterable
from dataclasses import replace

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.sections import section_of
from chambers_docedit.engine.model.steps import InsertNodes
from chambers_docedit.engine.planner.blocks.builder import empty_paragraph
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import unsupported
from chambers_word.document.text import heading_level, text_of
from chambers_word.ids import BlockIds
from chambers_word.tables import ensure_row_property
from chambers_word.tree import Node, Suggestion, accepted_text, find_suggestion

_UNDER_ANY_CLAUSE = 9


def neighbour_for(document: EditableDocument, new: Node, target: Node, *, before: bool) -> Node:
    """A clause that is to follow a clause follows its sub-clauses."""
    return target if before or not _is_peer(document, new, target) else end_of_section(document, target)


def end_of_section(document: EditableDocument, head: Node) -> Node:
    """Ahead of any empty lines and breaks that part it from what follows."""
    return next((node for node in reversed(section_of(document, head)) if not _is_empty(node)), head)


def place_blocks(draft: CommandContext, nodes: list[Node], beside: Node, *, before: bool) -> None:
    document = draft.document
    left = next(document.before(beside), None) if before else beside
    right = beside if before else next(document.after(beside), None)
    draft.refuse_breaks(left)
    if left:
        draft.claim_gap(left, closing=False)
    place_nodes(draft, pad_tables(nodes, left, right), beside, before=before)


def place_nodes(draft: CommandContext, nodes: list[Node], beside: Node, *, before: bool) -> None:
    """Blocks, tables or rows, as a tracked insertion."""
    _refuse_closed(draft, beside)
    mark_inserted(nodes, draft.suggest("insert"))
    assign_ids(nodes, draft.batch.block_ids)
    blocks = [block for node in nodes for block in node.blocks()]
    first = draft.block = next(filter(text_of, blocks), blocks[0])
    place = draft.document.list_position(first) if nodes[0].type != "tableRow" else None
    depth = place.level if place else heading_level(first) or _UNDER_ANY_CLAUSE
    draft.steps.append(InsertNodes(beside, tuple(nodes), before, depth))
    draft.carried["new_block_ids"] = [block.attrs["id"] for block in blocks]


def pad_tables(nodes: list[Node], left: Node | None, right: Node | None) -> list[Node]:
    """Word joins tables that touch, and no cell or page may end with one."""
    opens = nodes[0].content is None and left is not None and left.content is None
    closes = nodes[-1].content is None and (right is None or right.content is None)
    return [empty_paragraph()] * opens + nodes + [empty_paragraph()] * closes


def assign_ids(nodes: Iterable[Node], ids: BlockIds) -> None:
    """Give new nodes the ids that they would get on being read from a file."""
    for node in nodes:
        assign_ids(node.children, ids)
        seed = node.type + "".join(child.attrs["id"] for child in node.children[:1])
        node.attrs = {
            "id": ids.for_seed(seed) if node.content is None else ids.for_paragraph(node.spans),
            **node.attrs,
        }


def mark_inserted(nodes: Iterable[Node], insertion: Suggestion) -> None:
    """Mark new nodes as inserted."""
    for outer, node in ((each, inner) for each in nodes for inner in each.walk()):
        if node.content is not None:
            stated = replace(insertion, text=accepted_text(node.spans))
            node.content = tuple(
                span if span.is_anchor else span.with_suggestions(stated) for span in node.spans
            )
        if node.type == "tableRow" and "word" in node.attrs:
            node.attrs = {**node.attrs, "word": ensure_row_property(node.attrs["word"])}
        if node.type == "tableRow" or (node.content is not None and node is outer):
            node.suggestions = (insertion,)


def _is_peer(document: EditableDocument, new: Node, target: Node) -> bool:
    """Whether the new block starts a clause or section of the target's rank, or of a higher one."""
    ours, theirs = document.list_position(new), document.list_position(target)
    if ours and theirs and ours.family == theirs.family:
        return ours.level <= theirs.level
    return 0 < heading_level(new) <= heading_level(target)


def _is_empty(node: Node) -> bool:
    return node.content is not None and not text_of(node)


def _refuse_closed(draft: CommandContext, beside: Node) -> None:
    if beside.type != "codeBlock":
        draft.refuse_locked(beside)
    for each in draft.document.ancestors(beside):
        if each.type != "contentControl" and (deletion := find_suggestion(each, "delete")):
            raise unsupported(f"suggestion {deletion.id} deletes its row")
        if each.type == "tableRow":
            # Clashes with a command of this batch that deletes the row, and with no other.
            draft.claim_text(each, 0, 0)
