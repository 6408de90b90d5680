"""Comments as plain data: ids, threads, and internal comments, which stay within the firm."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from chambers_word.markup.elements import parse_int
from chambers_word.tree import Attrs, Node, Stories, Suggestion, map_nodes

INTERNAL = "internal"
INTERNAL_TAG = "[Internal] "
"""The prefix of an internal comment in a file. Any editor keeps it, and a lawyer can type or delete it."""
COMMENT_MARK_PREFIX = "comment:"
"""Followed by a comment's id, this is the name of the mark on the comment's text."""

# This is above the ids that Word gives to bookmarks and revisions.
_FIRST_ID = 900_001

Comments = Mapping[str, Attrs]


def is_internal(comment: Attrs) -> bool:
    return comment.get("audience") == INTERNAL


def next_comment_id(taken: Iterable[str]) -> str:
    return str(max([_FIRST_ID, *((parse_int(each) or 0) + 1 for each in taken)]))


def flatten_threads(comments: Comments) -> dict[str, Attrs]:
    """Points every reply at its thread's first comment, as Word does. LibreOffice nests replies instead."""
    replies: dict[str | None, list[str]] = defaultdict(list)
    for key, each in comments.items():
        replies[each.get("replyTo")].append(key)
    threaded, stack = dict(comments), list(replies[None])
    while stack:
        parent = threaded[key := stack.pop()]
        # A reply to an internal comment is internal too, although its author types no tag.
        inherited = {"replyTo": parent.get("replyTo", key)} | (
            {"audience": INTERNAL} if is_internal(parent) else {}
        )
        threaded |= {reply: {**comments[reply], **inherited} for reply in replies[key]}
        stack += replies[key]
    return threaded


def find_explanations(nodes: Iterable[Node]) -> list[tuple[Node, Suggestion]]:
    """Returns each suggestion that has an explanation, with the first block that it affects."""
    found: dict[str, tuple[Node, Suggestion]] = {}
    for node in nodes:
        for each in (*(own for span in node.spans for own in span.suggestions), *node.suggestions):
            if each.comment and each.id not in found and (block := next(node.blocks(), None)):
                found[each.id] = block, each
    return list(found.values())


def add_explanation_comments(
    stories: Stories, comments: Comments, taken: Comments
) -> tuple[Stories, Comments]:
    """Adds each suggestion's explanation as an internal comment. New ids avoid those in `taken`."""
    nodes = (node for story in stories.values() for node in story.walk())
    return add_internal_comments(stories, comments, taken, find_explanations(nodes))


def add_internal_comments(
    stories: Stories, comments: Comments, taken: Comments, explanations: Iterable[tuple[Node, Suggestion]]
) -> tuple[Stories, Comments]:
    """Adds each given suggestion's `comment` as an internal comment on its text in the given block."""
    added: dict[str, Attrs] = {}
    marked: dict[Node, Node] = {}
    for number, (block, suggestion) in enumerate(explanations, int(next_comment_id([*comments, *taken]))):
        added[str(number)] = {
            "author": suggestion.author,
            "date": suggestion.date,
            "text": suggestion.comment,
            "audience": INTERNAL,
            "blockId": block.attrs.get("id", ""),
        }
        mark = {f"{COMMENT_MARK_PREFIX}{number}": {"id": str(number)}}
        content = tuple(
            span._replace(marks={**span.marks, **mark})
            if any(each.id == suggestion.id for each in span.suggestions)
            else span
            for span in marked.get(block, block).spans
        )
        marked[block] = replace(block, content=content)
    return map_nodes(stories, lambda node: marked.get(node, node)), {**comments, **added}
