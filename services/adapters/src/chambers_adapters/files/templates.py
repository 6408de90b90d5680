"""The base adapter for precedents and forms: files whose names are their ids, and rows that describe them."""

import asyncio
from abc import abstractmethod
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePath
from typing import Any, ClassVar

import sqlalchemy as sa

from chambers_adapters.files.adapter import DownloadAdapter
from chambers_adapters.files.store import store_content
from chambers_adapters.records import store
from chambers_adapters.records.adapter import require_root
from chambers_adapters.records.bodies import Row
from chambers_adapters.records.field_types import FileName, Line, Paragraph
from chambers_adapters.records.loading import parse_rows
from chambers_adapters.records.record import Record, RecordCollection
from chambers_core.errors import Invalid, TooLarge
from chambers_readers.extraction import Extraction
from chambers_vfs.kit import Created, Upload, Write

_CheckedFile = tuple[Extraction, dict[str, Any]]
"""A file, and the extra fields of its record."""

_MAX_ROWS = 2000
_ROW_FILE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson")


class TemplateRow(Row):
    SUFFIX: ClassVar[str]

    id: FileName
    """Its file's name, without the extension."""
    title: Line | None = None
    description: Paragraph | None = None

    @abstractmethod
    def build_file(self) -> bytes | None:
        """Returns None if the row only describes a file that is already loaded."""

    def record_fields(self, record: Record) -> dict[str, Any]:
        return self.model_dump(include={"description", "other"}, exclude_defaults=True)


class TemplateAdapter(DownloadAdapter):
    row: ClassVar[type[TemplateRow]]
    listed: ClassVar[tuple[str, ...]] = ("description", "pages")

    @abstractmethod
    async def _check_file(self, extraction: Extraction) -> dict[str, Any]:
        """Refuses a file that does not belong in this namespace. Returns extra fields for its record."""

    async def load(self, call: Write, file: Upload) -> Created:
        require_root(call)
        with self._pool.scratch_directory() as scratch:
            if PurePath(file.name).suffix.lower() not in _ROW_FILE_SUFFIXES:
                checked = await self._extract(file.location, file.name, scratch)
                return await self._write_once(
                    call, Created, lambda connection: _save_file(connection, call, checked)
                )

            rows = await asyncio.to_thread(lambda: [*islice(parse_rows(file, self.row), _MAX_ROWS + 1)])
            if len(rows) > _MAX_ROWS:
                raise TooLarge(f"The file has more than {_MAX_ROWS:,} records; split it and load each part.")
            built: dict[int, _CheckedFile] = {}
            for number, row in enumerate(rows, 1):
                if content := await asyncio.to_thread(row.build_file):
                    await asyncio.to_thread((scratch / str(number)).write_bytes, content)
                    built[number] = await self._extract(scratch / str(number), row.id + row.SUFFIX, scratch)
            return await self._write_once(
                call, Created, lambda connection: _save_rows(connection, call, rows, built)
            )

    async def _extract(self, file: Path, name: str, scratch: Path) -> _CheckedFile:
        extraction = await self._pool.extract(file, name, scratch)
        return extraction, await self._check_file(extraction)


def _save_file(connection: sa.Connection, call: Write, checked: _CheckedFile) -> Created:
    """If there is already a file of that name, this becomes its next version."""
    (extraction, fields), collection = checked, RecordCollection.of(call)
    path = call.path / (name := PurePath(extraction.name).stem)
    record = previous = store.find(connection, collection, name)
    if record is None or record.fields["sha256"] != extraction.sha256():
        record = replace(store_content(connection, call, extraction), id=name, title=name)
        record.fields.update(fields)
        if previous is None:
            store.add(connection, collection, [record])
        else:
            # A new edition of a form may use a field's name for something else, so its labels are not kept.
            kept = {
                each: previous.fields[each] for each in ("description", "other") if each in previous.fields
            }
            record = previous.next_version(call.caller, content=record.content, fields=record.fields | kept)
            store.update(connection, collection, record)
    return Created(path=path, id=name, details={"loaded": 1, "version": str(record.version)})


def _save_rows(
    connection: sa.Connection, call: Write, rows: list[TemplateRow], built: dict[int, _CheckedFile]
) -> Created:
    collection = RecordCollection.of(call)
    for number, row in enumerate(rows, 1):
        if number in built:
            _save_file(connection, call, built[number])
        if (record := store.find(connection, collection, row.id)) is None:
            raise Invalid(
                f"Record {number} describes a file that is not here. Nothing was loaded; load that file "
                "first, and give its name without the extension as the id."
            )
        changed = replace(
            record, title=row.title or record.title, fields=record.fields | row.record_fields(record)
        )
        if changed != record:
            store.update(connection, collection, changed.next_version(call.caller))
    return Created(path=call.path, id="", details={"loaded": len(rows)})
