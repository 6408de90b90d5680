"""Spreadsheets as text, one numbered row a line."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from chambers_core.errors import Invalid


def lines_of_sheets(file: Path) -> Iterator[str]:
    try:
        workbook = CalamineWorkbook.from_path(file)
    except PasswordError:
        raise Invalid("This spreadsheet is encrypted: upload a copy that opens without a password.") from None
    for about in workbook.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        yield f"[Sheet {about.name}{'' if about.visible == SheetVisibleEnum.Visible else ', hidden'}]\n"
        sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
        for number, row in enumerate(sheet.iter_rows() if sheet.start else (), 1):
            if line := " | ".join(map(_shown, row)).rstrip("| "):
                yield f"{number}: {line}\n"


def _shown(value: object) -> str:
    if isinstance(value, float):
        # The 15 digits that a spreadsheet shows, so that 0.1 + 0.2 reads as it did there.
        return f"{value:.15g}"
    return value.isoformat(" ") if isinstance(value, datetime) else " ".join(str(value).split())
