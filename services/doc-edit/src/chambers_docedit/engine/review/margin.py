"""What a decision does to comments and recommendations."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from itertools import chain

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.steps import COMMENTS, RECOMMENDATIONS, SetCommentMark, SetEntry, Step
from chambers_docedit.engine.review.verdict import Verdict
from chambers_word.comments.model import COMMENT_MARK_PREFIX
from chambers_word.document.spans import length_of
from chambers_word.markup.annotations import span_marker
from chambers_word.tree import Node


def margin_after(
    document: EditableDocument, verdict: Verdict, gone: list[Node], heirs: Mapping[Node, Node]
) -> list[Step]:
    """A comment that was grouped with a rejected change goes too, or it would tell of what is not there."""
    steps: list[Step] = [
        SetEntry(RECOMMENDATIONS, key, None) for key in verdict.ids if key in document.recommendations
    ]
    if not document.comments:
        return steps
    rejected = verdict.ids - verdict.accepted
    grouped = {
        key
        for key, each in document.comments.items()
        if key in rejected or rejected & {*each.get("group", ())}
    }
    erased = grouped - answered(document, grouped)
    rehomed = (each for each in _rehomed(document, gone, heirs) if each.key not in erased)
    return [*steps, *erasing(document, erased), *rehomed]


def answered(document: EditableDocument, ids: Set[str]) -> set[str]:
    """Those of these comments that have a reply from outside them."""
    return {each.get("replyTo", "") for key, each in document.comments.items() if key not in ids} & ids


def erasing(document: EditableDocument, ids: Set[str]) -> Iterator[Step]:
    for key in ids:
        yield SetEntry(COMMENTS, key, None)
    marks = {COMMENT_MARK_PREFIX + key for key in ids}
    for block in document.blocks() if ids else ():
        for mark in marks.intersection(name for span in block.spans for name in span.marks):
            yield SetCommentMark(
                block, 0, length_of(block.spans), mark.removeprefix(COMMENT_MARK_PREFIX), on=False
            )


def _rehomed(document: EditableDocument, gone: list[Node], heirs: Mapping[Node, Node]) -> Iterator[SetEntry]:
    """A thread outlives its block."""
    homed: dict[object, set[str]] = defaultdict(set)
    for key, comment in document.comments.items():
        if "blockId" in comment:
            homed[comment["blockId"]].add(key)
    going = {block for root in gone for block in root.blocks()}
    for root in gone:
        for block in root.blocks():
            ids = set(homed.get(block.attrs.get("id"), ()))
            # A paragraph's markers pass to its neighbour, but a row or a note takes its own with it.
            if root is not block and block not in heirs:
                markers = filter(None, map(span_marker, block.spans))
                ids.update(each.id for each in markers if each.end == "Reference")
            for key in ids & document.comments.keys():
                earlier = (each for node in document.before(root) for each in node.blocks())
                around = chain([heirs.get(block, block)], document.blocks_from(root), earlier)
                heir = next((each.attrs.get("id", "") for each in around if each not in going), "")
                yield SetEntry(COMMENTS, key, {**document.comments[key], "blockId": heir})
