"""A tree's nodes in Yjs: an `XmlFragment` for each story, and an `XmlElement` for each node in it."""

from collections.abc import Iterable, Iterator
from typing import Any

from pycrdt import XmlElement, XmlFragment, XmlText

from chambers_docedit.engine.model.steps import TOMBSTONE
from chambers_docedit.yjs.schema import (
    ATOM,
    NODE_SUGGESTIONS,
    SEAM,
    TEXT_BLOCKS,
    node_attributes,
    node_state,
)
from chambers_docedit.yjs.text import attributes_of, read_content, set_attributes, write_content
from chambers_word.tree import Node

Holder = XmlFragment | XmlElement


class YjsTree:
    """Knows which element holds each node, and reads or writes one from the other."""

    def __init__(self) -> None:
        self.holders: dict[Node, Holder] = {}
        self._nodes: dict[Holder, Node] = {}

    def bind(self, node: Node, holder: Holder) -> Holder:
        self.holders[node], self._nodes[holder] = holder, node
        return holder

    def unbind(self, roots: Iterable[Node]) -> None:
        for root in roots:
            for node in root.walk():
                del self._nodes[self.holders.pop(node)]

    def element(self, node: Node) -> XmlElement:
        element = self.holders[node]
        assert isinstance(element, XmlElement)
        return element

    def node_around(self, target: Any) -> Node:
        while target not in self._nodes:
            target = target.parent
        return self._nodes[target]

    def writing(self, holder: Holder, at: int, nodes: Iterable[Node]) -> Iterator[Node]:
        """Writes each node as it is asked for."""
        # Reaching an index costs as many steps as there are children before it, so the last goes in first.
        for node in list(nodes)[::-1]:
            element = XmlElement(node.type, dict(node_attributes(node.attrs, node.suggestions)))
            self.bind(node, holder.children.insert(at, element))
            write_content(element, 0, node.spans)
            yield node
            yield from self.writing(element, 0, node.children)

    def retire(self, node: Node) -> None:
        _empty(self.element(node))
        self.element(node).attributes[TOMBSTONE] = True
        self.unbind(node.children)

    def reread(self, node: Node) -> Node:
        """What its holder says now. Children that it already has are not read again."""
        holder = self.holders[node]
        if isinstance(holder, XmlElement):
            return self._read(holder)
        return Node(node.type, node.attrs, self.read_children(holder))

    def read_children(self, holder: Holder) -> list[Node]:
        nodes = []
        for child in holder.children:
            if isinstance(child, XmlElement):
                if (node := self._nodes.get(child)) is None:
                    self.bind(node := self._read(child), child)
                nodes.append(node)
        return nodes

    def _read(self, element: XmlElement) -> Node:
        name = element.tag or ""
        attrs, suggestions = node_state(attributes_of(element))
        if attrs.get(TOMBSTONE) and not any(len(text) for text in _texts(element)):
            return Node(TOMBSTONE, {})
        if name in TEXT_BLOCKS:
            return Node(name, attrs, [], read_content(element), suggestions)
        return Node(name, attrs, self.read_children(element), None, suggestions)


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
