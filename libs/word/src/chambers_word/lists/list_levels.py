"""One level of a list: what its `w:lvl` says, and how its label is printed and cited."""

import re
from typing import NamedTuple

from lxml import etree

from chambers_word.lists.number_formats import Format, bullet, number_format
from chambers_word.markup.names import W
from chambers_word.markup.values import child, integer, is_on, left_indent, value

_PLACEHOLDER = re.compile(r"%([1-9])")
_WORDED = re.compile(r"[A-Za-z§]")


class LevelDefinition(NamedTuple):
    """A `w:lvl`, with its num's overrides."""

    format: str
    text: str
    start: int
    starts_afresh: bool
    restarted_above: int
    """Any level above this one makes it start again."""
    legal: bool
    style_id: str | None
    indent: float | None
    element: etree._Element


class Level(NamedTuple):
    """A definition made ready for counting, which happens for every paragraph after every change."""

    definition: LevelDefinition
    restarts: tuple[int, ...]
    """The deeper levels that start again after this one."""
    shown: tuple[tuple[int, Format], ...]
    """The levels whose counts fill `printed` and `cited`."""
    printed: str
    cited: str
    """What follows the citation of the level above the first one shown."""
    alone: str
    """The citation when no such level is there."""


def read_level(lvl: etree._Element, ilvl: int, start_override: int | None) -> LevelDefinition:
    # Word puts a custom format inside `mc:AlternateContent`, ahead of its fallback.
    num_fmt = next(lvl.iter(W + "numFmt"), None)
    name = "decimal" if num_fmt is None else num_fmt.get(W + "format") or num_fmt.get(W + "val", "decimal")
    text = value(lvl, "lvlText") or ""
    if name == "bullet":
        fonts = child(lvl, "rPr/rFonts")
        text = bullet(text, "" if fonts is None else fonts.get(W + "ascii", ""))
    restart = integer(value(lvl, "lvlRestart"))
    return LevelDefinition(
        format=name,
        text=text,
        start=(integer(value(lvl, "start")) or 0) if start_override is None else start_override,
        starts_afresh=start_override is not None,
        restarted_above=ilvl if restart is None else restart,
        legal=is_on(child(lvl, "isLgl")),
        style_id=value(lvl, "pStyle"),
        indent=left_indent(child(lvl, "pPr")),
        element=lvl,
    )


def prepare_level(ilvl: int, definitions: dict[int, LevelDefinition]) -> Level:
    definition = definitions[ilvl]
    shown: list[tuple[int, Format]] = []

    def slot(placeholder: re.Match[str]) -> str:
        source = int(placeholder[1]) - 1
        if source > ilvl or source not in definitions or definitions[source].format in ("none", "bullet"):
            return ""
        name = definitions[source].format
        # Legal style turns Article IV's sections into 4.1, but leaves the zero in 4.01.
        shown.append(
            (source, number_format("decimal" if definition.legal and name != "decimalZero" else name))
        )
        return "{}"

    printed = _PLACEHOLDER.sub(slot, definition.text.strip().replace("{", "{{").replace("}", "}}"))
    restarts = tuple(
        deeper for deeper, other in definitions.items() if ilvl < min(deeper, other.restarted_above)
    )
    alone = printed.rstrip(" \u00a0.:-–—、．")
    parent = definitions.get(shown[0][0] - 1) if shown else None
    cited = _after_parent(alone, definition.format, parent.text if parent else "")
    return Level(definition, restarts, tuple(shown), printed, cited, alone)


def _after_parent(label: str, format_name: str, parent_text: str) -> str:
    """Under 8, a lawyer cites `(a)`, `a)` and `a.` as 8(a), and `1.` as 8.1. Words take a comma."""
    if label == "{})" or (label == "{}" and not format_name.startswith("decimal")):
        return "({})"
    if label.startswith("{}"):
        return (", " if _WORDED.match(parent_text) else ".") + label
    return ", " + label if _WORDED.match(label) else label
