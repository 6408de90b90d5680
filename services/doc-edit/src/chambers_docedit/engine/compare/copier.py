"""Copies nodes from the second file into the first, which has its own styles, lists and links."""

import re
from collections.abc import Iterable

from chambers_docedit.engine.model.atoms import BOUNDARY_ROLES, find_containers
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.planner.blocks.copier import NodeCopier
from chambers_docedit.engine.planner.schema import HREF
from chambers_docedit.engine.planner.text.new_text import is_range_mark
from chambers_word.document.text import text_of, with_offsets
from chambers_word.formatting.definitions import NO_LIST, new_list_id
from chambers_word.markup.wml import R_NS, parse_element, remove_children, to_xml
from chambers_word.tree import Attrs, Marks, Node, Span, merge_attrs

_PAGE_FIELD = re.compile(r"\b(?:PAGE|NUMPAGES|SECTIONPAGES)\b")
NO_PICTURE = "a picture, chart or other object that only the second has"


class CrossFileCopier(NodeCopier):
    def __init__(self, source: EditableDocument, target: EditableDocument) -> None:
        super().__init__(source, target, set())
        self._new, self._old = source, target
        self._styles = set(target.definitions.paragraph_styles())
        self.not_shown: set[str] = set()
        # Clauses that appear in both files show which lists correspond.
        positions = {text_of(block): target.list_position(block) for block in target.labels}
        self._lists: dict[int, int | str] = {}
        for block in source.labels:
            theirs, ours = source.list_position(block), positions.get(text_of(block))
            if theirs and ours and (theirs.level, theirs.bullet) == (ours.level, ours.bullet):
                self._lists.setdefault(theirs.num_id, ours.num_id)

    def copy_spans(self, spans: Iterable[Span]) -> tuple[Span, ...]:
        """A field becomes the text that it shows, unless it counts pages."""
        given = list(spans)
        page_fields = [each for each in find_containers(given) if each.field and _PAGE_FIELD.search(each.xml)]
        kept = []
        for at, span in with_offsets(given):
            is_boundary = span.atom and span.atom.role in BOUNDARY_ROLES
            if span.atom and R_NS in span.atom.xml and not is_boundary:
                self.not_shown.add(NO_PICTURE)
            elif not is_boundary or any(each.start <= at < each.end for each in page_fields):
                kept.append(span._replace(marks=_portable_marks(span.marks)))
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
        new_list = new_list_id(f"compared.{position.num_id}", bullet=position.bullet)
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


def _portable_marks(marks: Marks) -> Marks:
    kept = {name: attrs for name, attrs in marks.items() if not is_range_mark(name)}
    href = marks.get("link", {}).get("href", "")
    return {**kept, "link": {"href": href}} if re.match(HREF, href) else kept
