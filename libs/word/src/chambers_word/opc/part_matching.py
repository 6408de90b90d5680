"""Gives a file the headers, footers and notes parts that a redline needs to match those of another."""

import posixpath
from collections.abc import Iterable, Mapping
from itertools import chain, count

from chambers_word.markup.wml import Element, R, W, new_element, parse_element
from chambers_word.opc.package import WORD_CONTENT_TYPE, Package, PackageDraft

_ROOTS = {"header": "hdr", "footer": "ftr"}


def add_empty_parts(package: Package, headers: Mapping[str, int], notes: Iterable[str]) -> bytes:
    """`headers` maps `header` or `footer` to the number of the first section that is to have one."""
    draft = package.draft()
    for kind, section in headers.items():
        (root := new_element(_ROOTS[kind])).append(new_element("p"))
        main = draft.xml(package.main)
        _add_reference(main, kind, section, _add_part(draft, package.main, kind, root))
        draft.write(package.main, draft.serialize(main))
    for kind in notes:
        _add_part(draft, package.main, kind, _empty_notes(kind))
    return draft.save()


def find_sections(main: Element) -> list[Element]:
    return [each for each in main.iter(W + "sectPr") if not list(each.iterancestors(W + "sectPrChange"))]


def _add_reference(main: Element, kind: str, number: int, link: str) -> None:
    if not find_sections(main):
        main[-1].append(new_element("sectPr"))
    # A later section would inherit it, but the redline may delete the break that ends an earlier one.
    sections, tag = find_sections(main), f"{kind}Reference"
    for section in sections[min(number, len(sections)) - 1 :]:
        section[:] = [each for each in section if (each.tag, each.get(W + "type")) != (W + tag, "default")]
        section.insert(0, reference := new_element(tag, type="default"))
        reference.set(R + "id", link)


def _add_part(draft: PackageDraft, main: str, kind: str, root: Element) -> str:
    """Returns the relationship id of the new part, whose name sorts after the others of its kind."""
    stems = chain([kind] * (kind not in _ROOTS), (f"{kind}_{number:02}" for number in count(1)))
    names = (posixpath.join(posixpath.dirname(main), f"{stem}.xml") for stem in stems)
    name = next(each for each in names if each not in draft)
    return draft.add_part(main, kind, name, WORD_CONTENT_TYPE.format(kind), draft.serialize(root))


def _empty_notes(kind: str) -> Element:
    root = new_element(kind)
    for number, separator in enumerate(("separator", "continuationSeparator")):
        root.append(note := new_element(kind.removesuffix("s"), type=separator, id=str(number)))
        note.append(parse_element(f"<w:p><w:r><w:{separator}/></w:r></w:p>", "p"))
    return root
