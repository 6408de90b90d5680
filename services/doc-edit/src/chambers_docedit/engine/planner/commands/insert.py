"""The `insert` command."""

from copy import copy
from itertools import chain, filterfalse, islice
from typing import Literal, Self

from pydantic import model_validator

from chambers_docedit.engine.model.cells import cell_around, cell_width
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.new_text import is_all_hidden
from chambers_docedit.engine.model.sections import has_style_separator, printed_paragraph
from chambers_docedit.engine.planner.blocks.clause_copies import CopySource, copy_clause
from chambers_docedit.engine.planner.blocks.markdown import BlockBuilder, parse_markdown
from chambers_docedit.engine.planner.blocks.notes import NoteBuilder, split_footnotes
from chambers_docedit.engine.planner.blocks.operations import (
    end_of_section,
    insert_attachments,
    insert_blocks,
    insertion_neighbour,
)
from chambers_docedit.engine.planner.blocks.schedule_headers import start_section
from chambers_docedit.engine.planner.blocks.table_templates import fit_table
from chambers_docedit.engine.planner.blocks.templates import empty_paragraph, paragraph_format_of
from chambers_docedit.engine.planner.blocks.typed_labels import TypedLabelRemover
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import invalid
from chambers_docedit.engine.planner.schema import NonBlankText, ShortText, TargetedCommand, Text
from chambers_docedit.engine.planner.text import warnings
from chambers_docedit.engine.planner.text.occurrences import check_not_repeated
from chambers_docedit.engine.planner.text.redliner import InsertOrder, Redliner
from chambers_word.document.text import heading_level, text_of
from chambers_word.markup.wml import ensure_child, parse_element, to_xml
from chambers_word.tree import BODY, Node, find_suggestion

_MIN_SPACER_PATTERN = 4
"""How many blocks around the target must alternate with empty paragraphs for new blocks to do so too."""
_BEFORE_PAGE_BREAK = ("pStyle", "keepNext", "keepLines", "pageBreakBefore")


class Insert(TargetedCommand):
    """Add `text` inside a block, or `markdown` as new blocks."""

    type: Literal["insert"]
    position: Literal["before", "after"]
    text: Text | None = None
    """Plain text, put beside the match or at the block's start or end. Include the spaces that it needs."""
    markdown: NonBlankText | None = None
    """New paragraphs, headings, lists or tables, in the style and list level of the target. They are numbered
    for you, so type no label. A clause inserted after a clause goes after its sub-clauses. A list that
    follows a paragraph in your Markdown becomes its sub-clauses."""
    copy_from: CopySource | None = None
    """In place of `markdown`: `{block_id or label, path?}`, a clause or table of this or another document."""
    new_page: bool = False
    """Start the new blocks on a new page."""
    like_block_id: ShortText | None = None
    """With `markdown`: use this block's style and list level instead of the target's."""

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        if [self.text, self.markdown, self.copy_from].count(None) != 2:
            raise invalid("text", "give one of text, markdown and copy_from")
        for name in ("like_block_id", "new_page"):
            if getattr(self, name) and self.text is not None:
                raise invalid(name, "use it only with markdown or copy_from")
        return self


def plan_insert(ctx: CommandContext, command: Insert) -> None:
    if command.markdown is not None:
        _insert_markdown(ctx, command, command.markdown)
        return
    if command.copy_from:
        target = printed_paragraph(ctx.document, ctx.targets.node(command), backwards=True)[-1]
        like = _block_to_imitate(ctx, command, target) if command.like_block_id else target
        nodes, copier = copy_clause(ctx, command.copy_from, like)
        _insert_beside(ctx, command, nodes, target)
        insert_attachments(ctx, copier.attachments)
        return
    block, _, start, end = match = ctx.targets.match(command)
    ctx.block, ctx.changes_text = block, True
    if command.find:
        ctx.check_range_not_own(block, start, end, quoted=True)
    elif (insertion := find_suggestion(block, "insert")) and not insertion.imported:
        ctx.check_may_build_on(block, [insertion])
    if command.text:
        ctx.check_not_deleted(block)
        before = InsertOrder.BEFORE_FOLLOWING if command.find else InsertOrder.STARTS_BLOCK
        at, order = (start, before) if command.position == "before" else (end, InsertOrder.AFTER_PRECEDING)
        anchor = match if command.find else match._replace(start=at, end=at)
        old = match.text.visible(anchor.start, anchor.end)
        check_not_repeated(
            ctx, anchor, command.text + old if command.position == "before" else old + command.text
        )
        warnings.note_unseen_content(ctx, block, [(at, at)])
        warnings.note_partial_word(ctx, match._replace(start=at, end=at), command.text)
        warnings.note_markdown(ctx, match, command.text)
        Redliner(ctx, block).insert(at, command.text, order)


