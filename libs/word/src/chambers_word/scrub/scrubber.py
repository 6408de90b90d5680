"""Selects the parts that the copy needs, scrubs each, and writes them to a new package under new names."""

from collections import Counter
from typing import NamedTuple

from chambers_word.formatting.styles import Styles
from chambers_word.markup.wml import Element, R, W, find_child, is_on, new_element, remove, tag_set
from chambers_word.opc.builder import MAIN, THEME, PackageBuilder
from chambers_word.opc.package import Package, Relationship
from chambers_word.scrub import hidden
from chambers_word.scrub.allowlist import CHARTS, GRAPHICS, prune, remove_unused_namespaces
from chambers_word.scrub.media import CHART_PARTS, remove_picture, scrub_chart, scrub_picture
from chambers_word.scrub.references import ReferenceScrubber, flatten_dropdowns
from chambers_word.scrub.visibility import VisibilityChecker, describe_watermark, find_watermarks

_SINGLETON_PARTS = ("styles", "numbering", "settings", "fontTable", "theme", "footnotes", "endnotes")
_STORIES = ("officeDocument", "header", "footer", "footnotes", "endnotes")
_RELATIONSHIP_ATTRIBUTES = tuple(R + name for name in ("id", "embed", "dm", "lo", "qs", "cs"))
_FONT = "application/vnd.openxmlformats-officedocument.obfuscatedFont"
_OMITTED_PICTURE = "a picture that is linked, damaged, or in a format that cannot be cleared of metadata"
_END_WITH_PARAGRAPH = tag_set("body tc hdr ftr footnote endnote txbxContent")
_BLOCKS = (W + "p", W + "tbl", W + "sdt")


class ScrubResult(NamedTuple):
    data: bytes
    """Always a document, even if the source was a template or had macros."""
    omitted: list[str]
    """The kinds of visible content that could not be copied safely."""
    barely_visible: list[str]
    """The kinds of content that were copied, but that a reader may not notice. `faithful` adds their text."""


class _SourcePart(NamedTuple):
    kind: str
    root: Element
    relationships: dict[str, Relationship]


def scrub_file(data: bytes, *, faithful: bool = False) -> ScrubResult:
    """Returns a scrubbed copy. Accept or reject tracked changes first.

    Of any changes still pending, only inserted text is kept, and deleted paragraphs and rows are left in
    place. Use `faithful` for a copy of the client's own contract: it also keeps charts, diagrams and every
    web link.
    """
    return _Scrubber(Package.open(data), faithful).run()


