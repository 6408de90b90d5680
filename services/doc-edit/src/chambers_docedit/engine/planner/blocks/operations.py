"""Inserts, deletes and reformats whole blocks, rows and tables as tracked changes."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate

from chambers_docedit.engine.model.cells import cell_around
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.sections import printed_paragraph, section_of
from chambers_docedit.engine.model.steps import AddAttachment, InsertNodes, UpdateNode
from chambers_docedit.engine.planner.blocks.templates import empty_paragraph
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import format_already_pending, unsupported
from chambers_docedit.engine.planner.text.redliner import Redliner
from chambers_docedit.engine.planner.text.warnings import check_fits
from chambers_word.document.labels import is_section_break
from chambers_word.document.text import heading_level, length_of, live_atoms, text_of
from chambers_word.ids import BlockIds
from chambers_word.tables import ensure_row_property, vertical_merges
from chambers_word.tree import (
    MOVE_SUFFIX,
    AtomRole,
    Attrs,
    Node,
    Suggestion,
    accepted_text,
    find_suggestion,
    merge_attrs,
)

_BODY_TEXT_DEPTH = 9
"""Unnumbered text counts as deeper than any list level."""
_FIELD_DEPTH: dict[str, int] = {AtomRole.FIELD_BEGIN: 1, AtomRole.FIELD_END: -1}


def insertion_neighbour(document: EditableDocument, new: Node, target: Node, *, before: bool) -> Node:
    """The node to insert next to. A clause that is inserted after a clause goes after its sub-clauses.

    Nothing goes between a run-in heading and its text.
    """
    target = printed_paragraph(document, target, backwards=True)[-1]
    ours, theirs = document.list_position(new), document.list_position(target)
    if ours and theirs and ours.family == theirs.family:
        ends_section = ours.level <= theirs.level
    else:
        ends_section = 0 < heading_level(new) <= heading_level(target)
    if before:
        return target
    last = end_of_section(document, target) if ends_section else target
    return printed_paragraph(document, last, backwards=False)[-1]


def end_of_section(document: EditableDocument, head: Node) -> Node:
    """The last node of a section, not counting trailing empty paragraphs and breaks."""
    nodes = reversed(section_of(document, head))
    return next((node for node in nodes if node.content is None or text_of(node)), head)


def insert_blocks(ctx: CommandContext, nodes: list[Node], beside: Node, *, before: bool) -> None:
    document = ctx.document
    is_first = not _earlier_insertions(ctx, beside)
    if nodes[-1].content is None and beside.content == () and not beside.suggestions and is_first:
        # An empty last paragraph can be the one that must follow the table.
        before = before or next(document.after(beside), None) is None
    left = next(document.before(beside), None) if before else beside
    right = beside if before else next(document.after(beside), None)
    ctx.check_no_split_or_join(left)
    if left:
        ctx.claim_gap(left, closing=False)
    insert_nodes(ctx, pad_tables(nodes, left, right), beside, before=before)


def _earlier_insertions(ctx: CommandContext, beside: Node) -> list[InsertNodes]:
    """What the batch's earlier commands with the same target put after this node."""
    same = (each for each in ctx.batch.planned if ctx.insertion_target is each.insertion_target is not None)
    steps = (step for each in same for step in each.steps if isinstance(step, InsertNodes))
    return [step for step in steps if step.beside is beside and not step.before]


def insert_nodes(ctx: CommandContext, nodes: list[Node], beside: Node, *, before: bool) -> None:
    """Inserts blocks, tables or rows. For blocks and tables, `insert_blocks` also checks the neighbours."""
    if beside.type != "codeBlock":
        ctx.check_unlocked(beside)
    for each in ctx.document.ancestors(beside):
        if each.type != "contentControl" and (deletion := find_suggestion(each, "delete")):
            raise unsupported(f"suggestion {deletion.id} deletes its row or column")
        if each.type == "tableRow":
            # This claim conflicts only with a command of this batch that deletes the row.
            ctx.claim_text(each, 0, 0)
    if beside.type == "tableRow":
        places = [(old, [new]) for row in nodes for old, new in zip(beside.flow(), row.flow(), strict=False)]
    else:
        places = [(cell, nodes) for cell in filter(None, [cell_around(ctx.document, beside)])]
    for cell, added in places:
        check_fits(ctx, cell, "".join(text_of(block) for node in added for block in node.blocks()))
    mark_inserted(nodes, ctx.suggest("insert"))
    assign_ids(nodes, ctx.batch.block_ids)
    blocks = [block for node in nodes for block in node.blocks()]
    first = ctx.block = next(filter(text_of, blocks), blocks[0])
    position = ctx.document.list_position(first) if nodes[0].type != "tableRow" else None
    depth = position.level if position else heading_level(first) or _BODY_TEXT_DEPTH
    if depth == _BODY_TEXT_DEPTH:
        # Text that is sent after a new heading belongs under it.
        depth = min([depth, *(each.depth for each in _earlier_insertions(ctx, beside))])
    ctx.steps.append(InsertNodes(beside, tuple(nodes), before, depth))
    ctx.details["new_block_ids"] = [block.attrs["id"] for block in blocks]


