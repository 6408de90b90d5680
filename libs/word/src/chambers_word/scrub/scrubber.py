"""Chooses the parts that the copy needs, scrubs each, and puts them in a new package under new names."""

from collections import Counter
from typing import NamedTuple

from chambers_word.formatting.styles import Styles
from chambers_word.markup.elements import Element, R, W, find_child, is_on
from chambers_word.opc.builder import MAIN, THEME, PackageBuilder
from chambers_word.opc.package import Package, Relationship
from chambers_word.scrub import hidden
from chambers_word.scrub.allowlist import CHARTS, GRAPHICS, prune, tidy_namespaces
from chambers_word.scrub.hidden import find_barely_visible
from chambers_word.scrub.media import CHART_PARTS, scrub_chart, scrub_picture
from chambers_word.scrub.references import ReferenceScrubber, flatten_dropdowns
from chambers_word.scrub.removal import remove, remove_picture, repair_empty_containers
from chambers_word.scrub.unused_definitions import blank_unused_levels, remove_unused

_ONE_OF_EACH = ("styles", "numbering", "settings", "fontTable", "theme", "footnotes", "endnotes")
_STORIES = ("officeDocument", "header", "footer", "footnotes", "endnotes")
_POINTERS = tuple(R + name for name in ("id", "embed", "dm", "lo", "qs", "cs"))
_FONT = "application/vnd.openxmlformats-officedocument.obfuscatedFont"
_NO_PICTURE = "a picture that is linked, damaged, or in a format that cannot be cleared of metadata"


class ScrubResult(NamedTuple):
    data: bytes
    """Always a document, even if the source was a template or had macros."""
    omitted: list[str]
    """The kinds of thing that a reader would miss, but that could not be copied safely."""
    barely_visible: list[str]
    """The kinds of thing that were copied, though a reader may not see them."""


class _Part(NamedTuple):
    kind: str
    root: Element
    relationships: dict[str, Relationship]


def scrub_file(data: bytes, *, faithful: bool = False) -> ScrubResult:
    """Decide tracked changes first. Of any still pending, only inserted text stays, and paragraphs and rows
    are not closed up.

    A `faithful` copy is of this client's own contract, so it also keeps charts, diagrams and every web link.
    """
    return _Copy(Package.open(data), faithful).make()


class _Copy:
    def __init__(self, package: Package, faithful: bool) -> None:
        self._package = package
        self._faithful = faithful
        self._styles = Styles.of(package)
        self._assembly = PackageBuilder(strict=package.strict)
        self._omitted: set[str] = set()
        self._parts: dict[str, _Part] = {}
        self._names: dict[str, str | None] = {}
        """By a part's name in the source, its name in the copy, or `None` if it is not fit to be copied."""
        self._counts: Counter[str] = Counter()

    def make(self) -> ScrubResult:
        self._gather()
        stories = [part.root for part in self._of_kind(*_STORIES)]
        addresses = self._scrub_text(stories)
        remove_unused(stories, [part.root for part in self._of_kind("styles", "numbering")])
        for lists in self._of_kind("numbering"):
            blank_unused_levels(stories, lists.root, self._styles)
        self._write(self._package.main, MAIN)
        for name, part in self._parts.items():
            if part.kind in _ONE_OF_EACH:
                copy = THEME if part.kind == "theme" else f"word/{part.kind}.xml"
                self._assembly.relate(MAIN, part.kind, self._write(name, copy))
        faint = {each for story in stories for each in find_barely_visible(story, self._styles)}
        return ScrubResult(
            self._assembly.save(),
            sorted(self._omitted),
            sorted(faint) + [f"a link to {each}" for each in addresses],
        )

    def _gather(self) -> None:
        package = self._package
        main = self._read(package.main, "officeDocument")
        for kind in _ONE_OF_EACH:
            for name in package.related(package.main, kind)[:1]:
                self._read(name, kind)
        even_pages = any(
            is_on(find_child(part.root, "evenAndOddHeaders")) for part in self._of_kind("settings")
        )
        hidden.remove_unprinted_headers(main.root, even_pages=even_pages)
        for kind in ("header", "footer"):
            for reference in main.root.iter(f"{W}{kind}Reference"):
                link = main.relationships.get(reference.get(R + "id", ""))
                if link and link.kind == kind and not link.external and link.target in package:
                    self._read(link.target, kind)

    def _read(self, name: str, kind: str) -> _Part:
        if name not in self._parts:
            root = self._package.xml(name)
            flatten_dropdowns(root)
            for picture in root.iterfind(f".//*[@{R}link]"):
                if not picture.get(R + "embed"):
                    # Pointing nowhere, it is taken out and reported with the other pictures that cannot come.
                    picture.set(R + "embed", "")
            prune(root, self._omitted, GRAPHICS | CHARTS if self._faithful else GRAPHICS)
            if kind in _STORIES:
                hidden.remove_unseen(root)
            links = {link.id: link for link in self._package.relationships(name)}
            self._parts[name] = _Part(kind, root, links)
        return self._parts[name]

    def _scrub_text(self, stories: list[Element]) -> list[str]:
        """Returns the addresses that stay behind a link's text."""
        references = ReferenceScrubber(stories, self._omitted, keep_links=self._faithful)
        # The body comes first, so a note whose reference was hidden is an orphan by the time that it is met.
        for kind, root, links in self._of_kind(*_STORIES):
            if kind in ("footnotes", "endnotes"):
                hidden.remove_orphaned_notes(root, stories[0], kind.removesuffix("s"))
            runs = hidden.hidden_runs(root, self._styles)
            references.scrub_story(root, {key: link.target for key, link in links.items()}, runs)
            hidden.remove_hidden_text(root, runs, self._styles)
        references.scrub_bookmarks()
        return sorted(references.unseen_addresses)

    def _write(self, name: str, copy: str) -> str:
        kind, root, links = self._parts[name]
        self._relink(root, links, copy)
        if kind in _STORIES:
            repair_empty_containers(root)
        tidy_namespaces(root)
        self._assembly.add_xml(copy, kind, root)
        return copy

    def _relink(self, root: Element, links: dict[str, Relationship], copy: str) -> None:
        for attribute in _POINTERS:
            for element in root.findall(f".//*[@{attribute}]"):
                link = links.get(element.get(attribute, ""))
                if link and (target := self._target(element, link)):
                    element.set(attribute, self._assembly.relate(copy, link.kind, target))
                elif str(element.tag).startswith(W):
                    remove(element)
                else:
                    self._omitted.add(_NO_PICTURE)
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
            self._assembly.add(name, self._package.content_type(link.target), self._package.serialize(root))
            return name
        if link.kind == "font":
            self._assembly.add(name := f"word/fonts/{stem}.odttf", _FONT, self._package.read(link.target))
            return name
        if link.kind == "image" and (picture := scrub_picture(self._package.read(link.target))):
            name = f"word/media/{stem}.{picture.extension}"
            self._assembly.add(name, picture.content_type, picture.data)
            return name
        return None

    def _of_kind(self, *kinds: str) -> list[_Part]:
        return [part for part in self._parts.values() if part.kind in kinds]