class _Scrubber:
    def __init__(self, package: Package, faithful: bool) -> None:
        self._package = package
        self._faithful = faithful
        self._styles = Styles.of(package)
        self._builder = PackageBuilder(strict=package.strict)
        self._omitted: set[str] = set()
        self._parts: dict[str, _SourcePart] = {}
        self._names: dict[str, str | None] = {}
        """Maps a part's name in the source to its name in the copy, or to `None` if it cannot be copied."""
        self._counts: Counter[str] = Counter()
        self._watermarks: list[Element] = []

    def run(self) -> ScrubResult:
        self._read_parts()
        stories = [part.root for part in self._of_kind(*_STORIES)]
        urls = self._scrub_text(stories)
        barely_visible = self._find_barely_visible(stories)
        hidden.remove_unused_definitions(
            stories, [part.root for part in self._of_kind("styles", "numbering")]
        )
        for lists in self._of_kind("numbering"):
            hidden.blank_unused_levels(stories, lists.root, self._styles)
        self._write(self._package.main, MAIN)
        for name, part in self._parts.items():
            if part.kind in _SINGLETON_PARTS:
                new_name = THEME if part.kind == "theme" else f"word/{part.kind}.xml"
                self._builder.relate(MAIN, part.kind, self._write(name, new_name))
        links = [f"a link to {each}" for each in urls]
        return ScrubResult(self._builder.save(), sorted(self._omitted), barely_visible + links)

    def _find_barely_visible(self, stories: list[Element]) -> list[str]:
        checker = VisibilityChecker(self._styles, {part.kind: part.root for part in self._parts.values()})
        kept = (each for each in self._watermarks if not set(stories).isdisjoint(each.iterancestors()))
        found = [
            *map(describe_watermark, kept),
            *(each for story in stories for each in checker.check(story)),
        ]
        # The text of a precedent belongs to another client's matter.
        lines = (f"{kind}: {text}" if text and self._faithful else kind for kind, text in found)
        return list(dict.fromkeys(lines))

    def _read_parts(self) -> None:
        package = self._package
        main = self._read(package.main, "officeDocument")
        for kind in _SINGLETON_PARTS:
            for name in package.related(package.main, kind)[:1]:
                self._read(name, kind)
        even_pages = any(is_on(find_child(p.root, "evenAndOddHeaders")) for p in self._of_kind("settings"))
        hidden.remove_unprinted_headers(main.root, even_pages=even_pages)
        for kind in ("header", "footer"):
            for reference in main.root.iter(f"{W}{kind}Reference"):
                link = main.relationships.get(reference.get(R + "id", ""))
                if link and link.kind == kind and not link.external and link.target in package:
                    self._read(link.target, kind)

    def _read(self, name: str, kind: str) -> _SourcePart:
        if name not in self._parts:
            root = self._package.xml(name)
            flatten_dropdowns(root)
            # Pruning removes the names that some watermarks are known by.
            self._watermarks += find_watermarks(root)
            for picture in root.iterfind(f".//*[@{R}link]"):
                if not picture.get(R + "embed"):
                    # With an empty id, it is removed and reported like other pictures that cannot be copied.
                    picture.set(R + "embed", "")
            prune(root, self._omitted, GRAPHICS | CHARTS if self._faithful else GRAPHICS)
            if kind in _STORIES:
                hidden.remove_hidden_elements(root)
            links = {link.id: link for link in self._package.relationships(name)}
            self._parts[name] = _SourcePart(kind, root, links)
        return self._parts[name]

    def _scrub_text(self, stories: list[Element]) -> list[str]:
        """Returns the URLs of the kept links whose text does not show them."""
        references = ReferenceScrubber(stories, self._omitted, keep_links=self._faithful)
        # The body comes first, so a note whose reference was hidden is already orphaned when it is reached.
        for kind, root, links in self._of_kind(*_STORIES):
            if kind in ("footnotes", "endnotes"):
                hidden.remove_orphaned_notes(root, stories[0], kind.removesuffix("s"))
            runs = hidden.hidden_runs(root, self._styles)
            references.scrub_story(root, {key: link.target for key, link in links.items()}, runs)
            hidden.remove_hidden_text(root, runs, self._styles)
        references.scrub_bookmarks()
        return sorted(references.hidden_urls)

    def _write(self, name: str, new_name: str) -> str:
        kind, root, links = self._parts[name]
        self._relink(root, links, new_name)
        if kind in _STORIES:
            _repair_empty_containers(root)
        remove_unused_namespaces(root)
        self._builder.add_xml(new_name, kind, root)
        return new_name

    def _relink(self, root: Element, links: dict[str, Relationship], new_name: str) -> None:
        for attribute in _RELATIONSHIP_ATTRIBUTES:
            for element in root.findall(f".//*[@{attribute}]"):
                link = links.get(element.get(attribute, ""))
                if link and (target := self._target(element, link)):
                    element.set(attribute, self._builder.relate(new_name, link.kind, target))
                elif str(element.tag).startswith(W):
                    remove(element)
                else:
                    self._omitted.add(_OMITTED_PICTURE)
                    remove_picture(element)

    def _target(self, element: Element, link: Relationship) -> str | None:
        if element.tag == W + "hyperlink":
            return link.target if link.kind == "hyperlink" else None
        if link.external or link.target not in self._package:
            return None
        if link.target not in self._names:
            self._names[link.target] = None
            self._names[link.target] = self._copy_part(link)
        return self._names[link.target]

    def _copy_part(self, link: Relationship) -> str | None:
        self._counts[link.kind] += 1
        stem = f"{link.kind}{self._counts[link.kind]}"
        if link.kind in ("header", "footer") and link.target in self._parts:
            return self._write(link.target, f"word/{stem}.xml")
        if link.kind in CHART_PARTS and self._faithful:
            root, name = scrub_chart(self._package.xml(link.target)), f"word/charts/{stem}.xml"
            self._relink(root, {each.id: each for each in self._package.relationships(link.target)}, name)
            self._builder.add(name, self._package.content_type(link.target), self._package.serialize(root))
            return name
        if link.kind == "font":
            self._builder.add(name := f"word/fonts/{stem}.odttf", _FONT, self._package.read(link.target))
            return name
        if link.kind == "image" and (picture := scrub_picture(self._package.read(link.target))):
            name = f"word/media/{stem}.{picture.extension}"
            self._builder.add(name, picture.content_type, picture.data)
            return name
        return None

    def _of_kind(self, *kinds: str) -> list[_SourcePart]:
        return [part for part in self._parts.values() if part.kind in kinds]


def _repair_empty_containers(root: Element) -> None:
    """Removes empty runs, rows and tables, and adds the final paragraphs that Word requires."""
    for outer, inner in ((W + "r", "*"), (W + "tr", W + "tc"), (W + "tbl", W + "tr")):
        for element in list(root.iter(outer)):
            content = element if inner == "*" else element.iter(inner)
            if all(each.tag == W + "rPr" for each in content):
                remove(element)
    for container in list(root.iter(*_END_WITH_PARAGRAPH)):
        last = next(container.iterchildren(*_BLOCKS, reversed=True), None)
        if last is None or (container.tag == W + "tc" and not _ends_with_paragraph(last)):
            container.insert(len(container) - len(container.findall(W + "sectPr")), new_element("p"))


def _ends_with_paragraph(block: Element) -> bool:
    inside = block.findall(f"{W}sdtContent/*")
    return _ends_with_paragraph(inside[-1]) if inside else block.tag == W + "p"
