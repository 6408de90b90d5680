"""A block's content in Yjs: stretches of `XmlText`, parted by inline nodes.

This is the one place that knows that pycrdt counts UTF-8 bytes where we count code points.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import Any, NamedTuple, TypeGuard

from pycrdt import XmlElement, XmlFragment, XmlText

from chambers_docedit.engine.model.change import BlockChange
from chambers_docedit.engine.model.steps import DeleteText
from chambers_docedit.yjs.schema import ATOM, SEAM, atom_of, formats_of, inline_node_of, span_of, stated
from chambers_word.document.spans import with_offsets
from chambers_word.tree import OBJECT_CHAR, Attrs, Span, merge_spans


def read_content(block: XmlElement) -> tuple[Span, ...]:
    spans: list[Span] = []
    for child in block.children:
        if isinstance(child, XmlText):
            spans += [span_of(text, formats) for text, formats in child.diff() if isinstance(text, str)]
        elif isinstance(child, XmlElement) and not _is_seam(child):
            spans.append(atom_of(child.tag or "", attributes_of(child)))
    return merge_spans(spans)


def write_content(block: XmlElement, index: int, spans: Iterable[Span]) -> None:
    """Add spans as new children, from this index on."""
    for is_text, group in groupby(spans, lambda span: span.atom is None):
        stretch = list(group)
        if is_text:
            _write_text(block.children.insert(index, ""), 0, stretch)
            index += 1
            continue
        for span in stretch:
            if span.atom:
                block.children.insert(index, XmlElement(*inline_node_of(span, span.atom)))
                index += 1


def attributes_of(element: XmlElement) -> dict[str, Any]:
    return dict(element.attributes.__iter__())


def set_attributes(element: XmlElement, wanted: Attrs) -> None:
    current = attributes_of(element)
    for name in current.keys() - wanted.keys():
        del element.attributes[name]
    for name, value in wanted.items():
        if current.get(name) != value:
            element.attributes[name] = value


def rewrite_content(block: XmlElement, rewrite: BlockChange) -> None:
    """No character is ever deleted and put back, so typing that crosses with this keeps its place."""
    content = _Content(block)
    for remark in rewrite.mark_steps:
        for offset, span in with_offsets(remark.spans):
            content.remark(remark.at + offset, span)
    for step in reversed(rewrite.splices):
        if isinstance(step, DeleteText):
            content.cut(step.at, step.at + step.length)
        else:
            content.insert(step.at, step.spans)
    if rewrite.splices:
        content.keep_texts_apart()


class _Chunk(NamedTuple):
    at: int
    child: int
    offset: int
    """In bytes, within its child."""
    text: str
    formats: Attrs


class _Content:
    """The block as it was found. It stays true up to the last change, so changes go from the end
    backwards."""

    def __init__(self, block: XmlElement) -> None:
        self._block = block
        self._children = list(block.children)
        self._chunks = list(_chunks_of(self._children))
        self._had_word_atoms = any(map(_is_word_atom, self._children))

    def remark(self, at: int, span: Span) -> None:
        wanted = formats_of(span)
        for index, start, end, formats in self._pieces(at, at + len(span.text)):
            child = self._children[index]
            if isinstance(child, XmlText):
                stale = dict.fromkeys(formats.keys() - wanted.keys())
                fresh = {
                    k: v for k, v in wanted.items() if k not in formats or stated(formats[k]) != stated(v)
                }
                if stale or fresh:
                    child.format(start, end, stale | fresh)
            elif isinstance(child, XmlElement) and span.atom:
                set_attributes(child, inline_node_of(span, span.atom)[1])

    def cut(self, start: int, end: int) -> None:
        for index, first, last, _ in list(self._pieces(start, end))[::-1]:
            child = self._children[index]
            if isinstance(child, XmlText):
                del child[first:last]
            else:
                del self._block.children[index]

    def insert(self, at: int, spans: tuple[Span, ...]) -> None:
        index, _, offset, _ = next(self._pieces(at - 1, at), (-1, 0, 0, {}))
        child: XmlText | XmlElement | XmlFragment | None = self._children[index] if index >= 0 else None
        if not isinstance(child, XmlText) and index + 1 < len(self._block.children):
            following = self._block.children[index + 1]
            if isinstance(following, XmlText) and not any(span.atom for span in spans):
                child, offset = following, 0
        if not isinstance(child, XmlText):
            write_content(self._block, index + 1, spans)
        elif any(span.atom for span in spans):
            write_content(self._block, index + 1, (*spans, *_split_off(child, offset)))
        else:
            _write_text(child, offset, spans)

    def keep_texts_apart(self) -> None:
        """An editor joins neighbouring texts by copying one into the other, so if two editors do it at once
        the words are doubled. Joining them here would lose concurrent typing, so a seam goes between them."""
        children = list(self._block.children)
        # A stock editor has no node that could be a seam.
        if not (self._had_word_atoms or any(map(_is_word_atom, children))):
            return
        filled = [
            (at, each) for at, each in enumerate(children) if not isinstance(each, XmlText) or len(each)
        ]
        for (_, left), (at, right) in list(pairwise(filled))[::-1]:
            if isinstance(left, XmlText) and isinstance(right, XmlText):
                self._block.children.insert(at, XmlElement(ATOM, {"role": SEAM}))

    def _pieces(self, start: int, end: int) -> Iterator[tuple[int, int, int, Attrs]]:
        """For each chunk between two positions: its child's index, its bytes in that child, its formats."""
        first = max(bisect_right(self._chunks, start, key=lambda chunk: chunk.at) - 1, 0)
        for turn in range(first, len(self._chunks)):
            at, index, offset, text, formats = self._chunks[turn]
            if at >= end:
                return
            if at + len(text) > start:
                yield (
                    index,
                    offset + _size(text[: max(start - at, 0)]),
                    offset + _size(text[: end - at]),
                    formats,
                )


def _chunks_of(children: Iterable[object]) -> Iterator[_Chunk]:
    at = 0
    for index, child in enumerate(children):
        offset = 0
        chunks = (
            child.diff() if isinstance(child, XmlText) else [] if _is_seam(child) else [(OBJECT_CHAR, None)]
        )
        for text, formats in chunks:
            if isinstance(text, str):
                yield _Chunk(at, index, offset, text, formats or {})
                at += len(text)
            offset += _size(text) if isinstance(text, str) else 1


def _is_word_atom(child: object) -> TypeGuard[XmlElement]:
    return isinstance(child, XmlElement) and child.tag == ATOM


def _is_seam(child: object) -> bool:
    return _is_word_atom(child) and child.attributes.get("role") == SEAM


def _write_text(text: XmlText, offset: int, spans: Iterable[Span]) -> None:
    for span in spans:
        text.insert(offset, span.text, formats_of(span))
        offset += _size(span.text)


def _split_off(text: XmlText, offset: int) -> list[Span]:
    """Take the text after `offset` out, to make room for an inline node."""
    tail, at = [], 0
    for chunk, formats in text.diff():
        data = chunk.encode()
        if at + len(data) > offset:
            tail.append(span_of(data[max(offset - at, 0) :].decode(), formats))
        at += len(data)
    del text[offset:]
    return tail


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())
