"""A document and its Yjs form, kept in step. Nothing can be rolled back: after a failure, load a new one."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from itertools import chain, islice
from typing import Any, NamedTuple, Self

from pycrdt import Doc, Map, TransactionEvent, XmlElement, XmlFragment, XmlText

from chambers_core.collector import collector_paused
from chambers_docedit.model.bundles import bundled, updates_in
from chambers_docedit.model.change import Change
from chambers_docedit.model.document import Document
from chambers_docedit.model.schema import (
    ATOM,
    NODE_SUGGESTIONS,
    SEAM,
    TEXT_BLOCKS,
    node_attributes,
    node_state,
)
from chambers_docedit.model.steps import RETIRED, Book
from chambers_docedit.model.yjs_text import (
    attributes_of,
    read_content,
    rewrite_content,
    set_attributes,
    write_content,
)
from chambers_word.definitions import Definitions
from chambers_word.reader import DEFINITIONS, TEXT_BOXES
from chambers_word.tree import BODY, Attrs, Node, Stories

_STORIES = (BODY, "header", "footer", "footnotes", "endnotes", TEXT_BOXES, DEFINITIONS)
_STORY = re.compile(f"({'|'.join(_STORIES)})([0-9]{{0,9}})")
_NODES_AT_ONCE = 100

Holder = XmlFragment | XmlElement


class Received(NamedTuple):
    news: bytes
    """The part of the update that the replica did not have."""
    earlier: dict[Node, Node]
    """Each node that it touched, as it was."""


class Replica:
    document: Document

    def __init__(self) -> None:
        # A handle to an element that has been collected would be a use after free.
        self._doc: Doc[Any] = Doc(skip_gc=True)
        self._holders: dict[Node, Holder] = {}
        self._nodes: dict[Holder, Node] = {}

    @classmethod
    @collector_paused()
    def of(cls, document: Document) -> Self:
        replica = cls()
        replica.document = document
        replica._fill()
        return replica

    @classmethod
    @collector_paused()
    def first_update(cls, document: Document) -> bytes:
        """To be stored, as a bundle that only `load` reads."""
        replica = cls()
        replica.document = document
        with replica._recording() as updates:
            replica._fill()
        return bundled(updates)

    @classmethod
    @collector_paused()
    def load(cls, updates: Iterable[bytes], definitions: Definitions) -> Self:
        replica = cls()
        for update in chain.from_iterable(map(updates_in, updates)):
            replica._doc.apply_update(update)
        replica._read_all(definitions)
        return replica

    def state_vector(self) -> bytes:
        return self._doc.get_state()

    def snapshot(self, state_vector: bytes = b"") -> bytes:
        """All that a copy in this state lacks."""
        return self._doc.get_update(state_vector or None)

    def apply(self, change: Change) -> bytes:
        """Make the change in one transaction, and return its update."""
        with self._recording() as updates, self._doc.transaction():
            self._mirror(change)
        self.document.apply(change)
        self._refresh(node for node in change.rewrites if self._retired_around(node))
        return updates[0]

    def receive(self, update: bytes) -> Received:
        """Take in another writer's update, and read again only the nodes that it touched."""
        targets: list[Any] = []

        def note(events: list[Any]) -> None:
            targets.extend(event.target for event in events)

        roots = [self._holders[story] for story in self.document.stories.values()]
        subscriptions = [root.observe_deep(note) for root in roots]
        try:
            with self._recording() as updates:
                self._doc.apply_update(update)
        finally:
            for root, subscription in zip(roots, subscriptions, strict=True):
                root.unobserve(subscription)
        earlier = {node: copy(node) for node in map(self._node_around, targets)}
        if self._story_names() != list(self.document.stories):
            self._read_all(self.document.definitions)
        else:
            self._refresh(earlier)
            self.document.keep(self._books())
        return Received(
            b"".join(updates), {node: was for node, was in earlier.items() if self.document.holds(node)}
        )

    def holds_bare_text(self, node: Node) -> bool:
        """Text that is in no block, which the tree cannot show."""
        return node.content is None and len(self._holders[node].children) != len(node.children)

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

    def _mirror(self, change: Change) -> None:
        for node, state in change.states.items():
            set_attributes(self._element(node), node_attributes(*state))
        for block, rewrite in change.rewrites.items():
            rewrite_content(self._element(block), rewrite)
        for parent, at, added in change.moves:
            if added:
                list(self._writing(self._holders[parent], at, added))
            else:
                del self._holders[parent].children[at]
                self._unbind(parent.children[at].walk())
        for book, key, entry in change.records:
            if entry is None:
                self._doc.get(book, type=Map).pop(key, None)
            else:
                self._doc.get(book, type=Map)[key] = dict(entry)
        for node in change.retired:
            _empty(self._element(node))
            self._element(node).attributes[RETIRED] = True
            self._unbind(inner for child in node.children for inner in child.walk())

    def _fill(self) -> None:
        written = chain.from_iterable(
            self._writing(self._bind(story, self._doc.get(name, type=XmlFragment)), 0, story.children)
            for name, story in self.document.stories.items()
        )
        is_whole = False
        while not is_whole:
            with self._doc.transaction():
                is_whole = not list(islice(written, _NODES_AT_ONCE))
        for book, entries in self.document.books.items():
            self._doc.get(book, type=Map).update(dict(entries))

    def _writing(self, holder: Holder, at: int, nodes: Iterable[Node]) -> Iterator[Node]:
        """Writes each node as it is asked for."""
        # Reaching an index costs as many steps as there are children before it, so the last goes in first.
        for node in list(nodes)[::-1]:
            element = XmlElement(node.type, dict(node_attributes(node.attrs, node.suggestions)))
            self._bind(node, holder.children.insert(at, element))
            write_content(element, 0, node.spans)
            yield node
            yield from self._writing(element, 0, node.children)

    def _read_all(self, definitions: Definitions) -> None:
        self._holders.clear()
        self._nodes.clear()
        stories: Stories = {}
        with self._doc.transaction():
            for name in self._story_names():
                fragment = self._doc.get(name, type=XmlFragment)
                stories[name] = Node("doc", {"id": name}, self._read_children(fragment))
                self._bind(stories[name], fragment)
        self.document = Document(stories, definitions, {})
        self.document.keep(self._books())

    def _story_names(self) -> list[str]:
        named = filter(None, map(_STORY.fullmatch, {BODY, *self._doc.keys()}))
        return [name[0] for name in sorted(named, key=lambda n: (_STORIES.index(n[1]), int(n[2] or 0)))]

    def _books(self) -> dict[Book, Mapping[str, Attrs]]:
        return {book: self._doc.get(book, type=Map).to_py() or {} for book in self.document.books}

    def _read_children(self, holder: Holder) -> list[Node]:
        nodes = []
        for child in holder.children:
            if isinstance(child, XmlElement):
                if (node := self._nodes.get(child)) is None:
                    self._bind(node := self._read(child), child)
                nodes.append(node)
        return nodes

    def _read(self, element: XmlElement) -> Node:
        name = element.tag or ""
        attrs, suggestions = node_state(attributes_of(element))
        if attrs.get(RETIRED) and not any(len(text) for text in _texts(element)):
            return Node(RETIRED, {})
        if name in TEXT_BLOCKS:
            return Node(name, attrs, [], read_content(element), suggestions)
        return Node(name, attrs, self._read_children(element), None, suggestions)

    def _refresh(self, nodes: Iterable[Node]) -> None:
        for touched in list(nodes):
            for node in filter(None, (touched, self._retired_around(touched))):
                if not self.document.holds(node):
                    continue
                holder = self._holders[node]
                if isinstance(holder, XmlElement):
                    fresh = self._read(holder)
                else:
                    fresh = Node(node.type, node.attrs, self._read_children(holder))
                self._unbind(
                    inner for gone in set(node.children) - set(fresh.children) for inner in gone.walk()
                )
                self.document.replace(node, fresh)

    def _retired_around(self, node: Node) -> Node | None:
        """A retired node that typing brought back, and that hides again if it is emptied."""
        return next((each for each in (node, *self.document.ancestors(node)) if RETIRED in each.attrs), None)

    def _node_around(self, target: Any) -> Node:
        while target not in self._nodes:
            target = target.parent
        return self._nodes[target]

    def _element(self, node: Node) -> XmlElement:
        element = self._holders[node]
        assert isinstance(element, XmlElement)
        return element

    def _bind(self, node: Node, holder: Holder) -> Holder:
        self._holders[node], self._nodes[holder] = holder, node
        return holder

    def _unbind(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            del self._nodes[self._holders.pop(node)]


def _texts(element: XmlElement) -> Iterator[XmlText]:
    for child in element.children:
        if isinstance(child, XmlText):
            yield child
        elif isinstance(child, XmlElement):
            yield from _texts(child)


def _empty(element: XmlElement) -> None:
    if NODE_SUGGESTIONS in element.attributes:
        del element.attributes[NODE_SUGGESTIONS]
    for child in element.children:
        if isinstance(child, XmlText):
            child.clear()
        elif isinstance(child, XmlElement) and child.tag == ATOM:
            # It must not come back with someone's typing, and the texts around it must stay apart.
            set_attributes(child, {"role": SEAM})
        elif isinstance(child, XmlElement):
            _empty(child)
