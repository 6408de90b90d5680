"""Reads Word files as the same Markdown that `documents` gives, and spreadsheets as numbered rows."""

import io
import shutil
import zipfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from chambers_core.errors import Invalid
from chambers_core.passages import Passage, PassageSpan, marker, markup
from chambers_word.rendering.blocks import markdown_passages
from chambers_word.word_file import WordFile

_SPANS_PER_PASSAGE = 1000


def read_word(file: Path) -> Iterator[Passage]:
    # A file is cited by page, so the block ids are dropped.
    return (passage._replace(anchor="") for passage in markdown_passages(WordFile(_without_pictures(file))))


def _without_pictures(file: Path) -> bytes:
    """Pictures are most of a large file, and `WordFile` holds the whole package in memory."""
    result = io.BytesIO()
    with (
        zipfile.ZipFile(file) as original,
        zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy,
    ):
        for entry in original.infolist():
            with copy.open(entry.filename, "w") as target:
                if not entry.filename.lower().startswith(("word/media/", "word/embeddings/", "word/fonts/")):
                    shutil.copyfileobj(original.open(entry), target)
    return result.getvalue()


def read_sheets(file: Path) -> Iterator[Passage]:
    try:
        workbook = CalamineWorkbook.from_path(file)
    except PasswordError:
        raise Invalid("This spreadsheet is encrypted: upload a copy that opens without a password.") from None
    for metadata in workbook.sheets_metadata:
        if metadata.typ != SheetTypeEnum.WorkSheet:
            continue
        hidden = "" if metadata.visible == SheetVisibleEnum.Visible else ", hidden"
        yield Passage((marker(f"[Sheet {metadata.name}{hidden}]\n"),), label=metadata.name)
        sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=False)
        spans: list[PassageSpan] = []
        for number, row in enumerate(sheet.iter_rows() if sheet.start else (), 1):
            if line := " | ".join(map(_format_cell, row)).rstrip("| "):
                spans += (markup(f"{number}: "), PassageSpan(f"{line}\n"))
            if len(spans) >= _SPANS_PER_PASSAGE:
                yield Passage(tuple(spans))
                spans = []
        yield Passage(tuple(spans))


def _format_cell(value: object) -> str:
    if isinstance(value, float):
        # The 15 digits that a spreadsheet shows, so that 0.1 + 0.2 reads as it did there.
        return f"{value:.15g}"
    return value.isoformat(" ") if isinstance(value, datetime) else " ".join(str(value).split())
