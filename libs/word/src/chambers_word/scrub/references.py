"""Scrubs fields, links and bookmarks, whose codes, URLs and names are invisible and can contain anything.

A field that depends only on the document is kept. Any other field is replaced by its displayed text.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count

from chambers_word.markup import wml
from chambers_word.markup.wml import Element, R, W

_SELF_CONTAINED = frozenset({
    "PAGE", "NUMPAGES", "SECTION", "SECTIONPAGES", "DATE", "TIME", "TOC", "SEQ", "STYLEREF", "LISTNUM",
    "AUTONUM", "AUTONUMLGL", "AUTONUMOUT", "SYMBOL", "EQ", "ADVANCE", "FORMTEXT", "FORMCHECKBOX",
})  # fmt: skip
_CROSS_REFERENCES = ("REF", "PAGEREF", "NOTEREF")
_ARGUMENT = re.compile(r'"[^"]*"|\S+')
_BUILT_IN_BOOKMARK = re.compile(r"_(?:Ref|Toc)[0-9]+")
_URL = re.compile(r"(?:https?://(?:www\.)?|mailto:)(.+?)/?", re.IGNORECASE)
_MACRO_BUTTON = re.compile(r"\s*MACROBUTTON\s+\S+\s(.*)", re.IGNORECASE | re.DOTALL)
"""This field displays the end of its own code. Precedents use it as a placeholder to click on."""
OMITTED_LINK = "the address behind a link whose text does not show it"


@dataclass
class _Field:
    characters: list[Element]
    codes: list[Element] = field(default_factory=list)
    result: list[Element] = field(default_factory=list)
    well_formed: bool = True
    """False if it has no end, has a field inside its code, or is inside another field's code."""


class ReferenceScrubber:
    """Use one for a whole file, because a field in one part can refer to a bookmark in another."""

    def __init__(self, stories: list[Element], omitted: set[str], *, keep_links: bool) -> None:
        self._stories = stories
        self._keep_links = keep_links
        self.hidden_urls: set[str] = set()
        """The URLs of links that are kept although their text does not show the URL."""
        self._omitted = omitted
        # Word compares the names of bookmarks without regard to case.
        starts = (start for story in stories for start in story.iter(W + "bookmarkStart"))
        self._bookmarks = {start.get(W + "name", "").lower(): start for start in starts}
        self._names: dict[Element, str] = {}
        self._new_names = (name for n in count(1) if (name := f"_Ref{n:09}").lower() not in self._bookmarks)

    def scrub_story(self, story: Element, urls: Mapping[str, str], hidden: set[Element]) -> None:
        for each in list(_fields(story)):
            runs = (part.getparent() for part in each.characters + each.codes)
            intact = each.well_formed and hidden.isdisjoint(runs)
            instruction = "".join(code.text or "" for code in each.codes)
            code = self._scrub_code(instruction, _visible_text(each.result, hidden)) if intact else None
            if code and each.codes:
                wml.set_text(each.codes[0], code)
                removed = each.codes[1:]
            else:
                if shown := _MACRO_BUTTON.fullmatch(instruction):
                    each.characters[0].addprevious(wml.set_text(wml.new_element("t"), shown[1].strip()))
                removed = each.characters + each.codes
            for element in removed:
                wml.remove(element)
        for simple in list(story.iter(W + "fldSimple")):
            text = _visible_text(simple.iter(W + "t"), hidden)
            if code := self._scrub_code(simple.get(W + "instr", ""), text):
                simple.set(W + "instr", code)
            else:
                wml.unwrap(simple)
        for link in list(story.iter(W + "hyperlink")):
            self._scrub_link(link, urls, hidden)

    def scrub_bookmarks(self) -> None:
        """Removes the bookmarks that nothing refers to. Call this last."""
        ids = {start.get(W + "id") for start in self._names}
        for story in self._stories:
            for marker in list(story.iter(W + "bookmarkStart", W + "bookmarkEnd")):
                if marker in self._names:
                    marker.set(W + "name", self._names[marker])
                elif marker.tag == W + "bookmarkStart" or marker.get(W + "id") not in ids:
                    wml.remove(marker)

    def _scrub_link(self, link: Element, urls: Mapping[str, str], hidden: set[Element]) -> None:
        anchor = link.get(W + "anchor", "")
        if (rel_id := link.get(R + "id")) is not None:
            url = urls.get(rel_id, "") + (f"#{anchor}" if anchor else "")
            if self._keep_link(url, _visible_text(link.iter(W + "t"), hidden)):
                return
        elif name := self._keep_bookmark(anchor):
            link.set(W + "anchor", name)
            return
        wml.unwrap(link)

    def _scrub_code(self, instruction: str, shown: str) -> str | None:
        """Returns the field's new code, or `None` if the field must be removed."""
        kind, *rest = _ARGUMENT.findall(instruction) or [""]
        kind, arguments = kind.upper(), [word.strip('"') for word in rest]
        if kind == "TOC" and "\\b" in arguments[:-1]:
            index = arguments.index("\\b") + 1
            name = self._keep_bookmark(arguments[index])
            return name and f" TOC {' '.join([*rest[:index], name, *rest[index + 1 :]])} "
        if kind in _SELF_CONTAINED:
            return instruction
        if kind in _CROSS_REFERENCES and arguments and (name := self._keep_bookmark(arguments[0])):
            return f" {' '.join([kind, name, *rest[1:]])} "
        if kind == "HYPERLINK" and len(arguments) > 1 and arguments[0] == "\\l":
            name = self._keep_bookmark(arguments[1])
            return name and f' HYPERLINK \\l "{name}" '
        if kind == "HYPERLINK" and arguments and self._keep_link(arguments[0], shown):
            return f' HYPERLINK "{arguments[0]}" '
        return None

    def _keep_bookmark(self, name: str) -> str | None:
        """Marks the bookmark as used, and returns its name in the copy."""
        if (start := self._bookmarks.get(name.lower())) is None:
            return None
        if start not in self._names:
            self._names[start] = name if _BUILT_IN_BOOKMARK.fullmatch(name) else next(self._new_names)
        return self._names[start]

    def _keep_link(self, url: str, text: str) -> bool:
        found = _URL.fullmatch(url)
        if found and found[1].lower() in text.lower():
            return True
        if found and self._keep_links:
            self.hidden_urls.add(url)
            return True
        self._omitted.add(OMITTED_LINK)
        return False


