"""A document's stories, indexed, with the labels and comment threads that are computed from them."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from chambers_core.passages import Passage, PassageSpan
from chambers_word.comments.model import Comments
from chambers_word.document.index import NodeIndex
from chambers_word.document.labels import compute_labels, is_section_break, label_key
from chambers_word.document.threads import CommentThread, threads_by_block
from chambers_word.formatting.definitions import Definitions, ListPosition
from chambers_word.formatting.numbering import Label
from chambers_word.tree import Attrs, Node, Stories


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
