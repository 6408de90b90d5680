"""Reads an .xlsx file as Excel shows it, one row at a time.

calamine gives no styles. openpyxl gives hidden rows and comments only by loading every cell, and never gives
a formula together with its value.
"""

import re
import zipfile
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from chambers_core.passages import Passage, PassageSpan, SpanState, marker
from chambers_readers.sheets.cell_text import clean_text, font_state, rich_text
from chambers_readers.sheets.number_formats import BUILT_IN_FORMATS, CellFormat, general
from chambers_readers.sheets.objects import sheet_objects
from chambers_readers.sheets.parts import WorkbookParts, XmlElement, is_on, local_name
from chambers_readers.sheets.rows import SheetRow, row_passages, sheet_heading
from chambers_word.notation import with_notation

_Runs = tuple[tuple[str, SpanState | None], ...]

_MAX_COLUMNS = 16_384
_MERGED = re.compile(rb"""mergeCell ref=["']([A-Z]+)(\d+):([A-Z]+)(\d+)""")
_HEADER_CODE = re.compile(r'&(?:"[^"]*"|K\w{2}[\w+-]\w{3}|\d+|[^&])')
_COLOURS = {
    **dict.fromkeys(("theme 0", "indexed 1", "indexed 9"), "rgb FFFFFF"),
    **dict.fromkeys(("theme 1", "indexed 0", "indexed 8", ""), "rgb 000000"),
}


class _CellStyle(NamedTuple):
    format: CellFormat
    state: SpanState = SpanState.LIVE
    is_faint: bool = False
    """Its font has the colour of its background."""
    is_filled: bool = False


_PLAIN = _CellStyle(CellFormat(""))


