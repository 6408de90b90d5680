"""Finds the headers and footers that print. Word keeps one after it has been switched off."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from weakref import WeakKeyDictionary

from chambers_core.errors import Invalid
from chambers_word.markup import wml
from chambers_word.markup.wml import Element, R, W, parse_part
from chambers_word.opc.package import Package

_SECTION = re.compile(rb"<w:sectPr\b.*?</w:sectPr>", re.DOTALL)
_PAGES = {"first": "first page ", "even": "even page "}
_PRINTED: WeakKeyDictionary[Package, dict[str, str]] = WeakKeyDictionary()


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
    return set(describe_headers(package))


def describe_headers(package: Package) -> dict[str, str]:
    """Says which header or footer each part that prints is. The sections are read once for each package."""
    if package not in _PRINTED:
        settings = map(package.shared_xml, package.related(package.main, "settings"))
        even_pages = any(wml.is_on(wml.find_child(each, "evenAndOddHeaders")) for each in settings)
        main = parse_sections(package)
        printed, sections = printed_references(main, even_pages=even_pages), list(main.iter(W + "sectPr"))
        names: dict[str | None, str] = {}
        for number, section in enumerate(sections, 1):
            for each in filter(printed.__contains__, header_references(section)):
                kind = "header" if each.tag == W + "headerReference" else "footer"
                name = f"{_PAGES.get(each.get(W + 'type', ''), '')}{kind}".capitalize()
                names.setdefault(each.get(R + "id"), name + f", section {number}" * (len(sections) > 1))
        related = package.relationships(package.main)
        _PRINTED[package] = {each.target: names[each.id] for each in related if each.id in names}
    return _PRINTED[package]


def parse_sections(package: Package) -> Element:
    """The main part, with only its sections if it is in Word's usual form. Parsing it all is far slower."""
    pieces = _split_after_paragraphs(package.read_chunks(package.main))
    first = next(pieces)
    if (body := first.find(b"<w:body>")) > 0:
        kept = [first[:body]]
        for piece in chain([first], pieces):
            if not _is_usual(piece):
                break
            kept += _SECTION.findall(piece)
        else:
            with suppress(Invalid):
                return parse_part(package.main, b"".join([*kept, b"</w:document>"]), strict=package.strict)
    return package.xml(package.main)


def _is_usual(data: bytes) -> bool:
    is_paired = data.count(b"sectPr") == data.count(b"<w:sectPr") * 2 == data.count(b"</w:sectPr>") * 2
    return is_paired and b"sectPrChange" not in data and b"<!" not in data


def _split_after_paragraphs(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """A section is never cut, since it holds no paragraph. Searching the whole part would hold the GIL."""
    pending: list[bytes] = []
    for chunk in chunks:
        before, end, after = chunk.rpartition(b"</w:p>")
        if end:
            yield b"".join([*pending, before, end])
            pending.clear()
        pending.append(after)
    yield b"".join(pending)
