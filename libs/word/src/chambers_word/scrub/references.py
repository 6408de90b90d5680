"""Fields, links and bookmarks. Their codes, addresses and names do not show, and can say anything.

A field that works from the document alone stays. Any other becomes the text that it shows.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count

from chambers_word.markup.elements import XML_SPACE, Element, R, W, child_value, new_element, parse_int
from chambers_word.scrub.removal import remove, unwrap

_SELF_CONTAINED = frozenset({
    "PAGE", "NUMPAGES", "SECTION", "SECTIONPAGES", "DATE", "TIME", "TOC", "SEQ", "STYLEREF", "LISTNUM",
    "AUTONUM", "AUTONUMLGL", "AUTONUMOUT", "SYMBOL", "EQ", "ADVANCE", "FORMTEXT", "FORMCHECKBOX",
})  # fmt: skip
_CROSS_REFERENCES = ("REF", "PAGEREF", "NOTEREF")
_WORD = re.compile(r'"[^"]*"|\S+')
_WORD_S_OWN_BOOKMARK = re.compile(r"_(?:Ref|Toc)[0-9]+")
_ADDRESS = re.compile(r"(?:https?://(?:www\.)?|mailto:)(.+?)/?", re.IGNORECASE)
_MACRO_BUTTON = re.compile(r"\s*MACROBUTTON\s+\S+\s(.*)", re.IGNORECASE | re.DOTALL)
"""Shows the end of its own code. Precedents use it for a blank to click on."""
OMITTED_LINK = "the address behind a link whose text does not show it"


@dataclass
class _Field:
    characters: list[Element]
    codes: list[Element] = field(default_factory=list)
    result: list[Element] = field(default_factory=list)
    sound: bool = True
    """False if it lacks an end, or if its code has a field in it or is in another's."""


