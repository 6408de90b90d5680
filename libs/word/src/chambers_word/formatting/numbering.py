"""Numbered lists, and the labels that Word prints on their paragraphs (ECMA-376 Part 1, 17.9).

A paragraph refers to a `w:num`, which is a `w:abstractNum` with some levels overridden. The count belongs to
the abstract definition, so two nums that share one continue each other.
"""

import re
from collections import defaultdict
from typing import NamedTuple, Self

from chambers_word.formatting.number_formats import WORDED_FORMATS, bullet_to_unicode, number_format
from chambers_word.formatting.styles import Styles
from chambers_word.markup import wml
from chambers_word.markup.wml import Element, W
from chambers_word.opc.package import Package
from chambers_word.tree import Attrs

_PLACEHOLDER = re.compile(r"%([1-9])")
_STARTS_WITH_WORD = re.compile(r"[A-Za-z§]")

_LEVELS = range(9)


class LevelDefinition(NamedTuple):
    """A `w:lvl`, with the overrides of its `w:num` applied."""

    format: str
    text: str
    start: int
    has_start_override: bool
    restarted_above: int
    """The count restarts after a paragraph at any level lower than this number."""
    legal: bool
    hidden: bool
    style_id: str | None
    indent: float | None
    element: Element


class _Level(NamedTuple):
    """A level compiled for fast counting, because every paragraph is counted again after each change."""

    definition: LevelDefinition
    restarts: tuple[int, ...]
    """The deeper levels that restart after this one."""
    shown: tuple[tuple[int, str], ...]
    """The levels whose counts fill the templates `printed` and `cited`, each with its format."""
    printed: str
    cited: str
    """The template appended to the parent's citation. The parent is the level above the first one shown."""
    cited_alone: str
    """The template of the citation when there is no parent."""


def _read_level(lvl: Element, ilvl: int, start_override: int | None) -> LevelDefinition:
    # Word puts a custom format inside `mc:AlternateContent`, ahead of its fallback.
    num_fmt = next(lvl.iter(W + "numFmt"), None)
    name = "decimal" if num_fmt is None else num_fmt.get(W + "format") or num_fmt.get(W + "val", "decimal")
    text = wml.child_value(lvl, "lvlText") or ""
    if name == "bullet":
        fonts = wml.find_child(lvl, "rPr/rFonts")
        text = bullet_to_unicode(text, "" if fonts is None else fonts.get(W + "ascii", ""))
    restart = wml.child_int(lvl, "lvlRestart")
    return LevelDefinition(
        format=name,
        text=text,
        start=(wml.child_int(lvl, "start") or 0) if start_override is None else start_override,
        has_start_override=start_override is not None,
        restarted_above=ilvl if restart is None else restart,
        legal=wml.is_on(wml.find_child(lvl, "isLgl")),
        hidden=wml.is_on(wml.find_child(lvl, "rPr/vanish")),
        style_id=wml.child_value(lvl, "pStyle"),
        indent=wml.left_indent(wml.find_child(lvl, "pPr")),
        element=lvl,
    )


def _compile_level(ilvl: int, definitions: dict[int, LevelDefinition]) -> _Level:
    definition = definitions[ilvl]
    shown: list[tuple[int, str]] = []

    def to_field(placeholder: re.Match[str]) -> str:
        source = int(placeholder[1]) - 1
        if source > ilvl or source not in definitions or definitions[source].format in ("none", "bullet"):
            return ""
        name = definitions[source].format
        # Legal style turns Article IV's sections into 4.1, but leaves the zero in 4.01.
        if definition.legal and name != "decimalZero":
            name = "decimal"
        shown.append((source, name))
        return "{}"

    printed = _PLACEHOLDER.sub(to_field, definition.text.strip().replace("{", "{{").replace("}", "}}"))
    restarts = tuple(other for other, each in definitions.items() if ilvl < min(other, each.restarted_above))
    cited_alone = printed.rstrip(" \u00a0.:-–—、．")
    parent = definitions.get(shown[0][0] - 1) if shown else None
    cited = _citation_suffix(cited_alone, definition.format, parent.text if parent else "")
    return _Level(definition, restarts, tuple(shown), printed, cited, cited_alone)


