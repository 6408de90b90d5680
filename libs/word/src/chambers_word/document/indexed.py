"""A document's stories, indexed, with the labels and comment threads that are computed from them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from chambers_core.passages import Passage, PassageSpan
from chambers_word.comments import model
from chambers_word.comments.model import COMMENT_MARK_PREFIX, INTERNAL, CommentAnchor, Comments
from chambers_word.display.fields import NUMBER_FIELDS, find_fields
from chambers_word.document.index import NodeIndex
from chambers_word.document.labels import Numbers, compute_labels, find_by_label, is_section_break
from chambers_word.document.text import normalise_spaces
from chambers_word.formatting.definitions import Definitions, ListPosition
from chambers_word.formatting.numbering import Label
from chambers_word.tree import Attrs, Node, Stories, accepted_text

MAX_QUOTE_LENGTH = 200


class ThreadComment(NamedTuple):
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
    comments: list[ThreadComment]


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
        """By the block where the commented text ends, and in reading order."""
        comments = model.flatten_threads(self.comments)
        members: dict[str, list[ThreadComment]] = defaultdict(list)
        for key in sorted(comments, key=lambda key: ("replyTo" in comments[key], len(key), key)):
            each = comments[key]
            audience = INTERNAL if model.is_internal(each) else "external"
            comment = ThreadComment(key, each["author"], each["date"], each["text"], audience)
            members[thread_id_of(comments, key)].append(comment)
        anchors = model.find_anchors(self.stories, comments)
        ends = {key: anchors[key].end for key in members if key in anchors}
        found: dict[Node, list[CommentThread]] = {}
        for key in sorted(ends, key=lambda key: (self.position(ends[key].block), ends[key].before)):
            quote = self._quote(anchors[key], COMMENT_MARK_PREFIX + key) or comments[key].get("quote", "")
            thread = CommentThread(key, quote, bool(comments[key].get("resolved")), members[key])
            found.setdefault(ends[key].block, []).append(thread)
        return found

    def _quote(self, anchor: CommentAnchor, mark: str) -> str:
        first, last = anchor.start.block, anchor.end.block
        blocks = [*takewhile(lambda each: each is not last, self.blocks_from(first)), last]
        marked = [[span for span in each.spans if mark in span.marks] for each in blocks]
        text = normalise_spaces(" ".join(map(accepted_text, marked)))
        text = text or normalise_spaces("".join(span.plain_text for each in marked for span in each))
        return text[:MAX_QUOTE_LENGTH]

    @cached_property
    def labels(self) -> dict[Node, Label]:
        return self.numbers().labels

    def numbers(self) -> Numbers:
        return compute_labels(self.stories, self.definitions, with_fields=self.has_number_fields)

    @cached_property
    def has_number_fields(self) -> bool:
        """An edit only moves or copies such fields, so a document that has none is never searched again."""
        return any(each.name in NUMBER_FIELDS for block in self.blocks() for each in find_fields(block.spans))

    def blocks_with_label(self, label: str) -> list[Node]:
        """The clauses that this full label may mean."""
        return find_by_label(label, self.labels, self.blocks())

    def list_position(self, node: Node) -> ListPosition | None:
        """Its list and level, if it is a numbered or bulleted block."""
        is_paragraph = node.content is not None and not is_section_break(node)
        return self.definitions.list_position(node.attrs) if is_paragraph else None

    def passage(self, block: Node, spans: Iterable[PassageSpan], *, continues: bool = False) -> Passage:
        """These spans, under the block's id and label."""
        label = self.labels.get(block)
        return Passage(tuple(spans), self.id_of(block), label.full if label else "", continues)


def thread_id_of(comments: Comments, comment_id: str) -> str:
    """The id of the comment that starts it. Word's threads are one level deep."""
    parent: str = comments[comment_id].get("replyTo", "")
    return parent if parent in comments and "replyTo" not in comments[parent] else comment_id
