"""Finds the headers and footers that print. Word keeps one after it has been switched off."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from chambers_word.markup import wml
from chambers_word.markup.wml import Element, R, W
from chambers_word.opc.package import Package

_PRINTED: WeakKeyDictionary[Package, set[str]] = WeakKeyDictionary()


def header_references(root: Element) -> Iterator[Element]:
    return root.iter(W + "headerReference", W + "footerReference")


def printed_references(main: Element, *, even_pages: bool) -> set[Element]:
    """A section keeps each header of the one before unless it has its own (ECMA-376 Part 1, 17.10.5)."""
    printed: set[Element] = set()
    inherited: dict[tuple[object, str], Element] = {}
    for section in main.iter(W + "sectPr"):
        inherited |= {
            (each.tag, each.get(W + "type", "default")): each for each in header_references(section)
        }
        shown = {"default": True, "first": wml.is_on(wml.find_child(section, "titlePg")), "even": even_pages}
        printed.update(each for (_, pages), each in inherited.items() if shown.get(pages))
    return printed


def printed_parts(package: Package) -> set[str]:
    """Parses the main part once for each package, and keeps only the answer."""
    if package not in _PRINTED:
        settings = map(package.shared_xml, package.related(package.main, "settings"))
        even_pages = any(wml.is_on(wml.find_child(each, "evenAndOddHeaders")) for each in settings)
        references = printed_references(package.xml(package.main), even_pages=even_pages)
        ids = {each.get(R + "id") for each in references}
        _PRINTED[package] = {each.target for each in package.relationships(package.main) if each.id in ids}
    return _PRINTED[package]
