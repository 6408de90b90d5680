"""Reads the parts of a Word file into stories."""

from collections.abc import Iterable
from contextlib import nullcontext
from functools import cache
from itertools import count
from typing import NamedTuple

from chambers_core.errors import Invalid
from chambers_word import tree
from chambers_word.formatting.paragraphs import read_paragraph_attrs
from chambers_word.formatting.styles import Styles
from chambers_word.ids import BlockIds
from chambers_word.limits import check_blocks, check_containers, check_unparsed
from chambers_word.markup.containers import PROPERTIES, content_element
from chambers_word.markup.revisions import has_revisions, may_have_revisions
from chambers_word.markup.wml import PARA_ID, Element, W, new_element, parse_element, remove_children, to_xml
from chambers_word.opc.package import Package
from chambers_word.reading.inline_reader import InlineReader, Suggestions
from chambers_word.reading.parsed_part import ParsedPart
from chambers_word.reading.revision_reader import RevisionReader, table_author
from chambers_word.reading.wrapped_blocks import TRACKED, unwrap_blocks, wraps_blocks
from chambers_word.tree import Attrs, Node, Span, Stories

_PARAGRAPH = W + "p"
_CONTAINERS: dict[object, str] = {
    W + "tbl": "table", W + "tr": "tableRow", W + "tc": "tableCell", W + "sdt": "contentControl",
    W + "customXml": "contentControl", W + "footnote": "note", W + "endnote": "note",
}  # fmt: skip
_NOTE_SEPARATORS = ("separator", "continuationSeparator")
"""Word stores the lines that it draws above notes as notes of these types."""
_UNTRACKED = nullcontext()
_MARK_REVISIONS = ("ins", "del", "moveFrom", "moveTo")


class OriginalNode(NamedTuple):
    """A node as it was read, with its element. If the node is unchanged on saving, the element is reused."""

    element: Element
    attrs: Attrs
    suggestions: Suggestions
    content: tuple[Span, ...] | None
    children: tuple[str, ...]
    part: ParsedPart


class _ParagraphFormat(NamedTuple):
    attrs: Attrs
    mark_revisions: list[Element]
    change: tuple[Element, Attrs] | None
    has_embedded_revisions: bool


