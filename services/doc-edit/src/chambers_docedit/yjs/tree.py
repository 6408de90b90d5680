"""Maps a tree to Yjs: an `XmlFragment` for each story, and an `XmlElement` for each node in it.

A block's content is `XmlText`s, separated by inline nodes. pycrdt's offsets count UTF-8 bytes and ours count
code points. Only this module converts between them.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import Any, NamedTuple, TypeGuard

from pycrdt import XmlElement, XmlFragment, XmlText

from chambers_docedit.engine.model.steps import TOMBSTONE, BlockChange, DeleteText
from chambers_docedit.yjs import schema
from chambers_word.document.text import with_offsets
from chambers_word.tree import OBJECT_CHAR, Attrs, Node, Span, merge_spans

YjsContainer = XmlFragment | XmlElement


class YjsTree:
    """Tracks which Yjs container stores each node, and converts between the two."""

    def __init__(self) -> None:
        self.containers: dict[Node, YjsContainer] = {}
        self._nodes: dict[YjsContainer, Node] = {}

    def bind(self, node: Node, container: YjsContainer) -> YjsContainer:
        self.containers[node], self._nodes[container] = container, node
        return container

    def bind_children(self, container: YjsContainer, nodes: list[Node]) -> list[Node]:
        """Like `read_children`, for a caller that has the nodes from which the container was written."""
        for node, child in zip(nodes, container.children, strict=True):
            assert isinstance(child, XmlElement)
            self.bind(node, child)
            if node.children:
                self.bind_children(child, node.children)
        return nodes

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
            element = XmlElement(node.type, dict(schema.encode_node(node.attrs, node.suggestions)))
            self.bind(node, container.children.insert(at, element))
            _write_content(element, 0, node.spans)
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
        attrs, suggestions = schema.decode_node(_read_attributes(element))
        if attrs.get(TOMBSTONE) and not any(len(text) for text in _texts(element)):
            return Node(TOMBSTONE, {})
        if name in schema.TEXT_BLOCKS:
            return Node(name, attrs, [], _read_content(element), suggestions)
        return Node(name, attrs, self.read_children(element), None, suggestions)


def _texts(element: XmlElement) -> Iterator[XmlText]:
    for child in element.children:
        if isinstance(child, XmlText):
            yield child
        elif isinstance(child, XmlElement):
            yield from _texts(child)


def _clear(element: XmlElement) -> None:
    if schema.NODE_SUGGESTIONS in element.attributes:
        del element.attributes[schema.NODE_SUGGESTIONS]
    for child in element.children:
        if isinstance(child, XmlText):
            child.clear()
        elif isinstance(child, XmlElement) and child.tag == schema.ATOM:
            # It must not come back with someone's typing, and the texts around it must stay apart.
            set_attributes(child, {"role": schema.SEPARATOR})
        elif isinstance(child, XmlElement):
            _clear(child)


def _read_content(block: XmlElement) -> tuple[Span, ...]:
    spans: list[Span] = []
    for child in block.children:
        if isinstance(child, XmlText):
            chunks = child.diff()
            spans += [schema.decode_span(text, formats) for text, formats in chunks if isinstance(text, str)]
        elif isinstance(child, XmlElement) and not _is_separator(child):
            spans.append(schema.decode_atom(child.tag or "", _read_attributes(child)))
    return merge_spans(spans)


def _write_content(block: XmlElement, index: int, spans: Iterable[Span]) -> None:
    """Add spans as new children, from this index on."""
    for is_text, group in groupby(spans, lambda span: span.atom is None):
        if is_text:
            _write_text(block.children.insert(index, ""), 0, group)
            index += 1
            continue
        for span in group:
            if span.atom:
                block.children.insert(index, XmlElement(*schema.encode_atom(span, span.atom)))
                index += 1


def _read_attributes(element: XmlElement) -> dict[str, Any]:
    return dict(element.attributes.__iter__())


def set_attributes(element: XmlElement, wanted: Attrs) -> None:
    current = _read_attributes(element)
    for name in current.keys() - wanted.keys():
        del element.attributes[name]
    for name, value in wanted.items():
        if current.get(name) != value:
            element.attributes[name] = value


def rewrite_content(block: XmlElement, rewrite: BlockChange) -> None:
    """Apply a rewrite. No character is deleted and reinserted, so concurrent typing keeps its position."""
    content = _BlockEditor(block)
    for step in rewrite.mark_steps:
        for offset, span in with_offsets(step.spans):
            content.set_marks(step.at + offset, span)
    for splice in reversed(rewrite.splices):
        if isinstance(splice, DeleteText):
            content.delete(splice.at, splice.at + splice.length)
        else:
            content.insert(splice.at, splice.spans)
    if rewrite.splices:
        content.separate_texts()


class _Chunk(NamedTuple):
    at: int
    child: int
    offset: int
    """The byte offset within the child."""
    text: str
    formats: Attrs


class _BlockEditor:
    """Edits a block by its original offsets. Splices shift what follows, so make them from last to first."""

    def __init__(self, block: XmlElement) -> None:
        self._block = block
        self._children = list(block.children)
        self._chunks = list(_read_chunks(self._children))
        self._had_word_atoms = any(map(_is_word_atom, self._children))

    def set_marks(self, at: int, span: Span) -> None:
        wanted = schema.encode_formats(span)
        for index, start, end, formats in self._ranges(at, at + len(span.text)):
            child = self._children[index]
            if isinstance(child, XmlText):
                removed = dict.fromkeys(formats.keys() - wanted.keys())
                changed = {
                    k: v
                    for k, v in wanted.items()
                    if k not in formats or schema.without_nulls(formats[k]) != schema.without_nulls(v)
                }
                if removed or changed:
                    child.format(start, end, removed | changed)
            elif isinstance(child, XmlElement) and span.atom:
                set_attributes(child, schema.encode_atom(span, span.atom)[1])

    def delete(self, start: int, end: int) -> None:
        for index, first, last, _ in list(self._ranges(start, end))[::-1]:
            child = self._children[index]
            if isinstance(child, XmlText):
                del child[first:last]
            else:
                del self._block.children[index]

    def insert(self, at: int, spans: tuple[Span, ...]) -> None:
        index, _, offset, _ = next(self._ranges(at - 1, at), (-1, 0, 0, {}))
        child: XmlText | XmlElement | XmlFragment | None = self._children[index] if index >= 0 else None
        if not isinstance(child, XmlText) and index + 1 < len(self._block.children):
            following = self._block.children[index + 1]
            if isinstance(following, XmlText) and not any(span.atom for span in spans):
                child, offset = following, 0
        if not isinstance(child, XmlText):
            _write_content(self._block, index + 1, spans)
        elif any(span.atom for span in spans):
            _write_content(self._block, index + 1, (*spans, *_split_off(child, offset)))
        else:
            _write_text(child, offset, spans)

    def separate_texts(self) -> None:
        """Put a separator between adjacent texts.

        An editor joins adjacent texts by copying one into the other, so if two editors do it at once the
        words are doubled. Joining them here would lose concurrent typing.
        """
        children = list(self._block.children)
        # A stock editor has no node that could be a separator.
        if not (self._had_word_atoms or any(map(_is_word_atom, children))):
            return
        non_empty = [
            (at, each) for at, each in enumerate(children) if not isinstance(each, XmlText) or len(each)
        ]
        for (_, left), (at, right) in list(pairwise(non_empty))[::-1]:
            if isinstance(left, XmlText) and isinstance(right, XmlText):
                self._block.children.insert(at, XmlElement(schema.ATOM, {"role": schema.SEPARATOR}))

    def _ranges(self, start: int, end: int) -> Iterator[tuple[int, int, int, Attrs]]:
        """Yield the child index, byte range and formats of each chunk between two positions."""
        first = max(bisect_right(self._chunks, start, key=lambda chunk: chunk.at) - 1, 0)
        for number in range(first, len(self._chunks)):
            at, index, offset, text, formats = self._chunks[number]
            if at >= end:
                return
            if at + len(text) > start:
                before, through = text[: max(start - at, 0)], text[: end - at]
                yield index, offset + _utf8_size(before), offset + _utf8_size(through), formats


def _read_chunks(children: Iterable[object]) -> Iterator[_Chunk]:
    at = 0
    for index, child in enumerate(children):
        offset = 0
        if _is_separator(child):
            continue
        chunks = child.diff() if isinstance(child, XmlText) else [(OBJECT_CHAR, None)]
        for text, formats in chunks:
            if isinstance(text, str):
                yield _Chunk(at, index, offset, text, formats or {})
                at += len(text)
            offset += _utf8_size(text) if isinstance(text, str) else 1


def _is_word_atom(child: object) -> TypeGuard[XmlElement]:
    return isinstance(child, XmlElement) and child.tag == schema.ATOM


def _is_separator(child: object) -> bool:
    return _is_word_atom(child) and child.attributes.get("role") == schema.SEPARATOR


def _write_text(text: XmlText, offset: int, spans: Iterable[Span]) -> None:
    for span in spans:
        text.insert(offset, span.text, schema.encode_formats(span))
        offset += _utf8_size(span.text)


def _split_off(text: XmlText, offset: int) -> list[Span]:
    """Remove and return the text after `offset`, to make room for an inline node."""
    tail, at = [], 0
    for chunk, formats in text.diff():
        data = chunk.encode()
        if at + len(data) > offset:
            tail.append(schema.decode_span(data[max(offset - at, 0) :].decode(), formats))
        at += len(data)
    del text[offset:]
    return tail


def _utf8_size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())
