"""Decides which cells of an .xlsx sheet a conditional format strikes through."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from chambers_readers.sheets.number_formats import COMPARISONS
from chambers_readers.sheets.parts import XmlElement, is_on
from chambers_readers.sheets.rows import CellRange, column_number

CellValue = str | float | bool

_COMPARISON = re.compile(
    r'(?i)(\$?)([A-Z]{1,3})(\d+)\s*(<=|>=|<>|<|>|=)\s*(?:"([^"]*)"|(TRUE|FALSE)|(-?\d+\.?\d*))'
)
_OPERATORS = {
    "equal": "=", "notEqual": "<>", "lessThan": "<", "lessThanOrEqual": "<=", "greaterThan": ">",
    "greaterThanOrEqual": ">=",
}  # fmt: skip


class StrikeRule(NamedTuple):
    cells: list[CellRange]
    comparison: re.Match[str] | None

    def applies(self, column: int, row: Mapping[int, CellValue | None]) -> bool | None:
        """None unless the rule compares a stored value in the same row with a constant of its type."""
        if not self.comparison or int(self.comparison[3]) != self.cells[0].top:
            return None
        is_fixed, letters, _, sign, text, truth, number = self.comparison.groups()
        constant = float(number) if number else truth.upper() == "TRUE" if truth else text.lower()
        source = column_number(letters) + (0 if is_fixed else column - self.cells[0].left)
        value = row.get(source, type(constant)())
        if value is None or (type(value) is not type(constant) and sign not in ("=", "<>")):
            return None
        if type(value) is not type(constant):
            return sign == "<>"
        return bool(COMPARISONS[sign](value.lower() if isinstance(value, str) else value, constant))


def conditional_rules(
    sheet: XmlElement, formats: Sequence[XmlElement], *effects: str
) -> Iterator[tuple[str, XmlElement]]:
    """The cells and the element of each rule that has one of these effects."""
    for group in sheet.iter("{*}conditionalFormatting"):
        for rule in group.iterfind("{*}cfRule"):
            index, paths = int(rule.get("dxfId", len(formats))), [f".//{{*}}{each}" for each in effects]
            found = (
                each
                for root in (*formats[index : index + 1], rule)
                for path in paths
                for each in root.iterfind(path)
            )
            if any(is_on(each.get("val", "1")) for each in found):
                yield group.get("sqref") or group.findtext("{*}sqref", ""), rule


def strike_rules(sheet: XmlElement, formats: Sequence[XmlElement]) -> Iterator[StrikeRule]:
    for references, rule in conditional_rules(sheet, formats, "strike"):
        if cells := list(map(CellRange.parse, references.split())):
            formula = rule.findtext("{*}formula", "")
            if rule.get("type") == "cellIs":
                formula = (
                    references.split()[0].partition(":")[0]
                    + _OPERATORS.get(rule.get("operator", ""), "?")
                    + formula
                )
            # A formula is relative to the top left of all the ranges.
            is_anchored = all(each.top >= cells[0].top and each.left >= cells[0].left for each in cells)
            is_known = is_anchored and rule.get("type") in ("cellIs", "expression")
            yield StrikeRule(cells, _COMPARISON.fullmatch(formula) if is_known else None)
