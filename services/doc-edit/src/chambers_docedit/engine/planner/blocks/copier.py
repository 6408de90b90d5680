"""Copies blocks and text, with new ids, so that the copy and the original can be in the same file."""

import re
from collections.abc import Iterable
from zlib import crc32

from chambers_docedit.engine.model.moves import is_deleted, is_live
from chambers_docedit.engine.model.steps import TOMBSTONE
from chambers_word.document.index import NodeIndex
from chambers_word.markup.revisions import accept_all_revisions
from chambers_word.tree import TEXT_BOXES, Atom, Attrs, Node, Span, merge_attrs, merge_spans
from chambers_word.writing.note_order import NOTE_NUMBER

_UNIQUE_ID = re.compile(r' w14:(?:paraId|textId)="\w*"|<w:id w:val="[^"]*"/>')
_DRAWING_NUMBER = re.compile(r'(:docPr\b[^>]*? id=")([0-9]+)')
STORIES = {"footnote": "footnotes", "endnote": "endnotes", "box": TEXT_BOXES}


def strip_unique_ids(xml: str) -> str:
    """Removes revisions, and the ids that only one element in a file may have."""
    return _UNIQUE_ID.sub("", accept_all_revisions(xml))


def new_attachment_id(document: NodeIndex, kind: str, taken: set[str]) -> str:
    """An id for a `footnote`, an `endnote` or a `box`. It is added to `taken`."""
    story = document.stories.get(STORIES[kind])
    used = [*taken, *(each.attrs.get("id", "") for each in (story.children if story else ()))]
    # LibreOffice finds a note by its position, so numbers must have no gaps. A separator may have 1.
    numbers = (each.removeprefix(f"{kind}-") for each in used if each.startswith(f"{kind}-"))
    taken.add(new_id := f"{kind}-{max([1, *map(int, filter(str.isdecimal, numbers))]) + 1}")
    return new_id


class NodeCopier:
    """Copies from `source` for use in `target`, which may be the same.

    The copy reads as if pending changes were accepted, and has no bookmarks or comments.
    """

    def __init__(self, source: NodeIndex, target: NodeIndex, attachment_ids: set[str]) -> None:
        self._source = source
        self._target = target
        self._attachment_ids = attachment_ids
        self.attachments: list[tuple[str, Node]] = []
        """The notes and text boxes that the copies need, each with the name of its story."""
        self.copies: dict[Node, Node] = {}

    def copy_node(self, node: Node) -> Node:
        present = [each for each in node.children if each.type not in ("wordBlock", TOMBSTONE)]
        children = list(map(self.copy_node, [each for each in present if not is_deleted(each)] or present))
        content = None if node.content is None else self.copy_spans(node.spans)
        copy = self.copies[node] = Node(node.type, self._copy_attrs(node), children, content)
        return copy

    def copy_spans(self, spans: Iterable[Span]) -> tuple[Span, ...]:
        return merge_spans(
            span
            if span.is_anchor
            else Span(span.text, span.marks, (), span.atom and self._copy_atom(span.atom))
            for span in spans
            if self._should_copy(span)
        )

    def _should_copy(self, span: Span) -> bool:
        return is_live(span)

    def _copy_attrs(self, node: Node) -> Attrs:
        stripped = {
            name: strip_unique_ids(xml) for name, xml in node.attrs.items() if name.startswith("word")
        }
        return merge_attrs(node.attrs, {"id": None, **stripped})

    def _copy_atom(self, atom: Atom) -> Atom:
        xml = _DRAWING_NUMBER.sub(
            lambda found: found[1] + str(crc32(found[0].encode()) % 2**30), _UNIQUE_ID.sub("", atom.xml)
        )
        attached = tuple(map(self._copy_attachment, filter(None, map(self._source.find, atom.attached))))
        if attached and not attached[0].startswith("box"):
            xml = NOTE_NUMBER.sub(attached[0].partition("-")[2], xml)
        return Atom(atom.role, xml, attached)

    def _copy_attachment(self, attachment: Node) -> str:
        """Copies a note or a text box, and returns the copy's id."""
        kind = attachment.attrs["id"].partition("-")[0]
        new_id = new_attachment_id(self._target, kind, self._attachment_ids)
        number = new_id.partition("-")[2]
        self.attachments.append((STORIES[kind], copy := self.copy_node(attachment)))
        copy.attrs = {"id": new_id, "word": NOTE_NUMBER.sub(number, copy.attrs["word"])}
        return new_id
