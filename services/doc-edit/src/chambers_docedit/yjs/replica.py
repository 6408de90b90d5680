"""Keeps a document's tree and its Yjs form in sync. Yjs has no rollback: after a failure, load a new one."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from itertools import chain, islice
from typing import Any, Self

from pycrdt import Doc, Map, XmlFragment

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.steps import TOMBSTONE, DocumentChange, MapName
from chambers_docedit.yjs.authorship import marked_text
from chambers_docedit.yjs.block_versions import BlockVersions
from chambers_docedit.yjs.encoding import decode_state_vector
from chambers_docedit.yjs.first_update import FirstUpdate, pack_bundle, unpack_bundle
from chambers_docedit.yjs.observers import observe_nodes, observe_roots
from chambers_docedit.yjs.schema import encode_node
from chambers_docedit.yjs.tree import YjsTree, rewrite_content, set_attributes
from chambers_word.formatting.definitions import Definitions
from chambers_word.tree import BODY, DEFINITIONS, TEXT_BOXES, Attrs, Node, Stories, Suggestion

_STORIES = (BODY, "header", "footer", "footnotes", "endnotes", TEXT_BOXES, DEFINITIONS)
_STORY = re.compile(f"({'|'.join(_STORIES)})([0-9]{{0,9}})")
# While a document loads, other calls wait for one such update each time that they need the GIL.
_NODES_PER_UPDATE = 16


class Replica:
    document: EditableDocument
    first_update: bytes
    """The stored bundle, which `load` reads."""

    def __init__(self) -> None:
        # A handle to an element that has been collected would be a use after free.
        self._doc: Doc[Any] = Doc(skip_gc=True)
        self._tree = YjsTree()
        self.block_versions = BlockVersions()
        self.known_suggestions: dict[Suggestion, int] = {}
        """Each suggestion that was in a node when the node changed, with the most text that it covered."""
        self.journal: list[bytes] = []
        """Every update after the first, as Yjs applied it."""

    @classmethod
    def from_document(cls, document: EditableDocument) -> Self:
        replica = cls()
        replica.document = document
        with replica._record_updates() as updates:
            replica._write_all()
        replica.first_update, replica.journal = pack_bundle(updates), []
        return replica

    @classmethod
    def load(cls, updates: Sequence[bytes], definitions: Definitions, known: Stories | None = None) -> Self:
        """`known` is the tree that the updates hold, if the caller has it. The replica takes it over."""
        replica = cls()
        replica.first_update = updates[0]
        for update in unpack_bundle(updates[0]):
            replica._doc.apply_update(update)
        with replica._record_updates():
            for update in chain.from_iterable(map(unpack_bundle, updates[1:])):
                replica._doc.apply_update(update)
        replica._read_all(definitions, known)
        return replica

    def state_vector(self) -> bytes:
        return self._doc.get_state()

    def snapshot(self, state_vector: bytes = b"") -> bytes:
        """Encode everything that a copy in this state lacks."""
        return self._doc.get_update(state_vector or None)

    def missing_update(self, state_vector: bytes) -> bytes:
        """Like `snapshot`, but reuse the stored first update: encoding all of it would hold the GIL."""
        first = FirstUpdate(self.first_update)
        is_complete = decode_state_vector(self.state_vector()).get(first.client) == first.end
        if is_complete and first.client not in decode_state_vector(state_vector):
            return first.merge(self.snapshot(first.state_vector))
        return self.snapshot(state_vector)

    def apply(self, change: DocumentChange) -> bytes:
        """Make the change in one transaction, and return its update."""
        for name, story in change.new_stories.items():
            self._tree.bind(story, self._doc.get(name, type=XmlFragment))
        self.document.add_stories(change.new_stories)
        self._record_change(change)
        with self._record_updates() as updates, self._doc.transaction():
            self._write_change(change)
        self.document.apply(change)
        self._refresh(node for node in change.block_changes if self._enclosing_tombstone(node))
        return updates[0]

    def receive(self, update: bytes) -> tuple[bytes, dict[Node, Node], list[Node]]:
        """Apply another client's update, and read again only the nodes that it changed.

        Returns the part of the update that was new, a copy of each changed node from before it, and the nodes
        that it removed.
        """
        maps = [self._doc.get(name, type=Map) for name in self.document.maps]
        with (
            observe_nodes(self._tree, self.document, update) as touched,
            observe_roots(maps) as changed_maps,
            self._record_updates() as updates,
        ):
            self._doc.apply_update(update)
        copies = {node: copy(node) for node in touched}
        for node in copies:
            self.block_versions.touch(self.document, node)
        if self._story_names() != list(self.document.stories):
            self._read_all(self.document.definitions)
        else:
            self._refresh(copies)
            self.document.set_maps(self._read_maps() if changed_maps else self.document.maps)
        originals = {node: old for node, old in copies.items() if self.document.has_node(node)}
        gone = (each for node, old in originals.items() for each in set(old.children) - set(node.children))
        removed = [inner for each in gone for inner in each.walk()]
        self._remember_suggestions([*originals.values(), *removed])
        for node, old in originals.items():
            self.block_versions.touch(self.document, node)
            if node.type == "doc":
                self.block_versions.touch_difference(old, node)
        return b"".join(updates), originals, removed

    def has_bare_text(self, node: Node) -> bool:
        """Whether the node has text outside any block, which the tree cannot represent."""
        return node.content is None and len(self._tree.containers[node].children) != len(node.children)

    def large_objects(self) -> list[object]:
        """Return the objects that take most of the replica's memory, with each node after its children."""
        return [*self._tree.containers.values(), *self._tree.containers]

    def _record_change(self, change: DocumentChange) -> None:
        removed = [parent.children[at] for parent, at, added in change.child_changes if not added]
        inner = (each for node in (*removed, *change.tombstones) for each in node.walk())
        nodes = {*change.node_states, *change.block_changes, *inner}
        self._remember_suggestions(nodes)
        for node in nodes:
            self.block_versions.touch(self.document, node)
        for parent, at, _ in change.child_changes:
            self.block_versions.touch(self.document, parent)
            if parent.type == "doc":
                self.block_versions.touch_gap(parent, at)

    def _remember_suggestions(self, nodes: Iterable[Node]) -> None:
        for each, text in marked_text(nodes).items():
            self.known_suggestions[each] = max(text.total(), self.known_suggestions.get(each, 0))

    @contextmanager
    def _record_updates(self) -> Iterator[list[bytes]]:
        updates: list[bytes] = []
        subscription = self._doc.observe(lambda event: updates.append(event.update))
        try:
            yield updates
        finally:
            self._doc.unobserve(subscription)
        self.journal += updates

    def _write_change(self, change: DocumentChange) -> None:
        tree = self._tree
        for node, state in change.node_states.items():
            set_attributes(tree.element(node), encode_node(*state))
        for block, rewrite in change.block_changes.items():
            rewrite_content(tree.element(block), rewrite)
        for parent, at, added in change.child_changes:
            if added:
                list(tree.write_nodes(tree.containers[parent], at, added))
            else:
                del tree.containers[parent].children[at]
                tree.unbind([parent.children[at]])
        for name, key, entry in change.entries:
            if entry is None:
                self._doc.get(name, type=Map).pop(key, None)
            else:
                self._doc.get(name, type=Map)[key] = dict(entry)
        for node in change.tombstones:
            tree.tombstone(node)

    def _write_all(self) -> None:
        tree = self._tree
        written = chain.from_iterable(
            tree.write_nodes(tree.bind(story, self._doc.get(name, type=XmlFragment)), 0, story.children)
            for name, story in self.document.stories.items()
        )
        is_done = False
        while not is_done:
            with self._doc.transaction():
                is_done = not list(islice(written, _NODES_PER_UPDATE))
        for name, entries in self.document.maps.items():
            self._doc.get(name, type=Map).update(dict(entries))

    def _read_all(self, definitions: Definitions, known: Stories | None = None) -> None:
        self._tree = tree = YjsTree()
        stories: Stories = {}
        with self._doc.transaction():
            for name in self._story_names():
                fragment = self._doc.get(name, type=XmlFragment)
                children = (
                    tree.bind_children(fragment, known[name].children)
                    if known
                    else tree.read_children(fragment)
                )
                stories[name] = Node("doc", {"id": name}, children)
                tree.bind(stories[name], fragment)
        self.document = EditableDocument(stories, definitions, {})
        self.document.set_maps(self._read_maps())

    def _story_names(self) -> list[str]:
        named = filter(None, map(_STORY.fullmatch, {BODY, *self._doc.keys()}))
        return [name[0] for name in sorted(named, key=lambda n: (_STORIES.index(n[1]), int(n[2] or 0)))]

    def _read_maps(self) -> dict[MapName, Mapping[str, Attrs]]:
        return {name: self._doc.get(name, type=Map).to_py() or {} for name in self.document.maps}

    def _refresh(self, nodes: Iterable[Node]) -> None:
        for touched in list(nodes):
            for node in filter(None, (touched, self._enclosing_tombstone(touched))):
                if self.document.has_node(node):
                    fresh = self._tree.reread(node)
                    self._tree.unbind(set(node.children) - set(fresh.children))
                    self.document.replace(node, fresh)

    def _enclosing_tombstone(self, node: Node) -> Node | None:
        """Find the tombstone around a node. Typing makes it visible, and emptying it hides it again."""
        around = (node, *self.document.ancestors(node))
        return next((each for each in around if TOMBSTONE in each.attrs), None)