class StoryReader:
    def __init__(self, package: Package, styles: Styles) -> None:
        self._package = package
        self._styles = styles
        names = dict(story_parts(package))
        unparsed = {name: package.read(name) for name in names.values()}
        check_unparsed(unparsed.values())
        self.parts = {
            story: ParsedPart(name, unparsed[name], strict=package.strict) for story, name in names.items()
        }
        self._part = self.parts[tree.BODY]
        self._may_have_revisions = cache(may_have_revisions)
        self._paragraphs = self._containers = 0
        self.originals: dict[str, OriginalNode] = {}
        self._revisions = RevisionReader([part.root for part in self.parts.values()])
        self.extra_attributes = self._revisions.extra_attributes
        self._ids = BlockIds()
        self._formats: dict[str, _ParagraphFormat] = {}
        self._boxes: list[Node] = []
        self._box_numbers, self._revision_numbers = count(1), count()
        self._note_suggestions: dict[str, Suggestions] = {}
        self._table_suggestions: dict[str, str] = {}
        self._links: dict[str, str] = {}
        self._inline = self._inline_reader(new_element("body"))

    def read(self) -> Stories:
        stories = {story: self._read_story(story, part) for story, part in self.parts.items()}
        for story, children in ((tree.TEXT_BOXES, self._boxes), (tree.DEFINITIONS, self._read_definitions())):
            if children:
                stories[story] = Node("doc", {"id": story}, children)
        # Break the reference cycle. The garbage collector cannot see how much lxml memory it holds.
        del self._inline
        return stories

    def _read_story(self, story: str, part: ParsedPart) -> Node:
        container = part.root.find(W + "body") if story == tree.BODY else part.root
        if container is None:
            raise Invalid("This Word file has no body: let Word repair it and save it again.")
        self._part = part
        self._links = {r.id: r.target for r in self._package.relationships(part.name) if r.external}
        self._inline = self._inline_reader(container)
        self._revisions.enclosing.clear()
        self._revisions.adjacent.clear()
        node = self._remember(container, Node("doc", {"id": story}, self._read_children(container)))
        self._note_suggestions.update(self._inline.note_suggestions)
        return node

    def _inline_reader(self, container: Element) -> InlineReader:
        return InlineReader(container, self._part, self._links, self._revisions, self._read_text_box)

    def _read_children(self, container: Element) -> list[Node]:
        check_containers(len(container))
        for wrapper in list(filter(wraps_blocks, container.iterchildren(*TRACKED))):
            unwrap_blocks(self._part.expand(wrapper), self._revision_numbers)
        nodes = []
        for element in container:
            if (tag := element.tag) == _PARAGRAPH:
                self._paragraphs += 1
                check_blocks(self._paragraphs)
                nodes.append(self._remember(element, self._read_paragraph(element)))
            elif tag in _CONTAINERS and element.get(W + "type") not in _NOTE_SEPARATORS:
                self._containers += 1
                check_containers(self._containers)
                nodes.append(self._remember(element, self._read_container(element, _CONTAINERS[tag])))
            elif tag not in PROPERTIES and tag != W + "sectPr" and isinstance(tag, str):
                nodes.append(self._read_opaque(element))
        return nodes

    def _remember(self, element: Element, node: Node) -> Node:
        children = tuple([each.attrs["id"] for each in node.children]) if node.children else ()
        self.originals[node.attrs["id"]] = OriginalNode(
            element, node.attrs, node.suggestions, node.content, children, self._part
        )
        return node

    def _read_paragraph(self, element: Element) -> Node:
        content, xml = self._inline.read(element)
        if xml not in self._formats:
            self._formats[xml] = self._read_format(xml)
        attrs, mark_revisions, change, has_embedded_revisions = self._formats[xml]
        suggestions = list(map(self._revisions.read, mark_revisions))
        if change or has_embedded_revisions:
            with self._revisions.inside(suggestions):
                if change:
                    revision, before = change
                    after = read_paragraph_attrs(attrs.get("word", ""), self._styles)
                    suggestions.append(self._revisions.read(revision).as_format_change(before, after))
                stored = (attrs[name] for name in attrs if name.startswith("word"))
                suggestions += self._revisions.read_embedded(*stored)
        if not suggestions:
            self._revisions.adjacent.clear()
        elif not mark_revisions:
            self._revisions.end_adjacent(keep={"format"})
        block_id = self._ids.for_paragraph(content, element.get(PARA_ID))
        ordered = tree.sort_suggestions(suggestions) if suggestions else ()
        return Node("paragraph", {"id": block_id, **attrs}, [], content, ordered)

    def _read_format(self, xml: str) -> _ParagraphFormat:
        properties = parse_element(xml, "pPr")
        marks = remove_children(properties, "rPr")
        sections = remove_children(properties, "sectPr")
        changes = remove_children(properties, "pPrChange")
        mark_revisions = [each for mark in marks for each in remove_children(mark, *_MARK_REVISIONS)]
        stored = {
            "wordMark": "".join(to_xml(mark) for mark in marks if len(mark)) or None,
            "wordSection": "".join(map(to_xml, sections)) or None,
        }
        change = None
        if changes:
            before = to_xml(changes[0][0]) if len(changes[0]) else ""
            change = changes[0], read_paragraph_attrs(before, self._styles)
        embedded = may_have_revisions(xml) and any(map(has_revisions, (properties, *marks, *sections)))
        attrs = tree.merge_attrs(read_paragraph_attrs(to_xml(properties), self._styles), stored)
        return _ParagraphFormat(attrs, mark_revisions, change, embedded)

    def _read_container(self, element: Element, node_type: str) -> Node:
        xml, note = self._part.shell(element), ""
        outer_table, default_author = self._table_suggestions, ""
        if node_type == "table":
            self._table_suggestions = {}
            default_author = table_author(element) if "tblGridChange" in xml else ""
        elif node_type == "note":
            note = f"{str(element.tag).removeprefix(W)}-{element.get(W + 'id')}"
            self._revisions.adjacent.clear()
        suggestions: Suggestions = ()
        if self._may_have_revisions(xml):
            suggestions = self._revisions.read_embedded(
                xml, table=self._table_suggestions, default_author=default_author
            )
        if node_type == "contentControl":
            suggestions += tuple(self._revisions.controls.values())
        enclosing = self._note_suggestions.get(note, ()) + suggestions
        with self._revisions.inside(enclosing) if enclosing else _UNTRACKED:
            children = self._read_children(content_element(element))
        self._table_suggestions = outer_table
        attrs = {"word": xml}
        if note and note not in self.originals:
            attrs["id"] = note
        else:
            attrs["id"] = self._ids.for_seed(node_type + children[0].attrs["id"] if children else node_type)
        return Node(node_type, attrs, children, None, tree.sort_suggestions(suggestions))

    def _read_opaque(self, element: Element) -> Node:
        xml = self._part.text(element)
        self._inline.track_comment_range(element)
        suggestions = tree.sort_suggestions(self._revisions.read_opaque(element, xml))
        attrs = {"id": self._ids.for_seed(xml), "word": xml}
        return self._remember(element, Node("wordBlock", attrs, suggestions=suggestions))

    def _read_text_box(self, content: Element, tracked: Suggestions) -> str:
        box_id = f"box-{next(self._box_numbers)}"
        outer_reader = self._inline
        self._inline = self._inline_reader(content)
        with self._revisions.inside(tracked):
            attrs = {"id": box_id, "word": self._part.shell(content)}
            self._boxes.append(self._remember(content, Node("textBox", attrs, self._read_children(content))))
        self._inline = outer_reader
        return box_id

    def _read_definitions(self) -> list[Node]:
        main = self.parts[tree.BODY]
        candidates = [(main, section) for section in main.root.iterfind(f"{W}body/{W}sectPr")]
        for kind in ("styles", "numbering", "comments"):
            for name in self._package.related(main.name, kind):
                if has_revisions(self._package.shared_xml(name)):
                    part = ParsedPart(name, self._package.read(name), strict=self._package.strict)
                    candidates += [(part, element) for element in part.root.iterchildren("*")]
        nodes = []
        for part, element in candidates:
            if has_revisions(element):
                self._part = part
                self._revisions.adjacent.clear()
                nodes.append(self._read_opaque(element))
        return nodes


def story_parts(package: Package) -> Iterable[tuple[str, str]]:
    yield tree.BODY, package.main
    for kind in ("header", "footer"):
        for number, name in enumerate(sorted(package.related(package.main, kind)), 1):
            yield f"{kind}{number}", name
    for kind in ("footnotes", "endnotes"):
        for name in package.related(package.main, kind)[:1]:
            yield kind, name
