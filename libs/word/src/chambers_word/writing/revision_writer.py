"""Builds the XML elements of revisions, including the ranges that pair the two halves of a move."""

from dataclasses import replace
from itertools import count
from zlib import crc32

from chambers_word.markup.annotations import UNNUMBERED
from chambers_word.markup.elements import ILLEGAL_XML_CHARS, Element, W, new_element, to_xml
from chambers_word.reading.revision_reader import ExtraAttributes
from chambers_word.tree import OBJECT_CHAR, Atom, AtomRole, Node, Span, Suggestion, SuggestionKind

_MARK_ORDER = (W + "ins", W + "del", W + "moveFrom", W + "moveTo")

_Side = tuple[str, SuggestionKind]


class RevisionWriter:
    def __init__(self, extra_attributes: ExtraAttributes) -> None:
        self._extra_attributes = extra_attributes
        self._counter = count()

    def revision(self, tag: str, suggestion: Suggestion) -> Element:
        author = ILLEGAL_XML_CHARS.sub("\ufffd", suggestion.author)
        element = new_element(tag, id=f"{UNNUMBERED}{next(self._counter)} {suggestion.id}", author=author)
        if suggestion.date:
            element.set(W + "date", suggestion.date)
        element.attrib.update(self._extra_attributes.get((suggestion.id, suggestion.date), {}))
        return element

    def ins_or_del(self, suggestion: Suggestion) -> Element:
        """Builds an empty `w:ins`, `w:del`, `w:moveTo` or `w:moveFrom`."""
        tags = ("moveTo", "moveFrom") if suggestion.moved else ("ins", "del")
        return self.revision(tags[suggestion.kind == "delete"], suggestion)

    def for_paragraph_mark(self, suggestions: tuple[Suggestion, ...]) -> list[Element]:
        return sorted(
            map(self.ins_or_del, revisions_to_write(suggestions)),
            key=lambda each: _MARK_ORDER.index(each.tag),
        )

    def tag_range(self, suggestion: Suggestion) -> tuple[Element, Element]:
        """Builds the start and end of a range that tracks one tag of a content control."""
        name = "customXmlDelRange" if suggestion.kind == "delete" else "customXmlInsRange"
        start = self.revision(name + "Start", suggestion)
        return start, new_element(name + "End", id=start.get(W + "id", ""))

    def move_range(self, suggestion: Suggestion) -> tuple[Element, Element]:
        """Builds the start and end of one side of a move. Word pairs the sides by name."""
        side = "moveFromRange" if suggestion.kind == "delete" else "moveToRange"
        start = self.revision(side + "Start", suggestion)
        start.set(W + "name", f"move{crc32((suggestion.id + suggestion.date).encode())}")
        return start, new_element(side + "End", id=start.get(W + "id", ""))


def revisions_to_write(suggestions: tuple[Suggestion, ...]) -> tuple[Suggestion, ...]:
    """Returns the moves, insertion and deletion that are not already in the XML. Word allows one of each."""
    if not suggestions:
        return ()
    slots = {
        (each.kind == "delete", not each.moved): each
        for each in suggestions
        if each.kind != "format" and not each.embedded
    }
    return tuple(slots[slot] for slot in sorted(slots))


def add_move_ranges(story: Node, revisions: RevisionWriter) -> Node:
    """Adds ranges for moves made in Chambers. Imported moves already have them."""
    if not any(each.moved and not each.imported for node in story.walk() for each in node.suggestions):
        return story
    return _add_ranges(story, revisions, set())


def _add_ranges(container: Node, revisions: RevisionWriter, opened: set[_Side]) -> Node:
    """As in Word, a range starts in the first moved paragraph and ends after the last moved block."""
    sides = list(map(_move_sides, container.children))
    last = {side: index for index, each in enumerate(sides) for side in each}
    ends: dict[int, str] = {}
    children = []
    for index, child in enumerate(container.children):
        for side, suggestion in sides[index].items():
            if side not in opened and child.content is not None:
                opened.add(side)
                start, end = map(to_xml, revisions.move_range(suggestion))
                child = replace(
                    child, content=(Span(OBJECT_CHAR, {}, (), Atom(AtomRole.ANCHOR, start)), *child.spans)
                )
                ends[last[side]] = ends.get(last[side], "") + end
        children.append(child if opened.issuperset(sides[index]) else _add_ranges(child, revisions, opened))
        if index in ends:
            children.append(Node("wordBlock", {"word": ends[index]}))
    return replace(container, children=children)


def _move_sides(root: Node) -> dict[_Side, Suggestion]:
    return {
        (each.id, each.kind): each
        for block in root.blocks()
        for each in (*block.suggestions, *(own for span in block.spans for own in span.suggestions))
        if each.moved and not each.imported and each.kind != "format"
    }
