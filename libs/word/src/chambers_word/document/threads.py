"""Groups comments into threads, each listed under the block where its text ends."""

from collections import defaultdict
from itertools import chain, takewhile
from typing import NamedTuple

from chambers_word.comments.anchors import CommentAnchor, find_anchors
from chambers_word.comments.model import COMMENT_MARK_PREFIX, INTERNAL, Comments, is_internal
from chambers_word.document.index import NodeIndex
from chambers_word.document.text import normalise_spaces
from chambers_word.tree import Node, accepted_text

MAX_QUOTE_LENGTH = 200


class Comment(NamedTuple):
    id: str
    author: str
    date: str
    text: str
    audience: str


class CommentThread(NamedTuple):
    id: str
    quote: str
    """The commented text or, if that has been removed, what it was."""
    resolved: bool
    comments: list[Comment]


def thread_id_of(comments: Comments, comment_id: str) -> str:
    """The id of the comment that starts it. Word's threads are one level deep."""
    parent: str = comments[comment_id].get("replyTo", "")
    return parent if parent in comments and "replyTo" not in comments[parent] else comment_id


def threads_by_block(index: NodeIndex, comments: Comments) -> dict[Node, list[CommentThread]]:
    """In reading order."""
    members: dict[str, list[Comment]] = defaultdict(list)
    for key in sorted(comments, key=lambda key: ("replyTo" in comments[key], len(key), key)):
        each = comments[key]
        audience = INTERNAL if is_internal(each) else "external"
        members[thread_id_of(comments, key)].append(
            Comment(key, each["author"], each["date"], each["text"], audience)
        )
    anchors = find_anchors(index.stories, comments)
    found: dict[Node, list[CommentThread]] = {}
    anchored = [key for key in members if key in anchors]
    for key in sorted(
        anchored, key=lambda key: (index.position(anchors[key].end.block), anchors[key].end.before)
    ):
        quote = _quote(index, anchors[key], COMMENT_MARK_PREFIX + key) or comments[key].get("quote", "")
        thread = CommentThread(key, quote, bool(comments[key].get("resolved")), members[key])
        found.setdefault(anchors[key].end.block, []).append(thread)
    return found


def _quote(index: NodeIndex, anchor: CommentAnchor, mark: str) -> str:
    last = anchor.end.block
    blocks = chain(takewhile(lambda each: each is not last, index.blocks_from(anchor.start.block)), [last])
    marked = [[span for span in block.spans if mark in span.marks] for block in blocks]
    text = normalise_spaces(" ".join(map(accepted_text, marked)))
    return (text or normalise_spaces("".join(span.plain_text for each in marked for span in each)))[
        :MAX_QUOTE_LENGTH
    ]
