"""Copies nodes from one file into another, which has its own styles, lists and links."""

import re
from collections.abc import Iterable, Iterator, Sequence

from chambers_docedit.engine.model.atoms import BOUNDARY_ROLES, find_containers
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.new_text import without_range_marks
from chambers_docedit.engine.planner.blocks.copier import NodeCopier
from chambers_docedit.engine.planner.schema import HREF
from chambers_word.display.fields import PAGE_FIELDS, PAGE_NUMBER, find_fields
from chambers_word.document.text import spans_between, text_of, with_offsets
from chambers_word.formatting.definitions import NO_LIST, new_list_id
from chambers_word.markup.wml import R_NS, parse_element, remove_children, to_xml
from chambers_word.tree import Attrs, Marks, Node, Span, accepted_text, merge_attrs


def is_portable(span: Span) -> bool:
    """Whether it can be copied to another file. An atom that refers to a part, as a picture does, cannot."""
    return span.atom is None or span.atom.role in BOUNDARY_ROLES or R_NS not in span.atom.xml


def find_page_fields(spans: Sequence[Span]) -> Iterator[tuple[str, range]]:
    """Yields the keyword of each field that Word fills with a page number, and the indexes of its spans."""
    for field in find_fields(spans):
        if field.name in PAGE_FIELDS:
            is_locked = (begin := spans[field.start].atom) and "fldLock" in begin.xml
            if not is_locked and PAGE_NUMBER.fullmatch(accepted_text(spans[field.start : field.end])):
                yield field.name, range(field.start, field.end + 1)


class CrossFileCopier(NodeCopier):
    def __init__(
        self,
        source: EditableDocument,
        target: EditableDocument,
        attachment_ids: set[str] | None = None,
        list_prefix: str = "compared",
    ) -> None:
        super().__init__(source, target, set() if attachment_ids is None else attachment_ids)
        self._list_prefix = list_prefix
        self._new, self._old = source, target
        self._styles = set(target.definitions.paragraph_styles())
        # Clauses that appear in both files show which lists correspond.
        positions = {text_of(block): target.list_position(block) for block in target.labels}
        self._lists: dict[int, int | str] = {}
        for block in source.labels:
            theirs, ours = source.list_position(block), positions.get(text_of(block))
            if theirs and ours and (theirs.level, theirs.bullet) == (ours.level, ours.bullet):
                self._lists.setdefault(theirs.num_id, ours.num_id)

    def copy_spans(self, spans: Iterable[Span]) -> tuple[Span, ...]:
        """A field becomes the text that it shows, unless Word computes that, as for a page or a tick."""
        given = list(spans)
        whole = {index for _, indexes in find_page_fields(given) for index in indexes}
        textless = [
            each
            for each in find_containers(given)
            if each.field
            and not accepted_text(span for _, span in spans_between(given, each.start, each.end))
        ]
        kept = []
        for index, (at, span) in enumerate(with_offsets(given)):
            is_boundary = span.atom and span.atom.role in BOUNDARY_ROLES
            is_computed = index in whole or any(each.start <= at < each.end for each in textless)
            if is_portable(span) and (is_computed or not is_boundary):
                kept.append(span._replace(marks=portable_marks(span.marks)))
        return super().copy_spans(kept)

    def list_attrs(self, block: Node, attrs: Attrs) -> Attrs:
        """Returns the changes to `attrs` that give a block the same list position as `block`."""
        definitions = self._old.definitions
        if (position := self._new.definitions.list_position(block.attrs)) is None:
            unlisted = {"listId": None, "listLevel": None}
            numbered_by_style = definitions.list_position(merge_attrs(attrs, unlisted))
            return {**unlisted, "listId": NO_LIST} if numbered_by_style else unlisted
        listed = {"listId": self._lists.get(position.num_id, NO_LIST), "listLevel": position.level}
        known = definitions.list_position(listed)
        new_list = new_list_id(f"{self._list_prefix}.{position.num_id}", bullet=position.bullet)
        return listed if known and known.bullet == position.bullet else {**listed, "listId": new_list}

    def _copy_attrs(self, node: Node) -> Attrs:
        attrs = super()._copy_attrs(node)
        if node.content is None:
            return attrs
        if "wordSection" in attrs:
            section = parse_element(attrs["wordSection"], "sectPr")
            remove_children(section, "headerReference", "footerReference", "printerSettings")
            attrs = merge_attrs(attrs, {"wordSection": to_xml(section)})
        if attrs.get("styleId") not in self._styles:
            attrs = merge_attrs(attrs, {"styleId": None})
        return merge_attrs(attrs, self.list_attrs(node, attrs))


def portable_marks(marks: Marks) -> Marks:
    kept = without_range_marks(marks)
    href = marks.get("link", {}).get("href", "")
    return {**kept, "link": {"href": href}} if re.match(HREF, href) else kept