class ReferenceScrubber:
    """For one file, since a field in one part can name a bookmark in another."""

    def __init__(self, stories: list[Element], omitted: set[str], *, keep_links: bool) -> None:
        self._stories = stories
        self._keep_links = keep_links
        self.unseen_addresses: set[str] = set()
        """Of the links that stay, though their text does not show where they lead."""
        self._omitted = omitted
        # Word compares the names of bookmarks without regard to case.
        self._bookmarks = {
            start.get(W + "name", "").lower(): start
            for story in stories
            for start in story.iter(W + "bookmarkStart")
        }
        self._names: dict[Element, str] = {}
        self._fresh = (name for n in count(1) if (name := f"_Ref{n:09}").lower() not in self._bookmarks)

    def scrub_story(self, story: Element, addresses: Mapping[str, str], hidden: set[Element]) -> None:
        for each in list(_fields(story)):
            whole = each.sound and hidden.isdisjoint(
                part.getparent() for part in each.characters + each.codes
            )
            written = "".join(code.text or "" for code in each.codes)
            if whole and (code := self._code(written, _text(each.result, hidden))) and each.codes:
                _write(each.codes[0], code)
                going = each.codes[1:]
            else:
                if shown := _MACRO_BUTTON.fullmatch(written):
                    each.characters[0].addprevious(_write(new_element("t"), shown[1].strip()))
                going = each.characters + each.codes
            for element in going:
                remove(element)
        for simple in list(story.iter(W + "fldSimple")):
            if code := self._code(simple.get(W + "instr", ""), _text(list(simple.iter(W + "t")), hidden)):
                simple.set(W + "instr", code)
            else:
                unwrap(simple)
        for link in list(story.iter(W + "hyperlink")):
            self._scrub_link(link, addresses, hidden)

    def scrub_bookmarks(self) -> None:
        """Call this last: only those that something refers to stay."""
        ids = {start.get(W + "id") for start in self._names}
        for story in self._stories:
            for marker in list(story.iter(W + "bookmarkStart", W + "bookmarkEnd")):
                if marker in self._names:
                    marker.set(W + "name", self._names[marker])
                elif marker.tag == W + "bookmarkStart" or marker.get(W + "id") not in ids:
                    remove(marker)

    def _scrub_link(self, link: Element, addresses: Mapping[str, str], hidden: set[Element]) -> None:
        anchor = link.get(W + "anchor", "")
        if (rel_id := link.get(R + "id")) is not None:
            address = addresses.get(rel_id, "") + (f"#{anchor}" if anchor else "")
            if self._keeps(address, _text(list(link.iter(W + "t")), hidden)):
                return
        elif name := self._bookmark(anchor):
            link.set(W + "anchor", name)
            return
        unwrap(link)

    def _code(self, written: str, shown: str) -> str | None:
        """What the field's code becomes, or `None` if the field goes."""
        kind, *rest = _WORD.findall(written) or [""]
        kind, words = kind.upper(), [word.strip('"') for word in rest]
        if kind == "TOC" and "\\b" in words[:-1]:
            at = words.index("\\b") + 1
            name = self._bookmark(words[at])
            return name and f" TOC {' '.join([*rest[:at], name, *rest[at + 1 :]])} "
        if kind in _SELF_CONTAINED:
            return written
        if kind in _CROSS_REFERENCES and words and (name := self._bookmark(words[0])):
            return f" {' '.join([kind, name, *rest[1:]])} "
        if kind == "HYPERLINK" and len(words) > 1 and words[0] == "\\l":
            name = self._bookmark(words[1])
            return name and f' HYPERLINK \\l "{name}" '
        if kind == "HYPERLINK" and words and self._keeps(words[0], shown):
            return f' HYPERLINK "{words[0]}" '
        return None

    def _bookmark(self, name: str) -> str | None:
        """The name that it has in the copy."""
        if (start := self._bookmarks.get(name.lower())) is None:
            return None
        if start not in self._names:
            self._names[start] = name if _WORD_S_OWN_BOOKMARK.fullmatch(name) else next(self._fresh)
        return self._names[start]

    def _keeps(self, address: str, text: str) -> bool:
        found = _ADDRESS.fullmatch(address)
        if not (shows := found is not None and found[1].lower() in text.lower()):
            if found and self._keep_links:
                self.unseen_addresses.add(address)
                return True
            self._omitted.add(OMITTED_LINK)
        return shows


def flatten_dropdowns(story: Element) -> None:
    """A drop-down field shows one entry of a list, and has no text. That entry becomes its text."""
    for choices in list(story.iter(W + "ddList")):
        entries = [entry.get(W + "val", "") for entry in choices.iterchildren(W + "listEntry")]
        chosen = parse_int(child_value(choices, "result") or child_value(choices, "default")) or 0
        for character in choices.iterancestors(W + "fldChar") if 0 <= chosen < len(entries) else ():
            character.addprevious(_write(new_element("t"), entries[chosen]))


def _fields(story: Element) -> Iterator[_Field]:
    """Text inside a field's code does not show, so it counts as code."""
    opened: list[_Field] = []
    for element in story.iter(W + "fldChar", W + "instrText", W + "t"):
        coding = [each for each in opened if len(each.characters) == 1]
        role = element.get(W + "fldCharType")
        if role == "begin":
            for each in coding:
                each.sound = False
            opened.append(_Field([element], sound=not coding))
        elif element.tag == W + "t" and not coding:
            for each in opened:
                each.result.append(element)
        elif role and opened:
            opened[-1].characters.append(element)
            if role == "end":
                yield opened.pop()
        elif coding:
            coding[-1].codes.append(element)
        else:
            yield _Field([element], sound=False)
    for each in opened:
        # With no end to its code, what follows is the document's own text.
        yield _Field(each.characters, [code for code in each.codes if code.tag != W + "t"], sound=False)


def _text(texts: list[Element], hidden: set[Element]) -> str:
    return "".join(each.text or "" for each in texts if each.getparent() not in hidden)


def _write(element: Element, text: str) -> Element:
    element.text = text
    element.set(XML_SPACE, "preserve")
    return element
