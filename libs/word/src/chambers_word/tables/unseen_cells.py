"""The rows and cells whose text Word does not show, though the text itself is not marked hidden."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TypeVar

from chambers_word.formats.styles import Styles
from chambers_word.markup.fragments import Element, parsed
from chambers_word.markup.names import W
from chambers_word.markup.values import child, integer, is_on, value
from chambers_word.tables.merges import continues

_SWITCHES = {
    "firstRow": 0x20, "lastRow": 0x40, "firstColumn": 0x80, "lastColumn": 0x100, "noHBand": 0x200,
    "noVBand": 0x400,
}  # fmt: skip
_WORD_DEFAULT = "04A0"
_Cell = TypeVar("_Cell")
_Place = tuple[int, bool, bool]
"""A turn among the banded rows or cells, and whether it is set apart as the first or the last."""


@lru_cache(maxsize=1024)
def is_unseen(xml: str) -> bool:
    """Whether this is a hidden row, or a cell that is merged into another."""
    if "hidden" not in xml and "Merge" not in xml:
        return False
    element = parsed(xml, "tc")
    return is_hidden_row(element) or is_merged_away(element)


def is_hidden_row(row: Element) -> bool:
    return is_on(child(row, "trPr/hidden"))


def is_merged_away(cell: Element) -> bool:
    return any(continues(child(cell, f"tcPr/{name}")) for name in ("vMerge", "hMerge"))


def hidden_by_style(table: Element, rows: Iterable[Iterable[_Cell]], styles: Styles) -> Iterator[_Cell]:
    """The cells whose text the table's style hides (ECMA-376 Part 1, 17.7.6). `table` may be a shell."""
    chain = styles.chain(value(table, "tblPr/tblStyle"), "table")[::-1]
    hidden = any(is_on(child(style.run, "vanish")) for style in chain)
    stated = {
        region.get(W + "type"): is_on(vanish)
        for style in chain
        for region in style.regions
        if (vanish := child(region, "rPr/vanish")) is not None
    }
    if not (hidden or stated):
        return
    on = _switched_on(child(table, "tblPr/tblLook"))
    for row, down in _placed(list(rows), first="firstRow" in on, last="lastRow" in on):
        for cell, across in _placed(list(row), first="firstColumn" in on, last="lastColumn" in on):
            said = [stated[region] for region in _regions(table, on, down, across) if region in stated]
            if said[-1] if said else hidden:
                yield cell


def _regions(table: Element, on: set[str], down: _Place, across: _Place) -> Iterator[str]:
    """Those that a cell lies in, each overriding the ones before it."""
    (y, top, bottom), (x, left, right) = down, across
    yield "wholeTable"
    if "noVBand" not in on and not (left or right):
        yield f"band{x // (integer(value(table, 'tblPr/tblStyleColBandSize')) or 1) % 2 + 1}Vert"
    if "noHBand" not in on and not (top or bottom):
        yield f"band{y // (integer(value(table, 'tblPr/tblStyleRowBandSize')) or 1) % 2 + 1}Horz"
    edges = {
        "firstCol": left, "lastCol": right, "firstRow": top, "lastRow": bottom, "nwCell": top and left,
        "neCell": top and right, "swCell": bottom and left, "seCell": bottom and right,
    }  # fmt: skip
    yield from (name for name, applies in edges.items() if applies)


def _placed(items: list[_Cell], *, first: bool, last: bool) -> list[tuple[_Cell, _Place]]:
    return [
        (item, (at - first, first and at == 0, last and at == len(items) - 1))
        for at, item in enumerate(items)
    ]


def _switched_on(look: Element | None) -> set[str]:
    given = {} if look is None else dict(look.items())
    digits = given.get(W + "val", _WORD_DEFAULT if look is None else "")
    bits = int(digits, 16) if re.fullmatch("[0-9A-Fa-f]{1,4}", digits) else 0
    return {
        name
        for name, bit in _SWITCHES.items()
        if (given[W + name] in ("1", "true", "on") if W + name in given else bits & bit)
    }