def _citation_suffix(label: str, format_name: str, parent_text: str) -> str:
    """Under clause 8, `(a)`, `a)` and `a.` are cited as 8(a), and `1.` as 8.1. A word follows a comma."""
    if label == "{})" or (label == "{}" and not format_name.startswith("decimal")):
        return "({})"
    if label.startswith("{}"):
        return (", " if _STARTS_WITH_WORD.match(parent_text) else ".") + label
    return ", " + label if _STARTS_WITH_WORD.match(label) else label


class Label(NamedTuple):
    text: str
    """As Word prints it: `4.2`, `(b)`, `1.`."""
    full: str
    """As a lawyer cites it: `8.1(a)`, `8`, `Article IV`. A bullet cannot be cited, so it has none."""
    bullet: bool


class _List(NamedTuple):
    abstract_id: int
    starts: tuple[int, ...]
    levels: dict[int, _Level]


class Numbering:
    def __init__(self, root: Element, styles: Styles) -> None:
        self._styles = styles
        self._abstracts = _by_number(root, "abstractNum", "abstractNumId")
        self._nums = _by_number(root, "num", "numId")
        # Templates contain hundreds of unused lists, so each list is read on first use.
        self._lists: dict[int, _List] = {}

    @classmethod
    def of(cls, package: Package, styles: Styles) -> Self:
        parts = package.related(package.main, "numbering")
        return cls(package.shared_xml(parts[0]) if parts else wml.new_element("numbering"), styles)

    def list_position(
        self, style_id: str | None, num_id: int | None, ilvl: int | None
    ) -> tuple[int, int] | None:
        """Returns a paragraph's list and level, from its style and its own `w:numPr`, or `None`."""
        if num_id is None:
            num_id = self._styles.num_id(style_id)
        if not num_id:
            return None
        levels = self._list(num_id).levels
        if ilvl is None:
            ilvl = self._level_of_style(style_id, levels)
        return (num_id, ilvl) if ilvl in levels else None

    def definition(self, num_id: int, level: int) -> LevelDefinition:
        return self._list(num_id).levels[level].definition

    def family(self, num_id: int) -> int:
        """Returns the id of the abstract definition. Lists with the same one share their count."""
        return self._list(num_id).abstract_id

    def has_start_override(self, num_id: int, level: int) -> bool:
        """Whether the first paragraph with this list and level restarts the family's count."""
        return self.definition(num_id, level).has_start_override

    def style_at(self, num_id: int, level: int) -> str | None:
        """Returns the paragraph style that is linked to a level."""
        found = self._list(num_id).levels.get(level)
        return found and found.definition.style_id

    def define(self, abstract: Element) -> tuple[int, Element]:
        """Registers a new `w:abstractNum`, and returns the id and the `w:num` of a list that uses it."""
        abstract_id, num_id = max(self._abstracts, default=0) + 1, max(self._nums, default=0) + 1
        abstract.set(W + "abstractNumId", str(abstract_id))
        num = wml.new_element("num", numId=str(num_id))
        num.append(wml.new_element("abstractNumId", val=str(abstract_id)))
        self._abstracts[abstract_id], self._nums[num_id] = abstract, num
        self._lists.clear()
        return num_id, num

    def named(self, name: str) -> int | None:
        """Returns a list whose definition has this name, as a LISTNUM field refers to it."""
        ids = {key for key, each in self._abstracts.items() if wml.child_value(each, "name") == name}
        return next((num_id for num_id in self._nums if self._referenced_abstract(num_id) in ids), None)

    def language(self, level: LevelDefinition, attrs: Attrs) -> str:
        """The language of a paragraph's label, such as `ru`."""
        mark = wml.parse_element(attrs.get("wordMark", ""), "rPr")
        own = wml.child_value(level.element, "rPr/lang") or wml.child_value(mark, "lang")
        tag = own or self._styles.run_property("lang", attrs.get("styleId")) or "en"
        return str(tag).partition("-")[0].lower()

    def counter(self) -> "LabelCounter":
        return LabelCounter(self)

    def _list(self, num_id: int) -> _List:
        if num_id not in self._lists:
            self._lists[num_id] = self._read_list(num_id)
        return self._lists[num_id]

    def _level_of_style(self, style_id: str | None, levels: dict[int, _Level]) -> int:
        for style in self._styles.chain(style_id):
            for ilvl, level in levels.items():
                if level.definition.style_id == style.id:
                    return ilvl
            if style.ilvl is not None:
                return style.ilvl
        return 0

    def _read_list(self, num_id: int) -> _List:
        abstract_id = self._abstract_id(num_id)
        if abstract_id is None:
            return _List(-1, (), {})
        inherited = _by_number(self._abstracts[abstract_id], "lvl", "ilvl")
        overrides = _by_number(self._nums[num_id], "lvlOverride", "ilvl")
        definitions = {}
        for ilvl in _LEVELS:
            own = wml.find_child(overrides.get(ilvl), "lvl")
            lvl = inherited.get(ilvl) if own is None else own
            if lvl is not None:
                start = wml.child_int(overrides.get(ilvl), "startOverride")
                definitions[ilvl] = _read_level(lvl, ilvl, start)
        starts = tuple(definitions[ilvl].start if ilvl in definitions else 1 for ilvl in _LEVELS)
        return _List(abstract_id, starts, {ilvl: _compile_level(ilvl, definitions) for ilvl in definitions})

    def _abstract_id(self, num_id: int) -> int | None:
        """If the definition only links to a list style, returns the one that has the style's levels."""
        abstract_id = self._referenced_abstract(num_id)
        link = None if abstract_id is None else wml.child_value(self._abstracts[abstract_id], "numStyleLink")
        if link is None:
            return abstract_id
        linked = [self._referenced_abstract(style.num_id) for style in self._styles.chain(link, "numbering")]
        linked += [key for key, each in self._abstracts.items() if wml.child_value(each, "styleLink") == link]
        return next((key for key in linked if key not in (None, abstract_id)), abstract_id)

    def _referenced_abstract(self, num_id: int | None) -> int | None:
        abstract_id = wml.child_int(self._nums.get(num_id), "abstractNumId") if num_id else None
        return abstract_id if abstract_id in self._abstracts else None


