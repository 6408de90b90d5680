"""Chooses the reader for a workbook, and reads an .xlsb file, of which only the values can be had."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from chambers_core.errors import Invalid
from chambers_core.passages import Passage, PassageSpan, SpanState, marker
from chambers_readers.sheets.number_formats import general
from chambers_readers.sheets.ods import OdsWorkbook
from chambers_readers.sheets.parts import WorkbookParts
from chambers_readers.sheets.rows import ENCRYPTED, maybe_struck, row_passages, sheet_heading
from chambers_readers.sheets.xlsx import XlsxWorkbook

_ONLY_VALUES = (
    "[Only stored values are read from this kind of workbook: no number formats (5% reads as 0.05), strikes, "
    "hidden rows or columns, formulas, comments, text boxes, charts or pictures. For those, save it as "
    ".xlsx.]\n"
)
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
            yield from _read_values(file, has_strikes=bool(_BINARY_STRIKE.search(styles)))


def _read_values(file: Path, has_strikes: bool) -> Iterator[Passage]:
    workbook, mark = CalamineWorkbook.from_path(file), maybe_struck if has_strikes else list
    yield Passage((marker(_ONLY_VALUES),))
    for metadata in workbook.sheets_metadata:
        is_hidden = metadata.visible != SheetVisibleEnum.Visible
        state = SpanState.HIDDEN if is_hidden else SpanState.LIVE
        yield sheet_heading(metadata.name, is_hidden)
        if metadata.typ != SheetTypeEnum.WorkSheet:
            yield Passage((marker("[chart or macro sheet]\n"),))
        elif (sheet := workbook.get_sheet_by_name(metadata.name, load_merged_cells=False)).start:
            rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
            yield from row_passages(
                (
                    number,
                    [
                        (column, mark([PassageSpan(_format(each), state)]))
                        for column, each in enumerate(row, 1)
                    ],
                )
                for number, row in enumerate(rows, 1)
            )


def _format(value: object) -> str:
    if isinstance(value, float):
        return general(value)
    if isinstance(value, CellError):
        return value.value
    return value.isoformat(" ") if isinstance(value, datetime) else " ".join(str(value).split())
