"""Writes stories back into the parts that they were read from. Unchanged nodes keep their XML."""

from collections.abc import Iterable
from dataclasses import replace

from chambers_word.document.proposals import revert_all
from chambers_word.formatting.definitions import NewDefinitions
from chambers_word.formatting.paragraphs import build_paragraph_properties
from chambers_word.ids import paragraph_id
from chambers_word.markup import wml
from chambers_word.markup.containers import (
    PROPERTIES,
    clear_placeholder,
    content_element,
    has_new_text,
    update_check_box,
)
from chambers_word.markup.wml import Element, W
from chambers_word.reading.parsed_part import ParsedPart
from chambers_word.reading.revision_reader import ExtraAttributes
from chambers_word.reading.story_reader import OriginalNode
from chambers_word.tree import TEXT_BOXES, Atom, Node, Stories, format_changes, merge_attrs
from chambers_word.writing import revision_writer
from chambers_word.writing.inline_writer import InlineWriter
from chambers_word.writing.unique_ids import ID_TAGS

_TAGS = {"table": "tbl", "tableRow": "tr", "tableCell": "tc", "tableHeader": "tc"}
_END_IN_A_PARAGRAPH = ("tableCell", "note", "textBox")


def check_writable(nodes: Iterable[Node], definitions: NewDefinitions) -> None:
    """Writes each node and discards the XML, so that a node that cannot be saved raises an error now."""
    writer = StoryWriter({}, {}, {}, definitions, set())
    for node in nodes:
        writer._build_elements(replace(node, children=[]))


