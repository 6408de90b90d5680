"""`insert` of new blocks."""

import re
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from itertools import chain, islice

from chambers_docedit.model.document import Document
from chambers_docedit.model.sections import heading_level, place_of, section_of
from chambers_docedit.model.steps import Place
from chambers_docedit.model.text import text_of
from chambers_docedit.planner.commands.wording import Insert
from chambers_docedit.planner.draft import CommandDraft
from chambers_docedit.planner.results import unsupported
from chambers_docedit.planner.text.looks import is_all_hidden
from chambers_docedit.planner.typesetting.markdown import parse_markdown
from chambers_docedit.planner.typesetting.typed_labels import TypedLabels
from chambers_docedit.planner.typesetting.typesetter import Typesetter, empty_paragraph, format_of
from chambers_word.ids import BlockIds
from chambers_word.merges import with_a_property
from chambers_word.tree import Node, Suggestion, accepted_text, pending

_UNDER_ANY_CLAUSE = 9
_FEWEST_FOR_A_CUSTOM = 4
_FOOTNOTE = re.compile(r"\[\^[\w-]{1,40}\]")


def insert_blocks(draft: CommandDraft, command: Insert) -> None:
    document, before = draft.document, command.position == "before"
    target = draft.targets.node(command)
    unique = f"{draft.batch.revision_id}.{draft.index}"
    like = _like(draft, command, target)
    labels = TypedLabels(document, target, before=before)
    typesetter = Typesetter(document, like, unique, labels, exactly=command.like_block_id is not None)
    nodes = typesetter.nodes(parse_markdown(command.markdown or ""))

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


def neighbour_for(document: Document, new: Node, target: Node, *, before: bool) -> Node:
    """A clause that is to follow a clause follows its sub-clauses."""
    return target if before or not _is_peer(document, new, target) else end_of_section(document, target)


def place_blocks(draft: CommandDraft, nodes: list[Node], beside: Node, *, before: bool) -> None:
    document = draft.document
    left = next(document.before(beside), None) if before else beside
    right = beside if before else next(document.after(beside), None)
    draft.refuse_breaks(left)
    if left:
        draft.claim_gap(left, closing=False)
    place_nodes(draft, fitted(nodes, left, right), beside, before=before)


def place_nodes(draft: CommandDraft, nodes: list[Node], beside: Node, *, before: bool) -> None:
    """Blocks, tables or rows, as a tracked insertion."""
    _refuse_closed(draft, beside)
    track(nodes, draft.suggest("insert"))
    name_nodes(nodes, draft.batch.block_ids)
    blocks = [block for node in nodes for block in node.blocks()]
    first = draft.block = next(filter(text_of, blocks), blocks[0])
    place = place_of(draft.document, first) if nodes[0].type != "tableRow" else None
    depth = place.level if place else heading_level(first) or _UNDER_ANY_CLAUSE
    draft.steps.append(Place(beside, tuple(nodes), before, depth))
    draft.carried["new_block_ids"] = [block.attrs["id"] for block in blocks]


def fitted(nodes: list[Node], left: Node | None, right: Node | None) -> list[Node]:
    """Word joins tables that touch, and no cell or page may end with one."""
    opens = nodes[0].content is None and left is not None and left.content is None
    closes = nodes[-1].content is None and (right is None or right.content is None)
    return [empty_paragraph()] * opens + nodes + [empty_paragraph()] * closes


def name_nodes(nodes: Iterable[Node], ids: BlockIds) -> None:
    """Give new nodes the ids that they would get on being read from a file."""
    for node in nodes:
        name_nodes(node.children, ids)
        seed = node.type + "".join(child.attrs["id"] for child in node.children[:1])
        node.attrs = {
            "id": ids.for_seed(seed) if node.content is None else ids.for_paragraph(node.spans),
            **node.attrs,
        }


def _like(draft: CommandDraft, command: Insert, target: Node) -> Node:
    """A table or a hidden paragraph has no style to give, so the nearest paragraph stands in for it."""
    document, like = draft.document, target
    if command.like_block_id:
        like = draft.targets.named("like_block_id", command.like_block_id, guarded=True)
    around = chain([like], document.after(like), document.before(like), like.blocks())
    blocks = (node for node in around if node.content is not None)
    showing = (node for node in blocks if not is_all_hidden(document.definitions.styles, node))
    return next(chain(showing, like.blocks()), empty_paragraph())


def _is_peer(document: Document, new: Node, target: Node) -> bool:
    """Whether the new block starts a clause or section of the target's rank, or of a higher one."""
    ours, theirs = place_of(document, new), place_of(document, target)
    if ours and theirs and ours.family == theirs.family:
        return ours.level <= theirs.level
    return 0 < heading_level(new) <= heading_level(target)


def end_of_section(document: Document, head: Node) -> Node:
    """Ahead of any empty lines and breaks that part it from what follows."""
    return next((node for node in reversed(section_of(document, head)) if not _is_empty(node)), head)


def _customary_gap(document: Document, target: Node) -> Node | None:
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
    if not enough or not text_of(target) or place_of(document, gap := alternating[0][0]):
        return None
    return Node("paragraph", format_of(gap), [], ())


def _is_empty(node: Node) -> bool:
    return node.content is not None and not text_of(node)


def _is_gap(node: Node) -> bool:
    return not node.content and "wordSection" not in node.attrs


def _refuse_closed(draft: CommandDraft, beside: Node) -> None:
    if beside.type != "codeBlock":
        draft.refuse_locked(beside)
    for each in draft.document.ancestors(beside):
        if each.type != "contentControl" and (deletion := pending(each, "delete")):
            raise unsupported(f"suggestion {deletion.id} deletes its row")
        if each.type == "tableRow":
            # Clashes with a command of this batch that deletes the row, and with no other.
            draft.claim_text(each, 0, 0)


def track(nodes: Iterable[Node], insertion: Suggestion) -> None:
    """Mark new nodes as inserted."""
    for outer, node in ((each, inner) for each in nodes for inner in each.walk()):
        if node.content is not None:
            stated = replace(insertion, text=accepted_text(node.spans))
            node.content = tuple(span if span.anchor else span.suggesting(stated) for span in node.spans)
        if node.type == "tableRow" and "word" in node.attrs:
            node.attrs = {**node.attrs, "word": with_a_property(node.attrs["word"])}
        if node.type == "tableRow" or (node.content is not None and node is outer):
            node.suggestions = (insertion,)
