"""Maps a tree to Yjs: an `XmlFragment` for each story, and an `XmlElement` for each node in it."""

from collections.abc import Iterable, Iterator
from typing import Any

from pycrdt import XmlElement, XmlFragment, XmlText

from chambers_docedit.engine.model.steps import TOMBSTONE
from chambers_docedit.yjs.schema import (
    ATOM,
    NODE_SUGGESTIONS,
    SEPARATOR,
    TEXT_BLOCKS,
    decode_node,
    encode_node,
)
from chambers_docedit.yjs.text import read_attributes, read_content, set_attributes, write_content
from chambers_word.tree import Node

YjsContainer = XmlFragment | XmlElement


class YjsTree:
    """Tracks which Yjs container stores each node, and converts between the two."""

    def __init__(self) -> None:
        self.containers: dict[Node, YjsContainer] = {}
        self._nodes: dict[YjsContainer, Node] = {}

    def bind(self, node: Node, container: YjsContainer) -> YjsContainer:
        self.containers[node], self._nodes[container] = container, node
        return container

    def unbind(self, roots: Iterable[Node]) -> None:
        for root in roots:
            for node in root.walk():
                del self._nodes[self.containers.pop(node)]

    def element(self, node: Node) -> XmlElement:
        element = self.containers[node]
        assert isinstance(element, XmlElement)
        return element

    def enclosing_node(self, target: Any) -> Node:
        while target not in self._nodes:
            target = target.parent
        return self._nodes[target]

    def write_nodes(self, container: YjsContainer, at: int, nodes: Iterable[Node]) -> Iterator[Node]:
        """Write the nodes lazily, and yield each one after it is written."""
        # Reaching an index costs as many steps as there are children before it, so the last goes in first.
        for node in list(nodes)[::-1]:
            element = XmlElement(node.type, dict(encode_node(node.attrs, node.suggestions)))
            self.bind(node, container.children.insert(at, element))
            write_content(element, 0, node.spans)
            yield node
            yield from self.write_nodes(element, 0, node.children)

    def tombstone(self, node: Node) -> None:
        _clear(self.element(node))
        self.element(node).attributes[TOMBSTONE] = True
        self.unbind(node.children)

    def reread(self, node: Node) -> Node:
        """Read the node again from Yjs. Its existing children are reused."""
        container = self.containers[node]
        if isinstance(container, XmlElement):
            return self._read(container)
        return Node(node.type, node.attrs, self.read_children(container))

    def read_children(self, container: YjsContainer) -> list[Node]:
        nodes = []
        for child in container.children:
            if isinstance(child, XmlElement):
                if (node := self._nodes.get(child)) is None:
                    self.bind(node := self._read(child), child)
                nodes.append(node)
        return nodes

    def _read(self, element: XmlElement) -> Node:
        name = element.tag or ""
        attrs, suggestions = decode_node(read_attributes(element))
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


def _clear(element: XmlElement) -> None:
    if NODE_SUGGESTIONS in element.attributes:
        del element.attributes[NODE_SUGGESTIONS]
    for child in element.children:
        if isinstance(child, XmlText):
            child.clear()
        elif isinstance(child, XmlElement) and child.tag == ATOM:
            # It must not come back with someone's typing, and the texts around it must stay apart.
            set_attributes(child, {"role": SEPARATOR})
        elif isinstance(child, XmlElement):
            _clear(child)
