"""The `insert` command."""

import re
from copy import copy
from itertools import chain, filterfalse, islice
from typing import Literal, Self

from pydantic import model_validator

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.sections import has_style_separator, printed_paragraph
from chambers_docedit.engine.planner.blocks.markdown import BlockBuilder, parse_markdown
from chambers_docedit.engine.planner.blocks.operations import insert_blocks, insertion_neighbour
from chambers_docedit.engine.planner.blocks.templates import empty_paragraph, paragraph_format_of
from chambers_docedit.engine.planner.blocks.typed_labels import TypedLabelRemover
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import invalid
from chambers_docedit.engine.planner.schema import NonBlankText, ShortText, TargetedCommand, Text
from chambers_docedit.engine.planner.text import warnings
from chambers_docedit.engine.planner.text.new_text import is_all_hidden
from chambers_docedit.engine.planner.text.redliner import InsertOrder, Redliner
from chambers_word.document.text import text_of
from chambers_word.tree import Node, find_suggestion

_MIN_SPACER_PATTERN = 4
"""How many blocks around the target must alternate with empty paragraphs for new blocks to do so too."""
_FOOTNOTE = re.compile(r"\[\^[\w-]{1,40}\]")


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
    like_block_id: ShortText | None = None
    """With `markdown`: use this block's style and list level instead of the target's."""

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        if (self.text is None) == (self.markdown is None):
            raise invalid("text", "give either text or markdown")
        if self.like_block_id and self.markdown is None:
            raise invalid("like_block_id", "use it only with markdown")
        return self


def plan_insert(ctx: CommandContext, command: Insert) -> None:
    if command.markdown is not None:
        _insert_markdown(ctx, command, command.markdown)
        return
    block, _, start, end = match = ctx.targets.match(command)
    ctx.block = block
    if command.find:
        ctx.check_range_not_own(block, start, end, quoted=True)
    elif (insertion := find_suggestion(block, "insert")) and not insertion.imported:
        ctx.check_not_own(block, insertion)
    if command.text:
        ctx.check_not_deleted(block)
        before = InsertOrder.BEFORE_FOLLOWING if command.find else InsertOrder.STARTS_BLOCK
        at, order = (start, before) if command.position == "before" else (end, InsertOrder.AFTER_PRECEDING)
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
    builder = BlockBuilder(document, like, list_prefix, labels, exactly=command.like_block_id is not None)
    nodes = builder.build(parse_markdown(markdown))

    beside = insertion_neighbour(document, nodes[0], target, before=before)
    if spacer := _spacer_paragraph(document, target):
        spaced = [
            each for node in nodes for each in ([node] if has_style_separator(node) else [node, copy(spacer)])
        ]
        nodes = spaced if before else [spaced[-1], *spaced[:-1]]
    insert_blocks(ctx, nodes, beside, before=before)
    if labels.removed:
        ctx.notes.append(f"Word numbers these itself, so {', '.join(labels.removed)} was left out.")
    if labels.kept:
        ctx.notes.append(f"{', '.join(labels.kept)} stays as text, after the label that Word prints.")
    if footnote := _FOOTNOTE.search(markdown):
        ctx.notes.append(f"Markdown cannot add a footnote, so {footnote[0]} stays as typed.")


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
