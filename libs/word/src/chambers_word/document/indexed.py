"""A document's stories, indexed, with the labels and comment threads that are computed from them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain, takewhile
from typing import NamedTuple

from chambers_core.passages import Passage, PassageSpan
from chambers_word.comments.model import (
    COMMENT_MARK_PREFIX,
    INTERNAL,
    CommentAnchor,
    Comments,
    find_anchors,
    is_internal,
)
from chambers_word.document.index import NodeIndex
from chambers_word.document.labels import compute_labels, is_section_break, label_key
from chambers_word.document.text import normalise_spaces
from chambers_word.formatting.definitions import Definitions, ListPosition
from chambers_word.formatting.numbering import Label
from chambers_word.tree import Attrs, Node, Stories, accepted_text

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


class IndexedDocument(NodeIndex):
    def __init__(self, stories: Stories, definitions: Definitions, comments: Comments) -> None:
        super().__init__(stories)
        self.definitions = definitions
        self.comments = comments
        self.recommendations: Mapping[str, Attrs] = {}
        """By the id of the suggestion that each is about. A Word file has none."""

    def blocks(self) -> Iterator[Node]:
        return (block for story in self.stories.values() for block in story.blocks())

    @cached_property
    def threads(self) -> dict[Node, list[CommentThread]]:
        """By the block where the commented text ends."""
        return threads_by_block(self, self.comments)

    @cached_property
    def labels(self) -> dict[Node, Label]:
        return compute_labels(self.stories, self.definitions)

    def blocks_with_label(self, label: str) -> list[Node]:
        """The clauses with this full label."""
        wanted = label_key(label)
        return [block for block, each in self.labels.items() if each.full and label_key(each.full) == wanted]

    def list_position(self, node: Node) -> ListPosition | None:
        """Its list and level, if it is a numbered or bulleted block."""
        return (
            None
            if node.content is None or is_section_break(node)
            else self.definitions.list_position(node.attrs)
        )

    def passage(self, block: Node, spans: Iterable[PassageSpan], *, continues: bool = False) -> Passage:
        """These spans, under the block's id and label."""
        label = self.labels.get(block)
        return Passage(tuple(spans), self.id_of(block), label.full if label else "", continues)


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
