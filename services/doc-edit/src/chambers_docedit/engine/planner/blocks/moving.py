"""`move`. Word records one as the text deleted in one place and inserted in another, so we do too."""

from collections.abc import Iterator, Set

from chambers_docedit.engine.model.atoms import attached_nodes
from chambers_docedit.engine.model.change import BlockChange
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.moves import contained_markers
from chambers_docedit.engine.model.sections import section_of
from chambers_docedit.engine.model.steps import DeleteText, InsertNodes, RemoveNode, SetCommentMark
from chambers_docedit.engine.planner.blocks.copier import NodeCopier
from chambers_docedit.engine.planner.blocks.deleting import holds_whole_fields, strike_blocks
from chambers_docedit.engine.planner.blocks.operations import (
    assign_ids,
    end_of_section,
    mark_inserted,
    neighbour_for,
    place_blocks,
)
from chambers_docedit.engine.planner.blocks.structure import refuse_foreign
from chambers_docedit.engine.planner.commands.rearranging import Move
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import invalid, unsupported
from chambers_word.document.spans import positions, with_offsets
from chambers_word.markup.annotations import parse_marker, span_marker
from chambers_word.tree import MOVE_SUFFIX, OBJECT_CHAR, Atom, AtomRole, Node, Span, merge_attrs


def move(draft: CommandContext, command: Move) -> None:
    document, before = draft.document, command.position == "before"
    head = draft.block = draft.targets.block(command)
    section = section_of(document, head)
    nodes = section[: section.index(end_of_section(document, head)) + 1]
    target = _destination(draft, command, nodes)
    beside = neighbour_for(document, head, target, before=before)
    next_to = (next(document.before(head), None), next(document.after(nodes[-1]), None))[before]
    if beside is next_to or beside in nodes:
        return
    blocks = [block for node in nodes for block in node.blocks()]
    _refuse_immovable(draft, nodes, blocks)

    draft.source += MOVE_SUFFIX
    strike_blocks(draft, blocks, with_rows=any(each.children for each in nodes))
    worded = [block for block in blocks if not all(span.is_anchor for span in block.spans)]
    copier = _Mover(draft, contained_markers(worded))
    copies = [copier.copy_node(node) for node in nodes]
    copier.hand_over(worded)
    _join_list(document, copies, target)
    place_blocks(draft, copies, beside, before=before)
    for story, holder in copier.attachments:
        mark_inserted(holder.children, draft.suggest("insert"))
        assign_ids(holder.children, draft.batch.block_ids)
        draft.steps.append(InsertNodes(document.stories[story].children[-1], (holder,)))
    draft.heirs = copier.copies


def carry_comments(drafts: list[CommandContext]) -> None:
    """A comment that the batch puts on text that it moves is on that text in both places."""
    copies = {block: copy for draft in drafts if not draft.withdrawn for block, copy in draft.heirs.items()}
    for step in (each for draft in drafts for each in draft.steps) if copies else ():
        if isinstance(step, SetCommentMark) and (copy := copies.get(step.block)):
            places = zip(
                *(positions(b.spans, lambda s: not s.is_anchor) for b in (step.block, copy)), strict=True
            )
            if inside := [new for old, new in places if step.at <= old < step.end]:
                copy.content = BlockChange(copy, [step._replace(at=inside[0], end=inside[-1] + 1)]).spans


class _Mover(NodeCopier):
    """A bookmark can be in a file only once. It goes to the new place, and comes back on a rejection."""

    def __init__(self, draft: CommandContext, whole: Set[tuple[str, str]]) -> None:
        super().__init__(draft.document, draft.document, draft.batch.attachment_ids)
        self._draft = draft
        self._whole = whole

    def hand_over(self, blocks: list[Node]) -> None:
        for block in blocks:
            for at, span in with_offsets(block.spans):
                if (marker := span_marker(span)) and self._takes(span):
                    self._draft.steps.append(DeleteText(block, at, 1))
                    if (marker.kind, marker.id) not in self._whole:
                        last = self.copies[blocks[-1]]
                        last.content = (*last.spans, *self._far_end(block, marker.id))

    def _takes(self, span: Span) -> bool:
        marker = span_marker(span)
        return not span.is_anchor or bool(
            marker and ((marker.kind, marker.id) in self._whole or marker.name.startswith("_Ref"))
        )

    def copy_node(self, node: Node) -> Node:
        copy = super().copy_node(node)
        if node.content and all(span.is_anchor for span in node.spans):
            copy.content = ()
        return copy

    def _far_end(self, start: Node, bookmark_id: str) -> Iterator[Span]:
        """A cross-reference is to the clause where its bookmark starts, wherever that ends."""
        wanted = ("bookmark", "End", bookmark_id, "")
        for node in self._draft.document.story_of(start).walk():
            if node.type == "wordBlock" and parse_marker(xml := node.attrs.get("word", "")) == wanted:
                self._draft.steps.append(RemoveNode(node))
                yield Span(OBJECT_CHAR, {}, (), Atom(AtomRole.ANCHOR, xml))
            for at, span in with_offsets(node.spans):
                if span_marker(span) == wanted:
                    self._draft.claim_text(node, at, at + 1)
                    self._draft.steps.append(DeleteText(node, at, 1))
                    yield Span(OBJECT_CHAR, {}, (), span.atom)


def _destination(draft: CommandContext, command: Move, nodes: list[Node]) -> Node:
    document, target = draft.document, draft.targets.named("to_block_id", command.to_block_id)
    draft.targets.confine(target)
    if not {*nodes}.isdisjoint((target, *document.ancestors(target))):
        raise invalid("to_block_id", "it is within what is to move")
    if document.story_of(target) is not document.story_of(nodes[0]):
        raise invalid("to_block_id", "it is in another part of the document")
    return target


def _refuse_immovable(draft: CommandContext, nodes: list[Node], blocks: list[Node]) -> None:
    for node in nodes:
        refuse_foreign(draft.document, node)
    if any("wordSection" in block.attrs for block in blocks):
        raise unsupported("it holds the end of a section, whose page setup would move with it")
    if not holds_whole_fields(blocks):
        raise unsupported("it holds only part of a field, such as a table of contents")
    holders = (
        each for block in blocks for span in block.spans for each in attached_nodes(draft.document, span)
    )
    # A copy would make someone else's pending words ours, and keep them if theirs were rejected.
    for node in (inner for each in (*nodes, *holders) for inner in each.walk()):
        in_text = (each for span in node.spans for each in span.suggestions)
        draft.refuse_pending(node, next(iter((*node.suggestions, *in_text)), None))


def _join_list(document: EditableDocument, copies: list[Node], target: Node) -> None:
    """An item moved among those of another list counts with them."""
    ours, theirs = document.list_position(copies[0]), document.list_position(target)
    if not (
        ours
        and theirs
        and ours.num_id != theirs.num_id
        and (ours.level, ours.bullet) == (theirs.level, theirs.bullet)
    ):
        return
    for copy in copies:
        if (place := document.list_position(copy)) and place.num_id == ours.num_id:
            listed = {"listId": target.attrs.get("listId", theirs.num_id), "listLevel": place.level}
            if document.definitions.list_position(listed):
                copy.attrs = merge_attrs(copy.attrs, listed)
