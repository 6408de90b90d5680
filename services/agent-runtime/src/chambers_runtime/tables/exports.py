"""Writes a table as an Excel workbook or as CSV. No text in either can become a formula."""

import io
import re
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

from chambers_core.spreadsheets import write_csv
from chambers_runtime.tables.model import Cell, CellCitation, CellState, Column, ColumnType, ReviewRow

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

_NO_VALUE = {CellState.PENDING: "Pending", CellState.NOT_FOUND: "Not found", CellState.FAILED: "Failed"}
_MEETS = {True: "Yes", False: "No", None: ""}
_STYLES: dict[CellState, dict[str, object]] = {
    CellState.ANSWERED: {},
    CellState.PENDING: {"font_color": "#666666", "italic": True},
    CellState.NOT_FOUND: {"font_color": "#666666", "italic": True},
    CellState.UNVERIFIED: {"bg_color": "#FFF2CC"},
    CellState.FAILED: {"bg_color": "#FADBD8"},
}
_MEETS_STYLES = {True: {"bg_color": "#DFF0D8"}, False: {"bg_color": "#FADBD8"}, None: {}}
_HEADING = {"bold": True, "font_color": "#FFFFFF", "bg_color": "#1F3547"}
_BASE = {"text_wrap": True, "valign": "top", "align": "left", "border": 1, "border_color": "#D9D9D9"}
# Excel has no earlier date, miscounts the two months before this one, and rounds longer numbers.
_FIRST_DATE, _MAX_DIGITS = "1900-03-01", 15
_LINE_POINTS, _MAX_ROW_POINTS = 15, 409

_Styled = tuple[str | float | date, dict[str, Any]]


def to_csv(columns: Sequence[Column], rows: Sequence[ReviewRow], notice: str) -> bytes:
    """One line for each row."""
    lines = [["File", *(heading for column in columns for heading in _csv_headings(column)), "Path"]]
    for row in rows:
        line = [row.title]
        for column in columns:
            cell = row.cells[column.name]
            meets = [_MEETS[cell.meets]] if column.position else []
            line += [cell.value, cell.state, *meets, _quotes(cell), _pages(cell), _notes(row, cell)]
        lines.append([*line, row.source])
    return write_csv([*lines, [notice]] if notice else lines)


def _csv_headings(column: Column) -> list[str]:
    details = ["state", *(["meets position"] if column.position else []), "quote", "page", "notes"]
    return [column.name, *(f"{column.name}: {each}" for each in details)]


def to_xlsx(columns: Sequence[Column], rows: Sequence[ReviewRow], notice: str) -> bytes:
    """Three sheets: the answers, each cell's evidence, and the questions."""
    import xlsxwriter

    # Otherwise the client's text would pass through temporary files.
    workbook = xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True})
    headings = [("File", 34)]
    for column in columns:
        headings.append((column.name, 40 if column.type is ColumnType.TEXT else 20))
        headings += [(f"{column.name}: meets position", 16)] if column.position else []
    answers = [[(row.title, {"bold": True}), *_answers(columns, row)] for row in rows]
    if any(notes := [_qualifications(columns, row) for row in rows]):
        headings.append(("Notes", 60))
        answers = [[*line, (note, {})] for line, note in zip(answers, notes, strict=True)]
    _add_sheet(workbook, "Answers", headings, [*answers, *([[(notice, {})]] if notice else [])])

    evidence = [("File", 30), ("Column", 22), ("Answer", 26), ("State", 12), ("Quote", 64), ("Page", 22)]
    _add_sheet(workbook, "Quotes", [*evidence, ("Notes", 36), ("Path", 38)], list(_evidence(columns, rows)))

    questions = [("Column", 26), ("Question", 64), ("Type", 26), ("Position", 50)]
    texts = [
        (each.name, each.question, " | ".join(each.choices) or each.type, each.position) for each in columns
    ]
    _add_sheet(workbook, "Questions", questions, [[(str(text), {}) for text in line] for line in texts])
    workbook.close()
    return file.getvalue()


