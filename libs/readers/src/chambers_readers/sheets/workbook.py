"""Chooses the reader for a workbook, and reads an .xlsb file, of which only the values can be had."""

import re
import struct
import zipfile
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from chambers_core.errors import Invalid
from chambers_core.passages import Passage, PassageSpan, marker
from chambers_readers.sheets.number_formats import general
from chambers_readers.sheets.ods import OdsWorkbook
from chambers_readers.sheets.parts import WorkbookParts
from chambers_readers.sheets.rows import (
    ENCRYPTED,
    MAX_COLUMNS,
    hide,
    maybe_struck,
    row_passages,
    sheet_heading,
)
from chambers_readers.sheets.xlsx import XlsxWorkbook

_ONLY_VALUES = (
    "[Only stored values are read from this kind of workbook: no number formats (5% reads as 0.05), strikes, "
    "colours, formulas, comments, text boxes, charts or pictures. For those, save it as "
    ".xlsx.]\n"
)
_ROW, _COLUMNS, _SHEET = 0, 60, 156
_RECORD_HEAD = re.compile(rb"([\x80-\xff]?[\0-\x7f])([\x80-\xff]{0,3}[\0-\x7f])")
# In the styles of an .xlsb file: a font with the flag for a strike, or a conditional format with one.
_BINARY_STRIKE = re.compile(
    rb"(?s)\x2b[\x19-\x7f]..[%b]\0(?:\x90\x01|\xbc\x02)|\x1d\0\x05\0\x01"
    % re.escape(bytes(flags for flags in range(256) if flags & 8))
)


def read_sheets(file: Path) -> Iterator[Passage]:
    with file.open("rb") as stream:
        is_zip = stream.read(2) == b"PK"
    if not is_zip:
        # Few files need xlrd, so a worker starts without it.
        from chambers_readers.sheets.xls import XlsWorkbook

        yield from XlsWorkbook(file).passages()
        return
    with zipfile.ZipFile(file) as archive:
        if (workbook := XlsxWorkbook(parts := WorkbookParts(archive))).is_xml:
            yield from workbook.passages()
        elif "content.xml" in parts:
            if next(parts.parse("META-INF/manifest.xml").iter("{*}encryption-data"), None) is not None:
                raise Invalid(ENCRYPTED)
            yield from OdsWorkbook(parts).passages()
        else:
            styles = parts.open("xl/styles.bin").read() if "xl/styles.bin" in parts else b""
            yield from _read_values(file, parts, has_strikes=bool(_BINARY_STRIKE.search(styles)))


def _read_values(file: Path, parts: WorkbookParts, has_strikes: bool) -> Iterator[Passage]:
    workbook, mark = CalamineWorkbook.from_path(file), maybe_struck if has_strikes else list
    yield Passage((marker(_ONLY_VALUES),))
    related = parts.related("xl/workbook.bin")
    ids = [
        data[12 : 12 + 2 * data[8]].decode("utf-16-le")
        for _, data in _records(parts, "xl/workbook.bin", _SHEET)
    ]
    for metadata, part_id in zip(workbook.sheets_metadata, ids, strict=True):
        is_hidden = metadata.visible != SheetVisibleEnum.Visible
        yield sheet_heading(metadata.name, is_hidden)
        if metadata.typ != SheetTypeEnum.WorkSheet:
            yield Passage((marker("[chart or macro sheet]\n"),))
        elif (sheet := workbook.get_sheet_by_name(metadata.name, load_merged_cells=False)).start:
            hidden_rows, hidden_columns = _hidden_lines(parts, related[part_id].name)
            rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
            yield from row_passages(
                (
                    number,
                    [
                        (
                            column,
                            (
                                hide
                                if is_hidden or number in hidden_rows or column in hidden_columns
                                else mark
                            )([PassageSpan(_format(each))]),
                        )
                        for column, each in enumerate(row, 1)
                    ],
                )
                for number, row in enumerate(rows, 1)
            )


def _hidden_lines(parts: WorkbookParts, name: str) -> tuple[set[int], set[int]]:
    """The numbers of an .xlsb sheet's hidden rows, and of its hidden columns."""
    rows: set[int] = set()
    columns: set[int] = set()
    for kind, data in _records(parts, name, _ROW, _COLUMNS):
        first, last = struct.unpack_from("<2I", data)
        if kind == _ROW and data[11] & 0x10:
            rows.add(first + 1)
        elif kind == _COLUMNS and data[16] & 1:
            columns.update(range(first + 1, min(last + 1, MAX_COLUMNS) + 1))
    return rows, columns


def _records(parts: WorkbookParts, name: str, *kinds: int) -> Iterator[tuple[int, bytes]]:
    """A record starts with its kind and its size, each written seven bits to a byte."""
    with parts.open(name) as stream:
        data, at = stream.read(), 0
    while head := _RECORD_HEAD.match(data, at):
        kind, size = map(_decode_number, head.groups())
        at = head.end() + size
        if kind in kinds:
            yield kind, data[head.end() : at]


def _decode_number(digits: bytes) -> int:
    return digits[0] if len(digits) == 1 else digits[0] & 127 | _decode_number(digits[1:]) << 7


def _format(value: object) -> str:
    if isinstance(value, float):
        return general(value)
    if isinstance(value, CellError):
        return value.value
    return value.isoformat(" ") if isinstance(value, datetime) else " ".join(str(value).split())
