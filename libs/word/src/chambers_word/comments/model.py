"""Reads the comments in a file's margin. Their anchors are marks and atoms in the text."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from chambers_word.markup.elements import parse_int
from chambers_word.tree import Attrs, Node, Stories, Suggestion, map_nodes

INTERNAL = "internal"
INTERNAL_TAG = "[Internal] "
"""Opens an internal comment in a file. Any editor keeps it, and a lawyer can see it, type it or delete it."""
COMMENT_MARK_PREFIX = "comment:"
"""With a comment's id, the name of the mark on its text."""

# Clear of the numbers that Word gives to bookmarks and revisions.
_FIRST_ID = 900_001

Comments = Mapping[str, Attrs]


def is_internal(comment: Attrs) -> bool:
    return comment.get("audience") == INTERNAL


def next_comment_id(taken: Iterable[str]) -> str:
    return str(max([_FIRST_ID, *((parse_int(each) or 0) + 1 for each in taken)]))


def flatten_threads(comments: Comments) -> dict[str, Attrs]:
    """LibreOffice hangs a reply from the reply that it answers. Here, as in Word, all hang from the first."""
    replies: dict[str | None, list[str]] = defaultdict(list)
    for key, each in comments.items():
        replies[each.get("replyTo")].append(key)
    threaded, waiting = dict(comments), list(replies[None])
    while waiting:
        parent = threaded[key := waiting.pop()]
        # A colleague who answers an internal comment types no tag.
        inherited = {"replyTo": parent.get("replyTo", key)} | (
            {"audience": INTERNAL} if is_internal(parent) else {}
        )
        threaded |= {reply: {**comments[reply], **inherited} for reply in replies[key]}
        waiting += replies[key]
    return threaded


def find_explanations(nodes: Iterable[Node]) -> list[tuple[Node, Suggestion]]:
    """Each explained suggestion, with the first block that it touches."""
    found: dict[str, tuple[Node, Suggestion]] = {}
    for node in nodes:
        for each in (*(own for span in node.spans for own in span.suggestions), *node.suggestions):
            if each.comment and each.id not in found and (block := next(node.blocks(), None)):
                found[each.id] = block, each
    return list(found.values())


def add_explanation_comments(
    stories: Stories, comments: Comments, taken: Comments
) -> tuple[Stories, Comments]:
    """With a comment on each explained suggestion, under an id that is not `taken` either."""
    nodes = (node for story in stories.values() for node in story.walk())
    return add_internal_comments(stories, comments, taken, find_explanations(nodes))


def add_internal_comments(
    stories: Stories, comments: Comments, taken: Comments, remarks: Iterable[tuple[Node, Suggestion]]
) -> tuple[Stories, Comments]:
    """With each suggestion's `comment` as an internal comment on its text in that block."""
    added: dict[str, Attrs] = {}
    marked: dict[Node, Node] = {}
    for number, (block, suggestion) in enumerate(remarks, int(next_comment_id([*comments, *taken]))):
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
