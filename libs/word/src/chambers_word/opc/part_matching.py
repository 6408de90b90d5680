"""Matches the headers, footers and notes of two files, for comparing them."""

import posixpath
from itertools import chain, count
from typing import NamedTuple

from chambers_word.markup.wml import Element, R, W, new_element, parse_element
from chambers_word.opc.package import WORD_CONTENT_TYPE, Package, PackageDraft

_ROOTS = {"header": "hdr", "footer": "ftr"}


class _HeaderSlot(NamedTuple):
    kind: str
    pages: str
    section: int


class PartMatches(NamedTuple):
    data: bytes
    """The first file, with an empty part added for each one that only the second file has."""
    pairs: dict[str, str]
    """Maps each part of the second file to the matching part of the first."""
    unprinted: set[str]
    """The parts of the second file whose newly added matches appear on no page of the first."""


def match_parts(first: Package, second: Package) -> PartMatches:
    draft, main = first.draft(), first.xml(first.main)
    first_slots, second_slots = _header_slots(first, main), _header_slots(second, second.xml(second.main))
    pairs, unprinted = {second.main: first.main}, set()
    for slot, name in second_slots.items():
        if slot in first_slots and name not in pairs and first_slots[slot] not in pairs.values():
            pairs[name] = first_slots[slot]
    for kind, tag in _ROOTS.items():
        unmatched = [name for name in sorted(first.related(first.main, kind)) if name not in pairs.values()]
        for name in (each for each in sorted(second.related(second.main, kind)) if each not in pairs):
            if unmatched:
                pairs[name] = unmatched.pop(0)
                continue
            (root := new_element(tag)).append(new_element("p"))
            pairs[name], link = _add_part(draft, first.main, kind, root)
            slots = (each for each in second_slots if second_slots[each] == name)
            slot = next(slots, _HeaderSlot(kind, "", 0))
            if slot.pages == "default" and not any(each[:2] == slot[:2] for each in first_slots):
                first_slots[slot] = pairs[name]
                _add_reference(main, slot, link)
                draft.write(first.main, draft.serialize(main))
            else:
                unprinted.add(name)
    for kind in ("footnotes", "endnotes"):
        for name in second.related(second.main, kind)[:1]:
            known = first.related(first.main, kind)
            pairs[name] = known[0] if known else _add_part(draft, first.main, kind, _empty_notes(kind))[0]
    return PartMatches(draft.save(), pairs, unprinted)


def _header_slots(package: Package, main: Element) -> dict[_HeaderSlot, str]:
    parts = {link.id: link.target for link in package.relationships(package.main) if link.target in package}
    return {
        _HeaderSlot(kind, reference.get(W + "type", "default"), number): parts[link]
        for number, section in enumerate(_sections(main))
        for kind in _ROOTS
        for reference in section.iterchildren(f"{W}{kind}Reference")
        if (link := reference.get(R + "id", "")) in parts
    }


def _sections(main: Element) -> list[Element]:
    return [each for each in main.iter(W + "sectPr") if not list(each.iterancestors(W + "sectPrChange"))]


def _add_reference(main: Element, slot: _HeaderSlot, link: str) -> None:
    if not _sections(main):
        main[-1].append(new_element("sectPr"))
    reference = new_element(f"{slot.kind}Reference", type=slot.pages)
    reference.set(R + "id", link)
    _sections(main)[: slot.section + 1][-1].insert(0, reference)


def _add_part(draft: PackageDraft, main: str, kind: str, root: Element) -> tuple[str, str]:
    """Returns the new part's name, which sorts after the others of its kind, and its relationship id."""
    stems = chain([kind] * (kind not in _ROOTS), (f"{kind}_{number:02}" for number in count(1)))
    names = (posixpath.join(posixpath.dirname(main), f"{stem}.xml") for stem in stems)
    name = next(each for each in names if each not in draft)
    return name, draft.add_part(main, kind, name, WORD_CONTENT_TYPE.format(kind), draft.serialize(root))


def _empty_notes(kind: str) -> Element:
    root = new_element(kind)
    for number, separator in enumerate(("separator", "continuationSeparator")):
        root.append(note := new_element(kind.removesuffix("s"), type=separator, id=str(number)))
        note.append(parse_element(f"<w:p><w:r><w:{separator}/></w:r></w:p>", "p"))
    return root
