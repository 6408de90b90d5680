"""Annotations (ECMA-376 Part 1, 17.13): the range markers of bookmarks and comments, and `w:id` values."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, count
from typing import NamedTuple

from chambers_word.ids import revision_ids
from chambers_word.markup.elements import Element, W, tag_set
from chambers_word.markup.revisions import REVISION_TAGS
from chambers_word.tree import Span

MARKER = re.compile(
    r'<\w+:(bookmark|comment)(?:Range)?(Start|End|Reference)\b[^>]*?\s\w+:id="([^"]*)"[^>]*/>'
)
_NAME = re.compile(r'\s\w+:name="([^"]*)"')
# Until `assign_annotation_ids` runs, a new id consists of this prefix, a number that both ends of a range
# share, a space, and the suggestion's id.
UNNUMBERED = "?"
_RANGE_TAGS = tag_set("bookmarkStart bookmarkEnd commentRangeStart commentReference permStart")


class RangeMarker(NamedTuple):
    kind: str
    """`bookmark` or `comment`."""
    end: str
    """`Start`, `End` or `Reference`."""
    id: str
    name: str
    """Empty except at the start of a bookmark."""


def parse_marker(xml: str) -> RangeMarker | None:
    if (found := MARKER.fullmatch(xml)) is None:
        return None
    name = _NAME.search(xml)
    return RangeMarker(found[1], found[2], found[3], name[1] if name else "")


def span_marker(span: Span) -> RangeMarker | None:
    return parse_marker(span.atom.xml) if span.atom and span.is_anchor else None


def find_annotations(roots: Iterable[Element]) -> Iterator[Element]:
    """Yields revisions, bookmarks and comment markers, which share one id space."""
    return (element for root in roots for element in root.iter(*REVISION_TAGS, *_RANGE_TAGS))


def reset_annotation_ids(copied: Element) -> None:
    """Marks the bookmarks and revisions in a copied element as needing new ids."""
    # A nested text box is copied at each level, and every copy needs different ids.
    level = len(copied.findall(".//" + str(copied.tag)))
    for element in copied.iter(W + "bookmarkStart", W + "bookmarkEnd", *REVISION_TAGS):
        number, _, suggestion = element.get(W + "id", "").partition(" ")
        element.set(W + "id", f"{UNNUMBERED}copy{level}-{number} {suggestion}")


def assign_annotation_ids(changed: list[Element], others: list[Element]) -> None:
    """Gives each new annotation in the `changed` parts an id that no other annotation has."""
    annotations = list(find_annotations(changed))
    elements = [element for element in annotations if element.get(W + "id", "").startswith(UNNUMBERED)]
    if not elements:
        return
    # The reader takes a suggestion's id from its first revision, and reads a paragraph mark last.
    elements.sort(key=lambda element: next(element.iterancestors(W + "pPr"), None) is not None)
    wanted = {
        key: revision_ids(key) for key in {each.get(W + "id", "").partition(" ")[2] for each in elements}
    }
    taken = {element.get(W + "id") for element in (*annotations, *find_annotations(others))}
    reserved = {ids.start for ids in wanted.values()}
    unreserved = (number for number in count(1) if number not in reserved)
    candidates = {suggestion: map(str, chain(ids, unreserved)) for suggestion, ids in wanted.items()}
    numbers: dict[str, str] = {}
    for element in elements:
        key = element.get(W + "id", "")
        if key not in numbers:
            numbers[key] = next(number for number in candidates[key.partition(" ")[2]] if number not in taken)
            taken.add(numbers[key])
        element.set(W + "id", numbers[key])
