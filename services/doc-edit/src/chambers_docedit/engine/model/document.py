"""A document that changes can be applied to."""

from collections.abc import Mapping

from chambers_docedit.engine.model.change import Change
from chambers_docedit.engine.model.folding import fold, raw_text
from chambers_docedit.engine.model.steps import RETIRED, Book
from chambers_word.document.indexed import IndexedDocument
from chambers_word.document.text import has_text
from chambers_word.formats.definitions import Definitions
from chambers_word.margin.comments import Comments
from chambers_word.tree import Attrs, Node, Stories, updated


class EditableDocument(IndexedDocument):
    def __init__(self, stories: Stories, definitions: Definitions, comments: Comments) -> None:
        self.last_comment = "0"
        """The highest id that a comment here has had, if that one has gone."""
        self._folded: dict[Node, str] = {}
        self._unfolded: set[Node] = set()
        super().__init__(stories, definitions, comments)

    @property
    def books(self) -> Mapping[Book, Mapping[str, Attrs]]:
        return {"comments": self.comments, "recommendations": self.recommendations}

    def keep(self, books: Mapping[Book, Mapping[str, Attrs]]) -> None:
        self.comments, self.recommendations = books["comments"], books["recommendations"]
        vars(self).pop("threads", None)

    @property
    def folded(self) -> Mapping[Node, str]:
        """The folded text of every block, in no order."""
        while self._unfolded:
            block = self._unfolded.pop()
            self._folded[block] = fold(raw_text(block.spans))
        return self._folded

    def apply(self, change: Change) -> None:
        for node, (attrs, suggestions) in change.states.items():
            self.replace(node, Node(node.type, attrs, node.children, node.content, suggestions))
        for block, rewrite in change.rewrites.items():
            self.replace(block, Node(block.type, block.attrs, [], rewrite.spans, block.suggestions))
        for parent, at, added in change.moves:
            self._recount()
            if added:
                self._add(parent, at, added)
            else:
                self._disown(parent.children.pop(at))
        for node in change.retired:
            self.replace(node, Node(RETIRED, {}))
        entries = {
            book: {each.key: each.entry for each in change.records if each.book == book}
            for book in self.books
        }
        self.keep(
            {book: updated(old, entries[book]) if entries[book] else old for book, old in self.books.items()}
        )

    def replace(self, node: Node, fresh: Node) -> None:
        """Make `node` say what `fresh` does. Children that both have stay as they are."""
        if fresh.children is not node.children and fresh.children != node.children:
            self._recount()
            for child in set(node.children) - set(fresh.children):
                self._disown(child)
            node.children = fresh.children
            self._adopt(node, node.children, range(len(node.children)))
        if node.type == "doc":
            return
        emptied_or_filled = has_text(node) != has_text(fresh)
        if (node.attrs, node.suggestions) != (fresh.attrs, fresh.suggestions) or emptied_or_filled:
            self._recount()
        self._forget(node)
        node.type, node.attrs = fresh.type, fresh.attrs
        node.content, node.suggestions = fresh.content, fresh.suggestions
        self._learn(node)

    def _recount(self) -> None:
        vars(self).pop("labels", None)

    def _learn(self, node: Node) -> None:
        super()._learn(node)
        if node.content is not None:
            self._unfolded.add(node)

    def _forget(self, node: Node) -> None:
        super()._forget(node)
        self._folded.pop(node, None)
        self._unfolded.discard(node)