class XlsxWorkbook:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._parts = parts = WorkbookParts(archive)
        self._name = dict(parts.related("").values()).get("officeDocument", "xl/workbook.xml")
        self.is_xml = self._name.endswith(".xml") and self._name in parts
        self._strings: list[str | _Runs] = []
        self._styles: dict[str | None, _CellStyle] = {}
        self._conditional_formats: list[XmlElement] = []

    def passages(self) -> Iterator[Passage]:
        parts = self._parts
        root, related = parts.parse(self._name), parts.related(self._name)
        by_kind = dict(related.values())
        is_from_1904 = any(is_on(each.get("date1904")) for each in root.iter("{*}workbookPr"))
        self._read_styles(parts.parse(by_kind.get("styles", "xl/styles.xml")), is_from_1904)
        if (strings := by_kind.get("sharedStrings", "xl/sharedStrings.xml")) in parts:
            self._strings = [_string(each) for each in parts.stream(strings, "si")]
        people = {
            each.get("id", ""): each.get("displayName", "") for each in parts.parse(by_kind.get("person", ""))
        }
        for sheet in root.iterfind("{*}sheets/{*}sheet"):
            is_hidden = sheet.get("state", "visible") != "visible"
            yield sheet_heading(sheet.get("name", ""), is_hidden)
            part = related.get(next((value for key, value in sheet.items() if key.endswith("}id")), ""))
            if not part or part.name not in parts:
                yield Passage((marker("[This sheet is missing from the file.]\n"),))
                continue
            objects, notes = parts.related(part.name).values(), list[list[PassageSpan]]()
            yield from row_passages(self._rows(part.name, is_hidden, "table" in dict(objects), notes))
            for spans in (*notes, *sheet_objects(parts, objects, people)):
                yield Passage(
                    tuple(with_notation([*(_hide(spans) if is_hidden else spans), PassageSpan("\n")]))
                )

    def _read_styles(self, root: XmlElement, is_from_1904: bool) -> None:
        codes = {str(number): code for number, code in BUILT_IN_FORMATS.items()}
        codes |= {
            each.get("numFmtId", ""): each.get("formatCode", "") for each in root.iterfind("{*}numFmts/*")
        }
        fonts, fills = (
            {str(index): each for index, each in enumerate(root.iterfind(path))}
            for path in ("{*}fonts/{*}font", "{*}fills/{*}fill")
        )
        for index, each in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
            style = _CellStyle(CellFormat(codes.get(each.get("numFmtId", ""), ""), is_from_1904))
            if (font := fonts.get(each.get("fontId", "0"))) is not None:
                fill = fills.get(each.get("fillId", "0"), root.makeelement("fill"))
                is_filled = any(pattern.get("patternType", "none") != "none" for pattern in fill) or (
                    fill.find("{*}gradientFill") is not None
                )
                solid = fill.find("{*}patternFill[@patternType='solid']/{*}fgColor")
                background = _colour(solid) if solid is not None else None if is_filled else "rgb FFFFFF"
                is_faint = _colour(font.find("{*}color")) == background
                style = _CellStyle(style.format, font_state(font), is_faint, is_filled)
            self._styles[str(index)] = style
        self._styles[None] = self._styles.get("0", _PLAIN)
        self._conditional_formats = root.findall("{*}dxfs/{*}dxf")

    def _rows(
        self, name: str, is_hidden: bool, has_table: bool, notes: list[list[PassageSpan]]
    ) -> Iterator[SheetRow]:
        """What else the sheet's own part shows is added to `notes`."""
        hidden_columns: set[int] = set()
        formulas: dict[str | None, str] = {}
        upcoming = sorted(map(_merged_range, self._parts.search(name, _MERGED)), reverse=True)
        merged: list[tuple[int, int, int, int]] = []
        number = 0
        for element in self._parts.stream(name, "row", "col", "headerFooter", "conditionalFormatting"):
            is_folded = is_on(element.get("hidden")) or float(element.get("ht", element.get("width", 1))) == 0
            if (kind := local_name(element)) == "col" and is_folded:
                last = min(int(element.get("max", 0)), _MAX_COLUMNS)
                hidden_columns.update(range(max(int(element.get("min", 1)), 1), last + 1))
            elif kind != "row":
                notes += self._notes(element)
            # The position of a control is also given by an element named `row`.
            elif len(element):
                number, column, cells = int(element.get("r", number + 1)), 0, []
                while upcoming and upcoming[-1][0] <= number:
                    merged.append(upcoming.pop())
                merged = [each for each in merged if each[1] >= number]
                for cell in element.iterchildren("{*}c"):
                    column = _column(at.rstrip("0123456789")) if (at := cell.get("r")) else column + 1
                    if not len(cell):
                        continue
                    style = self._styles.get(cell.get("s"), _PLAIN)
                    spans = self._cell(cell, style, formulas)
                    # A merged range shows only its first cell.
                    is_covered = merged and any(
                        left <= column <= right and (number, column) != (top, left)
                        for top, _, left, right in merged
                    )
                    # A table's style can fill a cell that has no fill of its own.
                    is_faint = style.is_faint and (style.is_filled or not has_table)
                    is_unseen = is_hidden or is_folded or is_covered or is_faint or column in hidden_columns
                    cells.append((column, _hide(spans) if is_unseen else spans))
                yield number, cells

    def _cell(
        self, cell: XmlElement, style: _CellStyle, formulas: dict[str | None, str]
    ) -> list[PassageSpan]:
        kind, formula = cell.get("t", "n"), None
        value: str | _Runs = ""
        for child in cell:
            if (name := str(child.tag)).endswith("}v"):
                value = child.text or ""
            elif name.endswith("}is"):
                value = _string(child)
            elif name.endswith("}f"):
                formula = f"={child.text}" if child.text else formulas.get(child.get("si"), "")
                if child.text and child.get("si"):
                    formulas[child.get("si")] = f"{formula} as copied from {cell.get('r')}"
        if kind == "e" and cell.get("vm"):
            return [marker("[picture or linked data]")]
        if not value:
            # A formula whose result is empty text has the type `str`, and an empty value.
            is_calculated = formula is None or (kind == "str" and cell.find("{*}v") is not None)
            return [] if is_calculated else [marker(f"[formula with no stored value: {formula}]")]
        value = self._strings[int(value)] if kind == "s" and isinstance(value, str) else value
        if not isinstance(value, str):
            return [PassageSpan(text, state or style.state) for text, state in value]
        if kind == "n":
            shown = style.format.number(float(value))
        elif kind == "b":
            shown = "TRUE" if is_on(value) else "FALSE"
        else:
            shown = style.format.text(clean_text(value) if kind == "str" else value)
        if shown := shown.strip():
            return [PassageSpan(shown, style.state)]
        return [PassageSpan(general(float(value)) if kind == "n" else value.strip(), SpanState.HIDDEN)]

    def _notes(self, element: XmlElement) -> Iterator[list[PassageSpan]]:
        for child in element.iterchildren("{*}*"):
            if (name := local_name(child)).endswith(("Header", "Footer")):
                if words := " ".join(_HEADER_CODE.sub(" ", child.text or "").replace("&&", "&").split()):
                    yield [marker(f"[Printed {name[-6:].lower()}] "), PassageSpan(words)]
            elif name == "cfRule":
                index = int(child.get("dxfId", len(self._conditional_formats)))
                formats = [*self._conditional_formats[index : index + 1], child]
                found = (
                    each for root in formats for each in root.iter("{*}strike", "{*}numFmt", "{*}iconSet")
                )
                if any(is_on(each.get("val", "1")) for each in found):
                    cells = element.get("sqref") or element.findtext("{*}sqref")
                    yield [marker(f"[A rule that is not applied here may strike or reformat {cells}.]")]


def _string(element: XmlElement) -> str | _Runs:
    runs = tuple(rich_text(element))
    return runs if any(state for _, state in runs) else "".join([text for text, _ in runs])


def _hide(spans: list[PassageSpan]) -> list[PassageSpan]:
    return [
        each if each.state is SpanState.MARKER else each._replace(state=SpanState.HIDDEN) for each in spans
    ]


def _colour(element: XmlElement | None) -> str:
    attributes = sorted(() if element is None else element.items())
    name = " ".join(
        f"{key} {value[-6:].upper()}" for key, value in attributes if (key, value) != ("tint", "0")
    )
    return _COLOURS.get(name, name)


@cache
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters[:3].upper())))


def _merged_range(found: re.Match[bytes]) -> tuple[int, int, int, int]:
    """Its top and bottom rows, then its left and right columns."""
    return int(found[2]), int(found[4]), _column(found[1].decode()), _column(found[3].decode())
