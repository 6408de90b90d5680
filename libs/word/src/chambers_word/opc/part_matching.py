"""Pairs the headers, footers and notes of two files, and gives the first an empty part for each it lacks."""

import posixpath
from itertools import chain, count
from typing import NamedTuple

from chambers_word.markup.elements import Element, R, W, new_element
from chambers_word.opc.package import WORD_CONTENT_TYPE, Package, PackageDraft

_ROOTS = {"header": "hdr", "footer": "ftr"}


class _Role(NamedTuple):
    kind: str
    pages: str
    section: int


class PartMatches(NamedTuple):
    data: bytes
    """The first file, with any new parts."""
    pairs: dict[str, str]
    """By the name of a part of the second, that of the first."""
    unprinted: set[str]
    """The parts of the second whose new counterparts no page of the first would show."""


def match_parts(first: Package, second: Package) -> PartMatches:
    draft, main = first.draft(), first.xml(first.main)
    ours, theirs = _roles(first, main), _roles(second, second.xml(second.main))
    pairs, unprinted = {second.main: first.main}, set()
    for role, name in theirs.items():
        if role in ours and name not in pairs and ours[role] not in pairs.values():
            pairs[name] = ours[role]
    for kind, tag in _ROOTS.items():
        spare = [name for name in sorted(first.related(first.main, kind)) if name not in pairs.values()]
        for name in (each for each in sorted(second.related(second.main, kind)) if each not in pairs):
            if spare:
                pairs[name] = spare.pop(0)
                continue
            (root := new_element(tag)).append(new_element("p"))
            pairs[name], link = _added(draft, first.main, kind, root)
            role = next((each for each in theirs if theirs[each] == name), _Role(kind, "", 0))
            if role.pages == "default" and not any(each[:2] == role[:2] for each in ours):
                ours[role] = pairs[name]
                _refer(main, role, link)
                draft.write(first.main, draft.serialize(main))
            else:
                unprinted.add(name)
    for kind in ("footnotes", "endnotes"):
        for name in second.related(second.main, kind)[:1]:
            known = first.related(first.main, kind)
            pairs[name] = known[0] if known else _added(draft, first.main, kind, _no_notes(kind))[0]
    return PartMatches(draft.save(), pairs, unprinted)


def _roles(package: Package, main: Element) -> dict[_Role, str]:
    parts = {link.id: link.target for link in package.relationships(package.main) if link.target in package}
    return {
        _Role(kind, reference.get(W + "type", "default"), number): parts[link]
        for number, section in enumerate(_sections(main))
        for kind in _ROOTS
        for reference in section.iterchildren(f"{W}{kind}Reference")
        if (link := reference.get(R + "id", "")) in parts
    }


def _sections(main: Element) -> list[Element]:
    return [each for each in main.iter(W + "sectPr") if not list(each.iterancestors(W + "sectPrChange"))]


def _refer(main: Element, role: _Role, link: str) -> None:
    if not _sections(main):
        main[-1].append(new_element("sectPr"))
    reference = new_element(f"{role.kind}Reference", type=role.pages)
    reference.set(R + "id", link)
    _sections(main)[: role.section + 1][-1].insert(0, reference)


def _added(draft: PackageDraft, main: str, kind: str, root: Element) -> tuple[str, str]:
    """The new part's name, which sorts after those of its kind, and its relationship's id."""
    stems = chain([kind] * (kind not in _ROOTS), (f"{kind}_{number:02}" for number in count(1)))
    names = (posixpath.join(posixpath.dirname(main), f"{stem}.xml") for stem in stems)
    name = next(each for each in names if each not in draft)
    return name, draft.add_part(main, kind, name, WORD_CONTENT_TYPE.format(kind), draft.serialize(root))


def _no_notes(kind: str) -> Element:
    root = new_element(kind)
    for number, rule in enumerate(("separator", "continuationSeparator")):
        root.append(note := new_element(kind.removesuffix("s"), type=rule, id=str(number)))
        note.append(paragraph := new_element("p"))
        paragraph.append(run := new_element("r"))
        run.append(new_element(rule))
    return root
