"""A document and its Yjs form, kept in step. Nothing can be rolled back: after a failure, load a new one."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from itertools import chain, islice
from typing import Any, NamedTuple, Self

from pycrdt import Doc, Map, TransactionEvent, XmlFragment

from chambers_docedit.engine.model.change import DocumentChange
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.steps import TOMBSTONE, MapName
from chambers_docedit.yjs.first_update import bundled, updates_in
from chambers_docedit.yjs.schema import node_attributes
from chambers_docedit.yjs.text import rewrite_content, set_attributes
from chambers_docedit.yjs.tree import Holder, YjsTree
from chambers_word.formatting.definitions import Definitions
from chambers_word.tree import BODY, DEFINITIONS, TEXT_BOXES, Attrs, Node, Stories

_STORIES = (BODY, "header", "footer", "footnotes", "endnotes", TEXT_BOXES, DEFINITIONS)
_STORY = re.compile(f"({'|'.join(_STORIES)})([0-9]{{0,9}})")
# While a document loads, other calls wait for one such update each time that they need the GIL.
_NODES_IN_AN_UPDATE = 16


class Received(NamedTuple):
    news: bytes
    """The part of the update that the replica did not have."""
    earlier: dict[Node, Node]
    """Each node that it touched, as it was."""


class Replica:
    document: EditableDocument
    first_update: bytes
    """As it is stored: a bundle, which `load` reads."""

    def __init__(self) -> None:
        # A handle to an element that has been collected would be a use after free.
        self._doc: Doc[Any] = Doc(skip_gc=True)
        self._tree = YjsTree()
        self.journal: list[bytes] | None = None
        """If it is given a list, each later change is added to it, as Yjs took it in."""

    @classmethod
    def of(cls, document: EditableDocument) -> Self:
        replica = cls()
        replica.document = document
        with replica._recording() as updates:
            replica._fill()
        replica.first_update = bundled(updates)
        return replica

    @classmethod
    def load(cls, updates: Sequence[bytes], definitions: Definitions) -> Self:
        replica = cls()
        replica.first_update = updates[0]
        for update in chain.from_iterable(map(updates_in, updates)):
            replica._doc.apply_update(update)
        replica._read_all(definitions)
        return replica

    def state_vector(self) -> bytes:
        return self._doc.get_state()

    def snapshot(self, state_vector: bytes = b"") -> bytes:
        """All that a copy in this state lacks."""
        return self._doc.get_update(state_vector or None)

    def apply(self, change: DocumentChange) -> bytes:
        """Make the change in one transaction, and return its update."""
        with self._recording() as updates, self._doc.transaction():
            self._mirror(change)
        self.document.apply(change)
        self._refresh(node for node in change.block_changes if self._retired_around(node))
        return updates[0]

    def receive(self, update: bytes) -> Received:
        """Take in another writer's update, and read again only what it touched."""
        stories = [self._tree.holders[story] for story in self.document.stories.values()]
        books = [self._doc.get(book, type=Map) for book in self.document.maps]
        with _touched_in(stories) as touched, _touched_in(books) as rewritten, self._recording() as updates:
            self._doc.apply_update(update)
        earlier = {node: copy(node) for node in map(self._tree.node_around, touched)}
        if self._story_names() != list(self.document.stories):
            self._read_all(self.document.definitions)
        else:
            self._refresh(earlier)
            self.document.set_maps(self._books() if rewritten else self.document.maps)
        return Received(
            b"".join(updates), {node: was for node, was in earlier.items() if self.document.has_node(node)}
        )

    def holds_bare_text(self, node: Node) -> bool:
        """Text that is in no block, which the tree cannot show."""
        return node.content is None and len(self._tree.holders[node].children) != len(node.children)

    def pieces(self) -> list[object]:
        """Most of its memory, with each node after its children."""
        return [*self._tree.holders.values(), *self._tree.holders]

    @contextmanager
    def _recording(self) -> Iterator[list[bytes]]:
        updates: list[bytes] = []

        def keep(event: TransactionEvent) -> None:
            updates.append(event.update)

        subscription = self._doc.observe(keep)
        try:
            yield updates
        finally:
            self._doc.unobserve(subscription)
        if self.journal is not None:
            self.journal += updates

    def _mirror(self, change: DocumentChange) -> None:
        tree = self._tree
        for node, state in change.node_states.items():
            set_attributes(tree.element(node), node_attributes(*state))
        for block, rewrite in change.block_changes.items():
            rewrite_content(tree.element(block), rewrite)
        for parent, at, added in change.child_changes:
            if added:
                list(tree.writing(tree.holders[parent], at, added))
            else:
                del tree.holders[parent].children[at]
                tree.unbind([parent.children[at]])
        for book, key, entry in change.entries:
            if entry is None:
                self._doc.get(book, type=Map).pop(key, None)
            else:
                self._doc.get(book, type=Map)[key] = dict(entry)
        for node in change.tombstones:
            tree.retire(node)

    def _fill(self) -> None:
        tree = self._tree
        written = chain.from_iterable(
            tree.writing(tree.bind(story, self._doc.get(name, type=XmlFragment)), 0, story.children)
            for name, story in self.document.stories.items()
        )
        is_whole = False
        while not is_whole:
            with self._doc.transaction():
                is_whole = not list(islice(written, _NODES_IN_AN_UPDATE))
        for book, entries in self.document.maps.items():
            self._doc.get(book, type=Map).update(dict(entries))

    def _read_all(self, definitions: Definitions) -> None:
        self._tree = YjsTree()
        stories: Stories = {}
        with self._doc.transaction():
            for name in self._story_names():
                fragment = self._doc.get(name, type=XmlFragment)
                stories[name] = Node("doc", {"id": name}, self._tree.read_children(fragment))
                self._tree.bind(stories[name], fragment)
        self.document = EditableDocument(stories, definitions, {})
        self.document.set_maps(self._books())

    def _story_names(self) -> list[str]:
        named = filter(None, map(_STORY.fullmatch, {BODY, *self._doc.keys()}))
        return [name[0] for name in sorted(named, key=lambda n: (_STORIES.index(n[1]), int(n[2] or 0)))]

    def _books(self) -> dict[MapName, Mapping[str, Attrs]]:
        return {book: self._doc.get(book, type=Map).to_py() or {} for book in self.document.maps}

    def _refresh(self, nodes: Iterable[Node]) -> None:
        for touched in list(nodes):
            for node in filter(None, (touched, self._retired_around(touched))):
                if self.document.has_node(node):
                    fresh = self._tree.reread(node)
                    self._tree.unbind(set(node.children) - set(fresh.children))
                    self.document.replace(node, fresh)

    def _retired_around(self, node: Node) -> Node | None:
        """A retired node that typing brought back, and that hides again if it is emptied."""
        return next(
            (each for each in (node, *self.document.ancestors(node)) if TOMBSTONE in each.attrs), None
        )


@contextmanager
def _touched_in(roots: Sequence[Holder | Map[Any]]) -> Iterator[list[Any]]:
    """Gathers each root, element or text that is changed within the block."""
    touched: list[Any] = []

    def note(events: list[Any]) -> None:
        touched.extend(event.target for event in events)

    subscriptions = [root.observe_deep(note) for root in roots]
    try:
        yield touched
    finally:
        for root, subscription in zip(roots, subscriptions, strict=True):
            root.unobserve(subscription)
