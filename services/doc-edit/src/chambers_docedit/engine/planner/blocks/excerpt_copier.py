"""Copies from a scrubbed excerpt of another file, with the fields and pictures that scrubbing has kept."""

import re
from collections.abc import Iterable
from zlib import crc32

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.planner.blocks.copier import NodeCopier
from chambers_docedit.engine.planner.blocks.cross_file_copier import (
    CrossFileCopier,
    is_portable,
    portable_marks,
)
from chambers_docedit.engine.planner.context import CommandContext
from chambers_word.markup.revisions import UNNUMBERED, span_marker
from chambers_word.markup.wml import R, parse_fragment, to_xml
from chambers_word.tree import Atom, AtomRole, Node, Span
from chambers_word.writing.new_parts import new_picture_id

MAX_PICTURE_BYTES = 1_000_000
"""For one copy. Its pictures are stored in the document's text, which every live editor loads."""
_TOO_LARGE = "Left out: a picture that is too large or is in a note. Ask the lawyer to paste it."


class ExcerptCopier(CrossFileCopier):
    def __init__(self, ctx: CommandContext, excerpt: EditableDocument) -> None:
        unique = f"{ctx.batch.revision_id}.{ctx.suggestion_id}"
        super().__init__(excerpt, ctx.document, ctx.batch.attachment_ids, unique)
        self._ctx, self._package = ctx, excerpt.definitions.package
        self._room, self._in_note = MAX_PICTURE_BYTES, False
        markers = (span_marker(span) for block in excerpt.blocks() for span in block.spans)
        # The scrubber keeps only the bookmarks that the excerpt cites. The target may have their names.
        seed = f"{unique} {ctx.batch.date}"
        self._bookmarks = {
            each.id: (each.name, f"_Ref{crc32(f'{seed} {each.name}'.encode()) % 10**9:09}")
            for each in markers
            if each and each.kind == "bookmark" and each.name
        }

    def copy_spans(self, spans: Iterable[Span]) -> tuple[Span, ...]:
        return NodeCopier.copy_spans(self, filter(None, map(self._for_target, spans)))

    def _should_copy(self, span: Span) -> bool:
        return True

    def _copy_attachment(self, attachment: Node) -> str:
        outer, self._in_note = self._in_note, self._in_note or attachment.type == "note"
        new_id = super()._copy_attachment(attachment)
        self._in_note = outer
        return new_id

    def _for_target(self, span: Span) -> Span | None:
        link = span.marks.get("link", {})
        marks = {**portable_marks(span.marks), **({"link": link} if link.get("word") == "field" else {})}
        if (atom := span.atom) is None:
            return span._replace(marks=marks)
        if span.is_anchor:
            return self._bookmark_end(span)
        xml: str | None = atom.xml
        if atom.role in (AtomRole.FIELD_CODE, AtomRole.OPEN):
            names = dict(self._bookmarks.values())
            xml = re.sub(r"_(?:Ref|Toc)[0-9]+", lambda found: names.get(found[0], found[0]), atom.xml)
        elif not is_portable(span):
            xml = self._with_pictures(atom.xml)
        return None if xml is None else Span(span.text, marks, (), atom._replace(xml=xml))

    def _bookmark_end(self, span: Span) -> Span | None:
        marker = span_marker(span)
        if not marker or marker.kind != "bookmark" or marker.id not in self._bookmarks:
            return None
        _, name = self._bookmarks[marker.id]
        named = f' w:name="{name}"' if marker.name else ""
        atom = Atom(AtomRole.ANCHOR, f'<w:bookmark{marker.end} w:id="{UNNUMBERED}{name}"{named}/>')
        return Span(span.text, {}, (self._ctx.suggest("insert"),), atom)

    def _with_pictures(self, xml: str) -> str | None:
        """Puts each picture in place of its relationship's id. A note's ids are not the body's."""
        links = self._package.relationships(self._package.main)
        pictures = {each.id: each.target for each in links if each.kind == "image" and not each.external}
        roots = parse_fragment(xml)
        for element in (each for root in roots for each in root.iter("*")):
            for name, rel_id in element.items():
                if not name.startswith(R):
                    continue
                data = self._package.read(pictures[rel_id]) if rel_id in pictures else b""
                if self._in_note or not 0 < len(data) <= self._room:
                    self._ctx.notes += [_TOO_LARGE] * (_TOO_LARGE not in self._ctx.notes)
                    return None
                self._room -= len(data)
                element.set(name, new_picture_id(data))
        return "".join(map(to_xml, roots))