def pad_tables(nodes: list[Node], left: Node | None, right: Node | None) -> list[Node]:
    """Adds empty paragraphs, because Word merges adjacent tables, and no cell or page may end with one."""
    pad_start = nodes[0].content is None and left is not None and left.content is None
    pad_end = nodes[-1].content is None and (right is None or right.content is None)
    return [empty_paragraph()] * pad_start + nodes + [empty_paragraph()] * pad_end


def assign_ids(nodes: Iterable[Node], ids: BlockIds) -> None:
    """Gives new nodes the ids that they would get if they were read from a file."""
    for node in nodes:
        assign_ids(node.children, ids)
        seed = node.type + "".join(child.attrs["id"] for child in node.children[:1])
        new_id = ids.for_seed(seed) if node.content is None else ids.for_paragraph(node.spans)
        node.attrs = {"id": new_id, **node.attrs}


def mark_inserted(nodes: Iterable[Node], insertion: Suggestion) -> None:
    for root, node in ((each, inner) for each in nodes for inner in each.walk()):
        if node.content is not None:
            with_text = replace(insertion, text=accepted_text(node.spans))
            node.content = tuple(
                span if span.is_anchor else span.with_suggestions(with_text) for span in node.spans
            )
        if node.type == "tableRow" and "word" in node.attrs:
            node.attrs = {**node.attrs, "word": ensure_row_property(node.attrs["word"])}
        if node.type == "tableRow" or (node.content is not None and node is root):
            node.suggestions = (insertion,)


def insert_attachments(ctx: CommandContext, attachments: Iterable[tuple[str, Node]]) -> None:
    """Adds new notes and text boxes, each to the story with that name."""
    for story, attachment in attachments:
        mark_inserted(attachment.children, ctx.suggest("insert"))
        assign_ids(attachment.children, ctx.batch.block_ids)
        ctx.steps.append(AddAttachment(story, attachment))


def delete_blocks(ctx: CommandContext, blocks: list[Node], *, with_rows: bool) -> None:
    """`with_rows` also deletes each row that contains only these blocks."""
    rows = _rows_within(ctx.document, blocks) if with_rows else {}
    _check_merges_intact(ctx.document, rows)
    whole_fields = has_whole_fields(blocks)
    reason = None
    for block in blocks:
        end = length_of(block.spans)
        in_row = not rows.keys().isdisjoint(ctx.document.ancestors(block))
        if not find_suggestion(block, "delete"):
            ctx.check_range_not_own(block, 0, end)
            ctx.check_may_build_on(block, block.suggestions)
        ctx.check_unlocked(block, [(0, end)])
        if not in_row:
            ctx.check_no_split_or_join(block, next(ctx.document.before(block), None))
        ctx.claim_subtree(block)
        Redliner(ctx, block).mark_deleted(0, end, with_objects=True, with_ends=whole_fields)
        if not in_row and not (reason := _reason_to_keep_paragraph(ctx.document, block)):
            _mark_node_deleted(ctx, block)
    for row in rows:
        _mark_node_deleted(ctx, row)
    if reason and not ctx.steps:
        raise unsupported(reason)
    if reason:
        ctx.notes.append(f"An empty paragraph stays, because {reason}.")
    if any(span.is_note_number for block in blocks for span in block.spans):
        ctx.notes.append("The note and its number stay. To remove it, delete text across its reference.")


def delete_cell(ctx: CommandContext, cell: Node) -> None:
    blocks = list(cell.blocks())
    for block in blocks:
        end = length_of(block.spans)
        ctx.check_range_not_own(block, 0, end)
        ctx.check_unlocked(block, [(0, end)])
        Redliner(ctx, block).mark_deleted(0, end, with_objects=True, with_ends=has_whole_fields(blocks))
    _mark_node_deleted(ctx, cell)