class StoryWriter:
    """Performs one save. It rearranges the original elements, but leaves them usable for the next save."""

    def __init__(
        self,
        stories: Stories,
        originals: dict[str, OriginalNode],
        extra_attributes: ExtraAttributes,
        definitions: NewDefinitions,
        modified: set[Element],
    ) -> None:
        """`modified` holds the original elements whose children any save has changed."""
        self._modified = modified
        self._originals = originals
        self._definitions = definitions
        boxes = stories[TEXT_BOXES].children if TEXT_BOXES in stories else []
        self._boxes = {box.attrs.get("id"): box for box in boxes}
        self._revisions = revision_writer.RevisionWriter(extra_attributes)
        self._replacements: dict[Node, Node] = {}
        self._written: set[str] = set()
        self._part: ParsedPart | None = None
        self._has_paragraph_ids = False
        self._new: list[Element] = []
        self._rebuilt: list[Element] = []

    @property
    def built(self) -> list[Element]:
        """The elements with ids that this save made. Those in one of the file's own blocks come last."""
        return self._new + self._rebuilt[::-1]

    def _record(self, element: Element, original: OriginalNode | None) -> Element:
        if original:
            self._rebuilt += element.iterdescendants(*ID_TAGS)
        else:
            self._new += element.iter(*ID_TAGS)
        return element

    def is_unchanged(self, node: Node) -> bool:
        original = self._originals.get(node.attrs.get("id", ""))
        if original is None or (node.attrs, node.suggestions, node.content) != original[1:4]:
            return False
        if node.content is not None:
            return not self._boxes or all(
                self.is_unchanged(self._boxes[box])
                for span in node.content
                for box in (span.atom.attached if span.atom else ())
                if box in self._boxes
            )
        children = [each for each in node.children if each.type != "withdrawn"]
        same_children = tuple(each.attrs.get("id") for each in children) == original.children
        return same_children and all(map(self.is_unchanged, children))

    def write_story(self, story: Node) -> None:
        original = self._originals[story.attrs["id"]]
        container, self._part = original.element, original.part
        self._has_paragraph_ids = wml.W14_NS in container.nsmap.values()
        self._write_children(container, revision_writer.add_move_ranges(story, self._revisions))

    def write_new_story(self, story: Node, part: ParsedPart) -> None:
        """Appends the story to a part that the original file does not have."""
        self._part, self._has_paragraph_ids = part, False
        part.root.extend(element for each in story.children for element in self._build_elements(each))

    def _write_children(self, container: Element, node: Node) -> None:
        self._modified.add(container)
        if node.type != "contentControl":
            self._replacements.update(revision_writer.shift_final_marks(node, self._revisions))
        wanted = list(container.iterchildren(*PROPERTIES))
        for each in node.children:
            wanted += self._build_elements(self._replacements.get(each, each))
        # Concurrent edits can together delete the final paragraph that Word requires.
        last = list(node.flow())[-1:] if node.type in _END_IN_A_PARAGRAPH else None
        if last is not None and (not last or last[0].content is None) and not self.is_unchanged(node):
            wanted.append(wml.new_element("p"))
        wanted += container.iterchildren(W + "sectPr")
        kept = set(wanted)
        for element in [element for element in container if element not in kept]:
            container.remove(element)
        cursor = next(iter(container), None)
        for element in wanted:
            if element is cursor:
                cursor = element.getnext()
            elif cursor is None:
                container.append(element)
            else:
                cursor.addprevious(element)

    def _build_elements(self, node: Node) -> list[Element]:
        # Splitting a block in an editor copies its id. Only the first of the two is the original.
        node_id = node.attrs.get("id", "")
        first = node_id not in self._written
        self._written.add(node_id)
        original = self._originals.get(node_id) if first else None
        if original and original.part is not self._part:
            original = None
        if node.content is not None:
            if original and self.is_unchanged(node):
                return [original.element]
            return [self._record(self._build_paragraph(node, original, node_id if first else ""), original)]
        if original and node.children and self._can_reuse(node, original):
            return [original.element]
        xml = node.attrs.get("word", "")
        if clear_placeholder(xml) != xml and any(has_new_text(block.spans) for block in node.blocks()):
            node = replace(node, attrs=merge_attrs(node.attrs, {"word": clear_placeholder(xml)}))
        same_shell = original is not None and (node.attrs, node.suggestions) == original[1:3]
        if node.type == "wordBlock":
            if original and same_shell:
                return [original.element]
            return [self._record(each, original) for each in wml.parse_fragment(xml)]
        if node.type not in _TAGS and "word" not in node.attrs:
            return [element for each in node.children for element in self._build_elements(each)]
        # A check box's state may change, and the original element must stay as it is for the next save.
        if original and same_shell and "checkbox" not in xml:
            element = original.element
        else:
            element = self._record(self._build_shell(node), original)
            # Its unchanged children move to the new element, so a later save cannot reuse it as it is.
            self._modified.update([content_element(original.element)] if original else [])
        self._write_children(content_element(element), node)
        update_check_box(element)
        tags = (_TAGS.get(each.type) for each in node.walk())
        emptied = node.type in ("table", "tableRow") and "tc" not in tags
        return [] if emptied and not self.is_unchanged(node) else [element]

    def _can_reuse(self, node: Node, original: OriginalNode) -> bool:
        """Whether a container, such as a table, can be saved as its original element with no changes."""
        if content_element(original.element) in self._modified or not self.is_unchanged(node):
            return False
        inside = {each.attrs["id"] for child in node.children for each in child.walk() if "id" in each.attrs}
        if disjoint := self._written.isdisjoint(inside):
            self._written |= inside
        return disjoint

    def _build_shell(self, node: Node) -> Element:
        """Builds a container's element, with its properties but no content."""
        element = wml.parse_element(node.attrs.get("word", ""), _TAGS.get(node.type, "sdt"))
        if node.type in ("table", "tableCell"):
            revision_writer.track_columns(element, node, self._revisions)
        if self._definitions.strict:
            wml.convert_to_strict(element)
        if node.type == "tableRow" and (suggestions := revision_writer.revisions_to_write(node.suggestions)):
            properties = wml.ensure_child(element, ("tblPrEx", "trPr"), "trPr")
            for suggestion in suggestions:
                later = properties.findall(W + "trPrChange")
                if suggestion.kind == "insert":
                    later += properties.findall(W + "del")
                # A row has no revision for a move.
                tag = "ins" if suggestion.kind == "insert" else "del"
                properties.insert(len(properties) - len(later), self._revisions.revision(tag, suggestion))
        return element

    def _build_paragraph(self, node: Node, original: OriginalNode | None, node_id: str) -> Element:
        element = wml.new_element("p")
        if original:
            element.attrib.update(original.element.attrib)
        elif self._has_paragraph_ids and (para_id := paragraph_id(node_id)):
            element.set(wml.PARA_ID, para_id)
        properties = build_paragraph_properties(node.attrs, self._definitions)
        mark = wml.parse_element(node.attrs.get("wordMark", ""), "rPr")
        mark[:0] = self._revisions.for_paragraph_mark(node.suggestions)
        if len(mark):
            properties.append(mark)
        if section := node.attrs.get("wordSection"):
            properties.extend(wml.parse_fragment(section))
        if changes := format_changes(node):
            before = revert_all(changes, node.attrs)
            properties.append(change := self._revisions.revision("pPrChange", changes[0]))
            change.append(build_paragraph_properties(before, self._definitions))
        if len(properties):
            element.append(properties)
        InlineWriter(self._revisions, self._box_contents).write(element, node.spans)
        return element

    def _box_contents(self, atom: Atom) -> list[Element]:
        boxes = (self._boxes[box] for box in atom.attached if box in self._boxes)
        return [element for box in boxes for element in self._build_elements(box)]
