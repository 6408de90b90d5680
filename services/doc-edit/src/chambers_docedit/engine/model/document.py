"""A document that changes can be applied to."""

from collections.abc import Mapping
from functools import partial

from chambers_docedit.engine.model.change import DocumentChange
from chambers_docedit.engine.model.steps import TOMBSTONE, MapName
from chambers_docedit.engine.model.text import fold, raw_text
from chambers_word.comments.model import Comments
from chambers_word.document.indexed import IndexedDocument
from chambers_word.document.text import has_text
from chambers_word.formatting.definitions import Definitions
from chambers_word.tree import Attrs, Node, Stories, merge_attrs


class EditableDocument(IndexedDocument):
    def __init__(self, stories: Stories, definitions: Definitions, comments: Comments) -> None:
        self.last_comment_id = "0"
        """The highest id that a comment here has had, if that one has gone."""
        self._folded: dict[Node, str] = {}
        self._unfolded: set[Node] = set()
        super().__init__(stories, definitions, comments)

    @property
    def maps(self) -> Mapping[MapName, Mapping[str, Attrs]]:
        return {"comments": self.comments, "recommendations": self.recommendations}

    def set_maps(self, books: Mapping[MapName, Mapping[str, Attrs]]) -> None:
        self.comments, self.recommendations = books["comments"], books["recommendations"]
        vars(self).pop("threads", None)

    @property
    def folded(self) -> Mapping[Node, str]:
        """The folded text of every block, in no order."""
        while self._unfolded:
            block = self._unfolded.pop()
            self._folded[block] = fold(raw_text(block.spans))
        return self._folded

    def apply(self, change: DocumentChange) -> None:
        for node, (attrs, suggestions) in change.node_states.items():
            self.replace(node, Node(node.type, attrs, node.children, node.content, suggestions))
        for block, rewrite in change.block_changes.items():
            self.replace(block, Node(block.type, block.attrs, [], rewrite.spans, block.suggestions))
        for parent, at, added in change.child_changes:
            self._recount()
            if added:
                self._add(parent, at, added)
            else:
                self._detach(parent.children.pop(at))
        for node in change.tombstones:
            self.replace(node, Node(TOMBSTONE, {}))
        entries = {
            book: {each.key: each.entry for each in change.entries if each.book == book} for book in self.maps
        }
        self.set_maps(
            {
                book: merge_attrs(old, entries[book]) if entries[book] else old
                for book, old in self.maps.items()
            }
        )

    def replace(self, node: Node, fresh: Node) -> None:
        """Make `node` say what `fresh` does. Children that both have stay as they are."""
        if fresh.children is not node.children and fresh.children != node.children:
            self._recount()
            for child in set(node.children) - set(fresh.children):
                self._detach(child)
            node.children = fresh.children
            self._attach(node, node.children, range(len(node.children)))
        if node.type == "doc":
            return
        emptied_or_filled = has_text(node) != has_text(fresh)
        if (node.attrs, node.suggestions) != (fresh.attrs, fresh.suggestions) or emptied_or_filled:
            self._recount()
        self._remove_from_index(node)
        node.type, node.attrs = fresh.type, fresh.attrs
        node.content, node.suggestions = fresh.content, fresh.suggestions
        self._add_to_index(node)

    def _recount(self) -> None:
        vars(self).pop("labels", None)

    def _add_to_index(self, node: Node) -> None:
        super()._add_to_index(node)
        if node.content is not None:
            self._unfolded.add(node)

    def _remove_from_index(self, node: Node) -> None:
        super()._remove_from_index(node)
        self._folded.pop(node, None)
        self._unfolded.discard(node)


def preview_change(document: EditableDocument, change: DocumentChange) -> tuple[Stories, dict[Node, Node]]:
    """The stories, and for each node that would differ, the one that stands for it there."""
    copies: dict[Node, Node] = {}
    copy = partial(_copy, document, copies)
    for node, state in change.node_states.items():
        copy(node).attrs, copy(node).suggestions = state
    for block, rewrite in change.block_changes.items():
        copy(block).content = rewrite.spans
    for hidden in list(map(copy, change.tombstones)):
        hidden.type, hidden.content, hidden.children = TOMBSTONE, None, []
    # Every copy is in its place before any child shifts.
    for siblings, (_, at, added) in [(copy(move.parent).children, move) for move in change.child_changes]:
        siblings[at : at + (not added)] = added
    return {name: copies.get(story, story) for name, story in document.stories.items()}, copies


def _copy(document: EditableDocument, copies: dict[Node, Node], node: Node) -> Node:
    if node not in copies:
        copies[node] = Node(node.type, node.attrs, list(node.children), node.content, node.suggestions)
        if node.type != "doc":
            _copy(document, copies, document.parent(node)).children[document.index_of(node)] = copies[node]
    return copies[node]