def _insert_markdown(ctx: CommandContext, command: Insert, markdown: str) -> None:
    document, before = ctx.document, command.position == "before"
    target = printed_paragraph(document, ctx.targets.node(command), backwards=True)[-1]
    list_prefix = f"{ctx.batch.revision_id}.{ctx.index}"
    like = _block_to_imitate(ctx, command, target)
    labels = TypedLabelRemover(document, target, before=before)
    exactly = command.like_block_id is not None
    builder = BlockBuilder(document, like, list_prefix, labels, exactly=exactly, new_page=command.new_page)
    markdown, footnotes = split_footnotes(markdown)
    nodes = builder.build(parse_markdown(markdown))
    notes = NoteBuilder(document, target, ctx.batch.attachment_ids)
    notes.replace_references(nodes, footnotes)
    _insert_beside(ctx, command, nodes, target)
    insert_attachments(ctx, notes.attachments)
    if labels.removed:
        ctx.notes.append(f"Word numbers these itself, so {', '.join(labels.removed)} was left out.")
    if labels.kept:
        ctx.notes.append(f"{', '.join(labels.kept)} stays as text, after the label that Word prints.")


def _insert_beside(ctx: CommandContext, command: Insert, nodes: list[Node], target: Node) -> None:
    document, before = ctx.document, command.position == "before"
    if command.new_page:
        if any(
            each.type != "contentControl" and each is not document.stories[BODY]
            for each in document.ancestors(target)
        ):
            raise invalid("new_page", "a page cannot start inside a table, a header or a note")
        first = next(nodes[0].blocks())
        properties = parse_element(first.attrs.get("word", ""), "pPr")
        ensure_child(properties, _BEFORE_PAGE_BREAK, "pageBreakBefore").attrib.clear()
        first.attrs = {**first.attrs, "word": to_xml(properties)}
    if cell := cell_around(document, target):
        for table in (each for each in nodes if each.type == "table"):
            fit_table(table, cell_width(document, cell))
    beside = insertion_neighbour(document, nodes[0], target, before=before)
    if command.new_page and not before and beside is target and not document.list_position(nodes[0]):
        # A schedule never parts a clause from its sub-clauses.
        beside = end_of_section(document, target) if document.list_position(target) else target
    title = text_of(next(nodes[0].blocks()))
    if spacer := _spacer_paragraph(document, target):
        # A copy brings the empty paragraphs between its own blocks.
        joined = nodes[:-1] if command.copy_from else list(filter(has_style_separator, nodes))
        spaced = [each for node in nodes for each in ([node] if node in joined else [node, copy(spacer)])]
        nodes = spaced if before else [spaced[-1], *spaced[:-1]]
    following = beside if before else next(document.after(beside), None)
    if nodes[-1].type == "table" and following and _would_touch_table(following):
        nodes = [*nodes, empty_paragraph()]
    if command.new_page and document.parent(beside) is document.stories[BODY]:
        nodes = [*start_section(ctx, title, [beside] * before + list(document.after(beside))), *nodes]
    ctx.insertion_target = target
    insert_blocks(ctx, nodes, beside, before=before)


def _would_touch_table(node: Node) -> bool:
    """A table has no spacing of its own, so the text under it needs some."""
    return bool(node.content and text_of(node)) and not (node.attrs.get("spaceBefore") or heading_level(node))


def _block_to_imitate(ctx: CommandContext, command: Insert, target: Node) -> Node:
    """A table or a hidden paragraph has no style to copy, so the nearest visible paragraph is used."""
    document, like = ctx.document, target
    if command.like_block_id:
        like = ctx.targets.by_id("like_block_id", command.like_block_id, guarded=True)
    around = chain([like], document.after(like), document.before(like), like.blocks())
    blocks = (node for node in around if node.content is not None)
    visible = (node for node in blocks if not is_all_hidden(document.definitions.styles, node))
    return next(chain(visible, like.blocks()), empty_paragraph())


def _spacer_paragraph(document: EditableDocument, target: Node) -> Node | None:
    """An empty paragraph to put between new blocks, if the document uses those instead of spacing."""
    around = document.before(target), document.after(printed_paragraph(document, target, backwards=False)[-1])
    sides = [list(islice(filterfalse(has_style_separator, nodes), 4)) for nodes in around]
    spaced = [
        side
        for side in sides
        if side
        and all(node.content is not None for node in side)
        and all(_is_spacer(node) == (index % 2 == 0) for index, node in enumerate(side))
    ]
    enough = len(spaced) == sum(map(bool, sides)) and sum(map(len, spaced)) >= _MIN_SPACER_PATTERN
    if not enough or not text_of(target) or document.list_position(spacer := spaced[0][0]):
        return None
    return Node("paragraph", paragraph_format_of(spacer), [], ())


def _is_spacer(node: Node) -> bool:
    return not node.content and "wordSection" not in node.attrs