def _add_sheet(
    workbook: Any, name: str, headings: Sequence[tuple[str, int]], lines: Sequence[Sequence[_Styled]]
) -> None:
    sheet, formats = workbook.add_worksheet(name), {}
    for index, (_, width) in enumerate(headings):
        sheet.set_column(index, index, width)
    for row, line in enumerate([[(text, _HEADING) for text, _ in headings], *lines]):
        # LibreOffice does not fit a row to its wrapped text when it opens the file.
        height = max(_count_lines(cell, width) for cell, (_, width) in zip(line, headings, strict=False))
        sheet.set_row(row, min(_LINE_POINTS * height + 3, _MAX_ROW_POINTS))
        for column, (value, style) in enumerate(line):
            if (key := tuple(style.items())) not in formats:
                formats[key] = workbook.add_format(_BASE | style)
            if not isinstance(value, str):
                sheet.write(row, column, value, formats[key])
            else:
                # XlsxWriter takes a string between <r> tags for XML of its own.
                sheet.write_string(row, column, value + " " * value.endswith("</r>"), formats[key])
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, len(lines), len(headings) - 1)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)


def _count_lines(cell: _Styled, width: int) -> int:
    """An estimate, which allows for the space that is lost at the end of each line."""
    value, style = cell
    is_wrapped = style.get("text_wrap", True)
    return sum(int(len(each) * 1.1 / width) + 1 for each in str(value).split("\n")) if is_wrapped else 1


def _answers(columns: Sequence[Column], row: ReviewRow) -> Iterator[_Styled]:
    for column in columns:
        cell = row.cells[column.name]
        # A colour alone is lost in print and in a copy, so each warning is in words too.
        warnings = ["unverified"] * (cell.state is CellState.UNVERIFIED)
        warnings += ["source has changed"] * row.is_stale(cell) + ["source partly read"] * cell.is_partial
        if warnings:
            shown = cell.value or _NO_VALUE[cell.state]
            yield f"{shown} ({'; '.join(warnings)})", _STYLES[CellState.UNVERIFIED]
        elif cell.reason and not cell.value:
            yield f"{_NO_VALUE[cell.state]}: {cell.reason}", _STYLES[cell.state]
        else:
            yield _typed_value(column, cell)
        if column.position:
            yield _MEETS[cell.meets], _MEETS_STYLES[cell.meets]


def _qualifications(columns: Sequence[Column], row: ReviewRow) -> str:
    """A value alone may mislead, as `Yes` does if an exception or a later amendment goes with it."""
    cells = {column.name: row.cells[column.name] for column in columns}
    return "\n".join(f"{name}: {cell.reason}" for name, cell in cells.items() if cell.value and cell.reason)


def _evidence(columns: Sequence[Column], rows: Sequence[ReviewRow]) -> Iterator[list[_Styled]]:
    for row in rows:
        for column in columns:
            cell = row.cells[column.name]
            texts = (str(cell.state), _quotes(cell), _pages(cell), _notes(row, cell))
            details: list[_Styled] = [(text, {}) for text in texts]
            path: _Styled = (row.source, {"text_wrap": False})
            yield [(row.title, {}), (column.name, {}), _typed_value(column, cell), *details, path]


def _typed_value(column: Column, cell: Cell) -> _Styled:
    """Dates and amounts are stored as such, so that they sort and add up."""
    style = _STYLES[cell.state]
    if column.type is ColumnType.DATE and cell.value >= _FIRST_DATE:
        return date.fromisoformat(cell.value), style | {"num_format": "d mmm yyyy"}
    if column.type is ColumnType.AMOUNT and cell.value:
        currency, _, number = cell.value.rpartition(" ")
        if len(number) <= _MAX_DIGITS:
            decimals = f".{'0' * len(number.partition('.')[2])}".rstrip(".")
            prefix = f'"{currency} "' if currency else ""
            return float(number), style | {"num_format": f"{prefix}#,##0{decimals}"}
    return cell.value or _NO_VALUE[cell.state], style


def _quotes(cell: Cell) -> str:
    return "\n".join(each.quote if each.verified else f"[unverified] {each.quote}" for each in cell.citations)


def _pages(cell: Cell) -> str:
    return "\n".join(map(_locate, cell.citations)).strip()


def _locate(citation: CellCitation) -> str:
    """A file that has no printed pages, such as a Word file, is read in numbered parts."""
    place = f"page {citation.page}" if citation.page else ""
    if not place and re.fullmatch(r"p\d+", citation.anchor):
        place = f"part {citation.anchor[1:]}"
    return ", ".join(filter(None, [place, citation.label and f"clause {citation.label}"]))


def _notes(row: ReviewRow, cell: Cell) -> str:
    notes = [
        cell.reason,
        row.is_stale(cell) and "The source has changed since this was answered.",
        any(each.recognised for each in cell.citations) and "The quote was recognised from a scan.",
        cell.reviewed_by and f"{'Corrected' if cell.is_corrected else 'Confirmed'} by {cell.reviewed_by}.",
    ]
    return " ".join(each for each in notes if each)
