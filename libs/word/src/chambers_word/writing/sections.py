"""Keeps a section's inherited headers and footers when the break that named them is removed."""

from collections.abc import Iterator, Mapping
from copy import copy

from chambers_word.markup.wml import Element, W
from chambers_word.opc.package import PackageDraft
from chambers_word.opc.part_matching import find_sections
from chambers_word.reading.story_reader import OriginalNode
from chambers_word.tree import BODY, Node, find_suggestion


def keep_inherited_headers(draft: PackageDraft, body: Node, originals: Mapping[str, OriginalNode]) -> None:
    """A break whose deletion is pending counts as removed, since another program may accept that."""
    if not any("wordSection" in each.attrs for each in originals.values()):
        return
    count, numbers = _match_breaks(body, originals)
    if len(kept := set(numbers) - {None}) >= count:
        return
    name = draft.original.main
    main = draft.xml(name)
    remaining = dict(zip([*numbers, count], find_sections(main), strict=False))
    orphaned: dict[tuple[object, ...], Element] = {}
    for number, section in enumerate(find_sections(draft.original.xml(name))):
        if number in kept or (number == count and count in remaining):
            own = _references(remaining[number])
            remaining[number][:0] = [copy(each) for key, each in orphaned.items() if key not in own]
            orphaned = {}
        else:
            orphaned |= _references(section)
    draft.write(name, draft.serialize(main))


def _match_breaks(body: Node, originals: Mapping[str, OriginalNode]) -> tuple[int, list[int | None]]:
    """Returns how many breaks there were, and which of them each break is now. A deleted one is `None`."""
    breaks: list[str] = []
    section_of: dict[str, int] = {}
    for key in _descendants(BODY, originals):
        section_of[key] = len(breaks)
        breaks += filter(None, [originals[key].attrs.get("wordSection")])
    numbers: list[int | None] = []
    at = 0
    for block in body.blocks():
        at = section_of.get(block.attrs.get("id", ""), at)
        if xml := block.attrs.get("wordSection"):
            # A joined paragraph has the break of a later one.
            number = next((each for each in range(at, len(breaks)) if breaks[each] == xml), at)
            numbers.append(None if find_suggestion(block, "delete") or number == len(breaks) else number)
    return len(breaks), numbers


def _descendants(key: str, originals: Mapping[str, OriginalNode]) -> Iterator[str]:
    for child in originals[key].children:
        yield child
        yield from _descendants(child, originals)


def _references(section: Element) -> dict[tuple[object, ...], Element]:
    references = section.iterchildren(W + "headerReference", W + "footerReference")
    return {(each.tag, each.get(W + "type")): each for each in references}
