"""`insert` of new blocks."""

import re
from copy import copy
from itertools import chain, islice

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.planner.blocks.builder import BlockBuilder, empty_paragraph, format_of
from chambers_docedit.engine.planner.blocks.markdown import parse_markdown
from chambers_docedit.engine.planner.blocks.operations import neighbour_for, place_blocks
from chambers_docedit.engine.planner.blocks.typed_labels import TypedLabelRemover
from chambers_docedit.engine.planner.commands.wording import Insert
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.text.new_text import is_all_hidden
from chambers_word.document.text import text_of
from chambers_word.tree import Node

_FEWEST_FOR_A_CUSTOM = 4
_FOOTNOTE = re.compile(r"\[\^[\w-]{1,40}\]")


def insert_blocks(draft: CommandContext, command: Insert) -> None:
    document, before = draft.document, command.position == "before"
    target = draft.targets.node(command)
    unique = f"{draft.batch.revision_id}.{draft.index}"
    like = _like(draft, command, target)
    labels = TypedLabelRemover(document, target, before=before)
    typesetter = BlockBuilder(document, like, unique, labels, exactly=command.like_block_id is not None)
    nodes = typesetter.build(parse_markdown(command.markdown or ""))

    beside = neighbour_for(document, nodes[0], target, before=before)
    if gap := _customary_gap(document, target):
        nodes = [each for node in nodes for each in ((node, copy(gap)) if before else (copy(gap), node))]
    place_blocks(draft, nodes, beside, before=before)
    if labels.dropped:
        draft.notes.append(f"Word numbers these itself, so {', '.join(labels.dropped)} was left out.")
    if labels.kept:
        draft.notes.append(f"{', '.join(labels.kept)} stays as text, after the label that Word prints.")
    if cited := _FOOTNOTE.search(command.markdown or ""):
        draft.notes.append(f"Markdown cannot add a footnote, so {cited[0]} stays as typed.")


def _like(draft: CommandContext, command: Insert, target: Node) -> Node:
    """A table or a hidden paragraph has no style to give, so the nearest paragraph stands in for it."""
    document, like = draft.document, target
    if command.like_block_id:
        like = draft.targets.named("like_block_id", command.like_block_id, guarded=True)
    around = chain([like], document.after(like), document.before(like), like.blocks())
    blocks = (node for node in around if node.content is not None)
    showing = (node for node in blocks if not is_all_hidden(document.definitions.styles, node))
    return next(chain(showing, like.blocks()), empty_paragraph())


def _customary_gap(document: EditableDocument, target: Node) -> Node | None:
    """An empty paragraph to repeat, where the typist parted paragraphs with those in place of spacing."""
    sides = [list(islice(nodes, 4)) for nodes in (document.before(target), document.after(target))]
    alternating = [
        side
        for side in sides
        if side
        and all(node.content is not None for node in side)
        and all(_is_gap(node) == (turn % 2 == 0) for turn, node in enumerate(side))
    ]
    enough = len(alternating) == sum(map(bool, sides)) and sum(map(len, alternating)) >= _FEWEST_FOR_A_CUSTOM
    if not enough or not text_of(target) or document.list_position(gap := alternating[0][0]):
        return None
    return Node("paragraph", format_of(gap), [], ())


def _is_gap(node: Node) -> bool:
    return not node.content and "wordSection" not in node.attrs
