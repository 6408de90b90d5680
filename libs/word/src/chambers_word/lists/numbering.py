"""Lists, and the labels that Word prints on their paragraphs (ECMA-376 Part 1, 17.9).

A paragraph names a `w:num`, which is a view of a `w:abstractNum` with some levels overridden. The count
belongs to the abstract definition, so two nums that share one continue each other.
"""

from collections import defaultdict
from typing import NamedTuple, Self

from lxml import etree

from chambers_word.files.package import Package
from chambers_word.formats.styles import Styles
from chambers_word.lists.list_levels import Level, prepare_level, read_level
from chambers_word.markup.names import W
from chambers_word.markup.values import child, integer, value

_LEVELS = range(9)


class Label(NamedTuple):
    text: str
    """As Word prints it: `4.2`, `(b)`, `1.`."""
    full: str
    """As a lawyer cites it: `8.1(a)`, `8`, `Article IV`. A bullet cannot be cited, so it has none."""
    bullet: bool


class _List(NamedTuple):
    abstract_id: int
    starts: tuple[int, ...]
    levels: dict[int, Level]


class Numbering:
    def __init__(self, root: etree._Element, styles: Styles) -> None:
        self._styles = styles
        self._abstracts = _by_number(root, "abstractNum", "abstractNumId")
        self._nums = _by_number(root, "num", "numId")
        # Templates carry hundreds of lists that nothing uses, so each is read when first asked for.
        self._lists: dict[int, _List] = {}

    @classmethod
    def of(cls, package: Package, styles: Styles) -> Self:
        parts = package.related(package.main, "numbering")
        return cls(package.shared_xml(parts[0]) if parts else etree.Element(W + "numbering"), styles)

    def place(self, style_id: str | None, num_id: int | None, ilvl: int | None) -> tuple[int, int] | None:
        """The list and level of a paragraph, given its style and its own `w:numPr`; `None` if it has none."""
        if num_id is None:
            num_id, _ = self._styles.numbering(style_id)
        if not num_id:
            return None
        levels = self._list(num_id).levels
        if ilvl is None:
            ilvl = self._level_of_style(style_id, levels)
        return (num_id, ilvl) if ilvl in levels else None

    def is_bullet(self, num_id: int, level: int) -> bool:
        found = self._list(num_id).levels.get(level)
        return found is not None and found.definition.format == "bullet"

    def family(self, num_id: int) -> int:
        """Lists of one family share their count."""
        return self._list(num_id).abstract_id

    def indent(self, num_id: int, level: int) -> float | None:
        return self._list(num_id).levels[level].definition.indent

    def starts_afresh(self, num_id: int, level: int) -> bool:
        """Whether the first paragraph to name this list and level restarts its family's count."""
        return self._list(num_id).levels[level].definition.starts_afresh

    def element(self, num_id: int, level: int) -> etree._Element:
        """The `w:lvl` that is in force."""
        return self._list(num_id).levels[level].definition.element

    def style_at(self, num_id: int, level: int) -> str | None:
        """The paragraph style that is tied to a level."""
        found = self._list(num_id).levels.get(level)
        return found and found.definition.style_id

    def define(self, abstract: etree._Element) -> tuple[int, etree._Element]:
        """Number a new `w:abstractNum`, and return the id and the `w:num` of a list that uses it."""
        abstract_id, num_id = max(self._abstracts, default=0) + 1, max(self._nums, default=0) + 1
        abstract.set(W + "abstractNumId", str(abstract_id))
        num = etree.Element(W + "num", {W + "numId": str(num_id)})
        etree.SubElement(num, W + "abstractNumId", {W + "val": str(abstract_id)})
        self._abstracts[abstract_id], self._nums[num_id] = abstract, num
        self._lists.clear()
        return num_id, num

    def counter(self) -> "LabelCounter":
        return LabelCounter(self)

    def _list(self, num_id: int) -> _List:
        if num_id not in self._lists:
            self._lists[num_id] = self._read_list(num_id)
        return self._lists[num_id]

    def _level_of_style(self, style_id: str | None, levels: dict[int, Level]) -> int:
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
            own = child(overrides.get(ilvl), "lvl")
            lvl = inherited.get(ilvl) if own is None else own
            if lvl is not None:
                definitions[ilvl] = read_level(
                    lvl, ilvl, integer(value(overrides.get(ilvl), "startOverride"))
                )
        starts = tuple(definitions[ilvl].start if ilvl in definitions else 1 for ilvl in _LEVELS)
        return _List(abstract_id, starts, {ilvl: prepare_level(ilvl, definitions) for ilvl in definitions})

    def _abstract_id(self, num_id: int) -> int | None:
        """Follows a definition that only names a list style to the one that holds the style's levels."""
        abstract_id = self._named_abstract(num_id)
        link = None if abstract_id is None else value(self._abstracts[abstract_id], "numStyleLink")
        if link is None:
            return abstract_id
        linked = [self._named_abstract(style.num_id) for style in self._styles.chain(link, "numbering")]
        linked += [key for key, abstract in self._abstracts.items() if value(abstract, "styleLink") == link]
        return next((key for key in linked if key not in (None, abstract_id)), abstract_id)

    def _named_abstract(self, num_id: int | None) -> int | None:
        abstract_id = integer(value(self._nums.get(num_id), "abstractNumId")) if num_id else None
        return abstract_id if abstract_id in self._abstracts else None


class LabelCounter:
    """One pass over a story. Call `next` for each numbered paragraph in order, with what `place` gave."""

    def __init__(self, numbering: Numbering) -> None:
        self._list = numbering._list
        self._counts: dict[int, dict[int, int]] = defaultdict(dict)
        self._citations: dict[int, list[str]] = defaultdict(list)
        self._started: set[tuple[int, int]] = set()

    def next(self, num_id: int, level: int) -> Label:
        abstract_id, starts, levels = self._list(num_id)
        definition, restarts, shown, printed, cited, alone = levels[level]
        counts = self._counts[abstract_id]

        if definition.starts_afresh and (num_id, level) not in self._started:
            self._started.add((num_id, level))
            counts.pop(level, None)
        counts[level] = counts[level] + 1 if level in counts else starts[level]
        for deeper in restarts:
            if deeper in counts:
                del counts[deeper]
        # A skipped level counts as used: after 1 and 1.1.1 comes 1.2.
        for above in range(level):
            if above not in counts:
                counts[above] = starts[above]

        numbers = [spell(counts[ilvl]) for ilvl, spell in shown]
        citations = self._citations[abstract_id]
        del citations[level:]
        while len(citations) < level:
            citations.append(citations[-1] if citations else "")
        if not shown:
            return Label(printed.format(), "", definition.format == "bullet")
        first_shown = shown[0][0]
        parent = citations[first_shown - 1] if first_shown else ""
        full = parent + cited.format(*numbers) if parent else alone.format(*numbers)
        citations.append(full)
        return Label(printed.format(*numbers), full, False)


def _by_number(parent: etree._Element, tag: str, attribute: str) -> dict[int, etree._Element]:
    numbered = ((integer(element.get(W + attribute)), element) for element in parent.iterchildren(W + tag))
    return {number: element for number, element in numbered if number is not None}
