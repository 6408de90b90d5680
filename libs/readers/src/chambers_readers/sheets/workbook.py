"""Chooses the reader for a workbook, and reads the kinds of which only the values can be had."""

import zipfile
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from python_calamine import CalamineWorkbook, CellError, PasswordError, SheetTypeEnum, SheetVisibleEnum

from chambers_core.errors import Invalid
from chambers_core.passages import Passage, PassageSpan, SpanState, marker
from chambers_readers.sheets.number_formats import general
from chambers_readers.sheets.rows import row_passages, sheet_heading
from chambers_readers.sheets.xlsx import XlsxWorkbook

_ONLY_VALUES = (
    "[Only stored values are read from this kind of workbook: no number formats (5% reads as 0.05), strikes, "
    "hidden rows or columns, formulas, comments, text boxes, charts or pictures. For those, save it as "
    ".xlsx.]\n"
)


def read_sheets(file: Path) -> Iterator[Passage]:
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            if (workbook := XlsxWorkbook(archive)).is_xml:
                yield from workbook.passages()
                return
    yield from _read_values(file)


def _read_values(file: Path) -> Iterator[Passage]:
    try:
        workbook = CalamineWorkbook.from_path(file)
    except PasswordError:
        raise Invalid("This spreadsheet is encrypted: upload a copy that opens without a password.") from None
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
                    [(column, [PassageSpan(_format(each), state)]) for column, each in enumerate(row, 1)],
                )
                for number, row in enumerate(rows, 1)
            )


def _format(value: object) -> str:
    if isinstance(value, float):
        return general(value)
    if isinstance(value, CellError):
        return value.value
    return value.isoformat(" ") if isinstance(value, datetime) else " ".join(str(value).split())