def flatten_dropdowns(story: Element) -> None:
    """A drop-down field displays one entry of a list but has no text. This writes that entry as text."""
    for choices in list(story.iter(W + "ddList")):
        entries = [entry.get(W + "val", "") for entry in choices.iterchildren(W + "listEntry")]
        chosen = wml.parse_int(wml.child_value(choices, "result") or wml.child_value(choices, "default")) or 0
        for character in choices.iterancestors(W + "fldChar") if 0 <= chosen < len(entries) else ():
            character.addprevious(wml.set_text(wml.new_element("t"), entries[chosen]))


def _fields(story: Element) -> Iterator[_Field]:
    """Text inside a field's code is not displayed, so it counts as code."""
    opened: list[_Field] = []
    for element in story.iter(W + "fldChar", W + "instrText", W + "t"):
        in_code = [each for each in opened if len(each.characters) == 1]
        role = element.get(W + "fldCharType")
        if role == "begin":
            for each in in_code:
                each.well_formed = False
            opened.append(_Field([element], well_formed=not in_code))
        elif element.tag == W + "t" and not in_code:
            for each in opened:
                each.result.append(element)
        elif role and opened:
            opened[-1].characters.append(element)
            if role == "end":
                yield opened.pop()
        elif in_code:
            in_code[-1].codes.append(element)
        else:
            yield _Field([element], well_formed=False)
    for each in opened:
        # If the code never ends, the text that follows is ordinary document text.
        yield _Field(each.characters, [code for code in each.codes if code.tag != W + "t"], well_formed=False)


def _visible_text(texts: Iterable[Element], hidden: set[Element]) -> str:
    return "".join(each.text or "" for each in texts if each.getparent() not in hidden)