def _mark_node_deleted(ctx: CommandContext, node: Node) -> None:
    # A move also marks a paragraph that is already deleted, and so depends on that deletion.
    if not find_suggestion(node, "delete") or ctx.source.endswith(MOVE_SUFFIX):
        ctx.claim_subtree(node)
        ctx.steps.append(UpdateNode(node, {}, add=(ctx.suggest("delete"),)))


def _rows_within(document: EditableDocument, blocks: list[Node]) -> dict[Node, None]:
    deleted = set(blocks)
    rows = {each: None for block in blocks for each in document.ancestors(block) if each.type == "tableRow"}
    return {row: None for row in rows if deleted.issuperset(row.blocks())}


def _check_merges_intact(document: EditableDocument, rows: dict[Node, None]) -> None:
    for row in rows:
        for column in (each for each, continues in vertical_merges(row).items() if not continues):
            for below in document.after(row):
                if not vertical_merges(below).get(column):
                    break
                if below not in rows:
                    raise unsupported("a cell of its row is merged with one in a row that would stay")


def _reason_to_keep_paragraph(document: EditableDocument, block: Node) -> str | None:
    if "wordSection" in block.attrs:
        return "it is a section break" if is_section_break(block) else "it ends a section"
    before, after = next(document.before(block), None), next(document.after(block), None)
    if any(node and node.content is not None for node in (before, after)) or (after and not before):
        return None
    return "it keeps two tables apart" if after else "a cell, a note or a page must end with a paragraph"


def has_whole_fields(blocks: list[Node]) -> bool:
    """A table of contents is one field over many paragraphs, and half of one would break the file."""
    atoms = (atom for block in blocks for _, _, atom in live_atoms(block.spans))
    depths = list(accumulate((_FIELD_DEPTH.get(atom.role, 0) for atom in atoms), initial=0))
    return min(depths) == depths[-1] == 0


def set_block_attrs(ctx: CommandContext, block: Node, attrs: Attrs) -> None:
    """Changes a paragraph's attributes, as a tracked change unless the request has `direct_structure`."""
    current = _attrs_with_defaults(ctx, block)
    changes = {name: value for name, value in attrs.items() if current.get(name) != value}
    if not changes:
        return
    check_block_editable(ctx, block)
    if find_suggestion(block, "delete"):
        # Once joined, the block would have the next paragraph's format.
        ctx.check_no_split_or_join(block)
    ctx.claim_attrs(block, changes)
    if ctx.batch.direct_structure:
        ctx.suggestion_id = None
    ctx.adds_to_own = not ctx.batch.direct_structure
    add_format_step(ctx, block, changes)


def _attrs_with_defaults(ctx: CommandContext, block: Node) -> Attrs:
    """The block's attributes, with those that earlier commands of the batch have set by default."""
    attrs = block.attrs
    for earlier in ctx.batch.claimants.get(block, ()):
        claims = earlier.attr_claims.get(block, {})
        attrs = merge_attrs(attrs, {name: claims[name] for name in claims.keys() & earlier.default_attrs})
    return attrs


def add_format_step(ctx: CommandContext, block: Node, changes: Attrs) -> None:
    """The step is part of the command's suggestion or, if the command makes none, untracked."""
    for other in block.suggestions:
        if other.kind == "format" and not other.embedded and other.id in ctx.document.suggestion_ids:
            if not ctx.is_own(other):
                raise format_already_pending(other.author)
            if not (ctx.adds_to_own or changes.keys().isdisjoint({*other.added, *other.removed})):
                ctx.check_not_own(block, other)
    before = _attrs_with_defaults(ctx, block)
    suggestion = ctx.suggest("format").as_format_change(before, merge_attrs(before, changes))
    ctx.steps.append(UpdateNode(block, changes, (suggestion,) if ctx.suggestion_id else ()))


def check_block_editable(ctx: CommandContext, block: Node) -> None:
    check_native_node(ctx.document, block)
    ctx.check_unlocked(block)
    ctx.check_not_deleted(block)


def check_native_node(document: EditableDocument, node: Node) -> None:
    if node.type not in ("paragraph", "table") or document.parent(node).type == "listItem":
        raise unsupported("the editor that made it keeps headings and lists in nodes of its own")
