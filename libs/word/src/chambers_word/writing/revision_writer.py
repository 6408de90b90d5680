"""Makes the XML elements of revisions, and numbers them once the whole file is written."""

from dataclasses import replace
from itertools import count
from zlib import crc32

from chambers_word.markup.annotations import UNNUMBERED
from chambers_word.markup.elements import ILLEGAL_XML_CHARS, Element, W, new_element, to_xml
from chambers_word.reading.revision_reader import ExtraAttributes
from chambers_word.tree import (
    OBJECT_CHAR,
    Atom,
    AtomRole,
    Node,
    Span,
    Suggestion,
    SuggestionKind,
    SuggestionSource,
)

_MARK_ORDER = (W + "ins", W + "del", W + "moveFrom", W + "moveTo")


class RevisionWriter:
    def __init__(self, stamps: ExtraAttributes) -> None:
        self._stamps = stamps
        self._made = count()

    def change(self, tag: str, suggestion: Suggestion) -> Element:
        author = ILLEGAL_XML_CHARS.sub("\ufffd", suggestion.author)
        element = new_element(tag, id=f"{UNNUMBERED}{next(self._made)} {suggestion.id}", author=author)
        if suggestion.date:
            element.set(W + "date", suggestion.date)
        element.attrib.update(self._stamps.get((suggestion.id, suggestion.date), {}))
        return element

    def tracking(self, suggestion: Suggestion) -> Element:
        """An empty `w:ins`, `w:del`, `w:moveTo` or `w:moveFrom`."""
        tags = ("moveTo", "moveFrom") if suggestion.moved else ("ins", "del")
        return self.change(tags[suggestion.kind == "delete"], suggestion)

    def of_paragraph_mark(self, suggestions: tuple[Suggestion, ...]) -> list[Element]:
        return sorted(
            map(self.tracking, revisions_to_write(suggestions)), key=lambda each: _MARK_ORDER.index(each.tag)
        )

    def around_tag(self, suggestion: Suggestion) -> tuple[Element, Element]:
        """The start and end of a range that tracks one tag of a content control."""
        name = "customXmlDelRange" if suggestion.kind == "delete" else "customXmlInsRange"
        start = self.change(name + "Start", suggestion)
        return start, new_element(name + "End", id=start.get(W + "id", ""))

    def move_range(self, suggestion: Suggestion) -> tuple[Element, Element]:
        """The start and end of one side of a move. Word pairs the sides by their name."""
        side = "moveFromRange" if suggestion.kind == "delete" else "moveToRange"
        start = self.change(side + "Start", suggestion)
        start.set(W + "name", f"move{crc32((suggestion.id + suggestion.date).encode())}")
        return start, new_element(side + "End", id=start.get(W + "id", ""))


def revisions_to_write(suggestions: tuple[Suggestion, ...]) -> tuple[Suggestion, ...]:
    """The moves, insertion and deletion that are not in the XML already. Word has room for one of each."""
    if not suggestions:
        return ()
    slots = {
        (each.kind == "delete", not each.moved): each
        for each in suggestions
        if each.kind != "format" and each.source != SuggestionSource.WORD_KEPT
    }
    return tuple(slots[slot] for slot in sorted(slots))


_Side = tuple[str, SuggestionKind]


def add_move_ranges(story: Node, revisions: RevisionWriter) -> Node:
    """A move that came in a file has its ranges already."""
    if not any(each.moved and not each.imported for node in story.walk() for each in node.suggestions):
        return story
    return _ranged(story, revisions, set())


def _ranged(container: Node, revisions: RevisionWriter, opened: set[_Side]) -> Node:
    """A range starts in the first paragraph that moves, and ends after the last block, as Word's do."""
    sides = list(map(_sides, container.children))
    last = {side: at for at, each in enumerate(sides) for side in each}
    ends: dict[int, str] = {}
    children = []
    for at, child in enumerate(container.children):
        for side, suggestion in sides[at].items():
            if side not in opened and child.content is not None:
                opened.add(side)
                start, end = map(to_xml, revisions.move_range(suggestion))
                child = replace(
                    child, content=(Span(OBJECT_CHAR, {}, (), Atom(AtomRole.ANCHOR, start)), *child.spans)
                )
                ends[last[side]] = ends.get(last[side], "") + end
        children.append(child if opened.issuperset(sides[at]) else _ranged(child, revisions, opened))
        if at in ends:
            children.append(Node("wordBlock", {"word": ends[at]}))
    return replace(container, children=children)


def _sides(root: Node) -> dict[_Side, Suggestion]:
    return {
        (each.id, each.kind): each
        for block in root.blocks()
        for each in (*block.suggestions, *(own for span in block.spans for own in span.suggestions))
        if each.moved and not each.imported and each.kind != "format"
    }