class LabelCounter:
    """Counts through one story. Call `next` with the list position of each numbered paragraph, in order."""

    def __init__(self, numbering: Numbering) -> None:
        self._list, self._language = numbering._list, numbering.language
        self._counts: dict[int, dict[int, int]] = defaultdict(dict)
        self._citations: dict[int, list[str]] = defaultdict(list)
        self._started: set[tuple[int, int]] = set()

    def next(self, num_id: int, level: int, attrs: Attrs | None = None, start: int | None = None) -> Label:
        """`attrs` are the paragraph's, and `start` restarts the count at that number."""
        abstract_id, starts, levels = self._list(num_id)
        definition, restarts, shown, printed, cited, cited_alone = levels[level]
        counts = self._counts[abstract_id]

        if definition.has_start_override and (num_id, level) not in self._started:
            self._started.add((num_id, level))
            counts.pop(level, None)
        counts[level] = counts[level] + 1 if level in counts else starts[level]
        if start is not None:
            counts[level] = start
        for deeper in restarts:
            counts.pop(deeper, None)
        # A skipped level counts as used: after 1 and 1.1.1 comes 1.2.
        for above in range(level):
            counts.setdefault(above, starts[above])

        numbers = [
            number_format(name, self._language(definition, attrs or {}) if name in WORDED_FORMATS else "en")(
                counts[ilvl]
            )
            for ilvl, name in shown
        ]
        citations = self._citations[abstract_id]
        del citations[level:]
        while len(citations) < level:
            citations.append(citations[-1] if citations else "")
        if not shown:
            return Label(printed.format(), "", definition.format == "bullet")
        first_shown = shown[0][0]
        parent = citations[first_shown - 1] if first_shown else ""
        full = parent + cited.format(*numbers) if parent else cited_alone.format(*numbers)
        citations.append(full)
        return Label(printed.format(*numbers), full, False)


def _by_number(parent: Element, tag: str, attribute: str) -> dict[int, Element]:
    numbered = ((wml.parse_int(each.get(W + attribute)), each) for each in parent.iterchildren(W + tag))
    return {number: element for number, element in numbered if number is not None}
