"""Makes the XML elements of revisions, and numbers them once the whole file is written."""

from itertools import chain, count
from zlib import crc32

from chambers_word.ids import revision_ids
from chambers_word.markup.fragments import NOT_XML, Element, new
from chambers_word.markup.names import W
from chambers_word.markup.revisions import TAGS
from chambers_word.reading.tracking import Stamps, annotations_in
from chambers_word.tree import Source, Suggestion

# Until numbering, an id is this, a number that both ends of a range share, and the suggestion's id.
_UNNUMBERED = "?"
_MARK_ORDER = (W + "ins", W + "del", W + "moveFrom", W + "moveTo")


class RevisionMarks:
    def __init__(self, stamps: Stamps) -> None:
        self._stamps = stamps
        self._made = count()

    def change(self, tag: str, suggestion: Suggestion) -> Element:
        author = NOT_XML.sub("\ufffd", suggestion.author)
        element = new(tag, id=f"{_UNNUMBERED}{next(self._made)} {suggestion.id}", author=author)
        if suggestion.date:
            element.set(W + "date", suggestion.date)
        element.attrib.update(self._stamps.get((suggestion.id, suggestion.date), {}))
        return element

    def tracking(self, suggestion: Suggestion) -> Element:
        """An empty `w:ins`, `w:del`, `w:moveTo` or `w:moveFrom`."""
        tags = ("moveTo", "moveFrom") if suggestion.moved else ("ins", "del")
        return self.change(tags[suggestion.kind == "delete"], suggestion)

    def of_paragraph_mark(self, suggestions: tuple[Suggestion, ...]) -> list[Element]:
        return sorted(map(self.tracking, to_write(suggestions)), key=lambda each: _MARK_ORDER.index(each.tag))

    def around_tag(self, suggestion: Suggestion) -> tuple[Element, Element]:
        """The start and end of a range that tracks one tag of a content control."""
        name = "customXmlDelRange" if suggestion.kind == "delete" else "customXmlInsRange"
        start = self.change(name + "Start", suggestion)
        return start, new(name + "End", id=start.get(W + "id", ""))

    def move_range(self, suggestion: Suggestion) -> tuple[Element, Element]:
        """The start and end of one side of a move. Word pairs the sides by their name."""
        side = "moveFromRange" if suggestion.kind == "delete" else "moveToRange"
        start = self.change(side + "Start", suggestion)
        start.set(W + "name", f"move{crc32((suggestion.id + suggestion.date).encode())}")
        return start, new(side + "End", id=start.get(W + "id", ""))


def to_write(suggestions: tuple[Suggestion, ...]) -> tuple[Suggestion, ...]:
    """The moves, insertion and deletion that are not in the XML already. Word has room for one of each."""
    if not suggestions:
        return ()
    slots = {
        (each.kind == "delete", not each.moved): each
        for each in suggestions
        if each.kind != "format" and each.source != Source.WORD_KEPT
    }
    return tuple(slots[slot] for slot in sorted(slots))


def renumber(copied: Element) -> None:
    """Have the bookmarks and revisions in a copy numbered afresh, as if they were new."""
    # A box within a box is copied at each level, and no two of those copies may be numbered alike.
    level = len(copied.findall(".//" + str(copied.tag)))
    for element in copied.iter(W + "bookmarkStart", W + "bookmarkEnd", *TAGS):
        number, _, suggestion = element.get(W + "id", "").partition(" ")
        element.set(W + "id", f"{_UNNUMBERED}copy{level}-{number} {suggestion}")


def number_revisions(changed: list[Element], others: list[Element]) -> None:
    """Give each new revision an id that no annotation in these parts has."""
    annotations = list(annotations_in(changed))
    elements = [element for element in annotations if element.get(W + "id", "").startswith(_UNNUMBERED)]
    if not elements:
        return
    # The reader names a suggestion after its first revision, and comes to a paragraph's mark last.
    elements.sort(key=lambda element: next(element.iterancestors(W + "pPr"), None) is not None)
    wanted = {
        key: revision_ids(key) for key in {each.get(W + "id", "").partition(" ")[2] for each in elements}
    }
    taken = {element.get(W + "id") for element in (*annotations, *annotations_in(others))}
    reserved = {ids.start for ids in wanted.values()}
    spare = (number for number in count(1) if number not in reserved)
    supplies = {suggestion: map(str, chain(ids, spare)) for suggestion, ids in wanted.items()}
    numbers: dict[str, str] = {}
    for element in elements:
        key = element.get(W + "id", "")
        if key not in numbers:
            numbers[key] = next(number for number in supplies[key.partition(" ")[2]] if number not in taken)
            taken.add(numbers[key])
        element.set(W + "id", numbers[key])
