"""What a reviewer may do with anyone's comments: resolve a thread, reopen it, or delete."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from enum import StrEnum
from itertools import chain

from chambers_core.errors import Conflict, Invalid, NotFound
from chambers_docedit.engine.model.change import DocumentChange
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.steps import COMMENTS, RECOMMENDATIONS, SetCommentMark, SetEntry, Step
from chambers_docedit.engine.review.resolution import Resolution
from chambers_word.comments.model import COMMENT_MARK_PREFIX, Comments, add_internal_comments
from chambers_word.document.proposals import recommendation_on
from chambers_word.document.spans import length_of
from chambers_word.document.threads import thread_id_of
from chambers_word.markup.annotations import span_marker
from chambers_word.tree import Node, Stories, Suggestion, merge_attrs


class CommentAction(StrEnum):
    """As the history has it."""

    RESOLVE = "resolve"
    REOPEN = "reopen"
    DELETE = "delete-comment"


def plan_comment_action(document: EditableDocument, action: CommentAction, ids: Set[str]) -> DocumentChange:
    """`ids` are the comments that the reviewer saw, so that no reply is closed or lost unread."""
    comments = document.comments
    if not ids <= comments.keys():
        raise NotFound("That comment is not there; look again, as it may have been deleted.")
    if any(thread_id_of(comments, key) in ids for key in comments.keys() - ids):
        raise Conflict("That thread has a new reply; read it before you decide.")
    if action is CommentAction.DELETE:
        return DocumentChange(document, erasing(document, ids))
    if any(thread_id_of(comments, key) not in ids for key in ids):
        raise Invalid("Only a whole thread is resolved or reopened; give all of its comments.")
    entries = {
        key: merge_attrs(comments[key], {"resolved": action is CommentAction.RESOLVE or None}) for key in ids
    }
    return DocumentChange(
        document, (SetEntry(COMMENTS, key, each) for key, each in entries.items() if each != comments[key])
    )


def margin_after(
    document: EditableDocument, verdict: Resolution, gone: list[Node], heirs: Mapping[Node, Node]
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
    erased = grouped - with_other_replies(document, grouped)
    rehomed = (each for each in _rehomed(document, gone, heirs) if each.key not in erased)
    return [*steps, *erasing(document, erased), *rehomed]


def with_other_replies(document: EditableDocument, ids: Set[str]) -> set[str]:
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


def with_recommendations(document: EditableDocument, taken: Comments) -> tuple[Stories, Comments]:
    """`taken` are the comments that the file has, whose ids the new ones must not reuse."""
    return add_internal_comments(document.stories, document.comments, taken, _remarks(document))


def _remarks(document: EditableDocument) -> Iterator[tuple[Node, Suggestion]]:
    for key in sorted(document.recommendations):
        nodes = document.suggestion_nodes(key)
        if nodes and (advice := recommendation_on(document, key)):
            text = f"Recommends that a lawyer {advice.decision} this change: {advice.explanation}"
            # A change to a style or to the page setup stands in no block.
            block = next(nodes[0].blocks(), None) or next(document.blocks())
            yield block, Suggestion(key, "insert", advice.author, advice.date, "", comment=text)
