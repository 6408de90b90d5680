"""What precedents and forms share: a file kept under its own name, and records that describe or make one."""

import asyncio
from abc import abstractmethod
from dataclasses import replace
from itertools import islice
from pathlib import PurePath
from typing import Any, ClassVar

import sqlalchemy as sa

from chambers_adapters.cabinet.adapter import Downloadable
from chambers_adapters.cabinet.filing import record_for
from chambers_adapters.cabinet.names import FileName
from chambers_adapters.records import store
from chambers_adapters.records.adapter import require_root, shelf_of
from chambers_adapters.records.bodies import Row
from chambers_adapters.records.loading import rows_in
from chambers_adapters.records.record import Record
from chambers_adapters.records.values import Line, Paragraph
from chambers_core.errors import Invalid, TooLarge
from chambers_readers.extraction import Extraction
from chambers_vfs.kit import Created, Upload, Write

Inspected = tuple[Extraction, dict[str, Any]]

MOST_RECORDS = 2000

_OF_RECORDS = (".csv", ".tsv", ".json", ".jsonl", ".ndjson")


class Description(Row):
    SUFFIX: ClassVar[str]

    id: FileName
    """Its file's name, without the extension."""
    title: Line | None = None
    description: Paragraph | None = None

    @abstractmethod
    def file(self) -> bytes | None:
        """What it makes, if it does more than describe a file that is already here."""

    def facts(self, record: Record) -> dict[str, Any]:
        return self.model_dump(include={"description", "other"}, exclude_defaults=True)


class Library(Downloadable):
    row: ClassVar[type[Description]]
    listed: ClassVar[tuple[str, ...]] = ("description", "pages")

    @abstractmethod
    async def _inspect(self, found: Extraction) -> dict[str, Any]:
        """Refuse a file that does not belong here, or give more facts about it."""

    async def load(self, call: Write, file: Upload) -> Created:
        require_root(call)
        with self._workshop.bench() as bench:
            if PurePath(file.name).suffix.lower() not in _OF_RECORDS:
                found = await self._workshop.extract(file.location, file.name, bench)
                inspected = found, await self._inspect(found)
                return await self._once(
                    call, Created, lambda connection: _shelve(connection, call, inspected)
                )

            rows = await asyncio.to_thread(lambda: [*islice(rows_in(file, self.row), MOST_RECORDS + 1)])
            if len(rows) > MOST_RECORDS:
                raise TooLarge(
                    f"The file has more than {MOST_RECORDS:,} records; split it and load each part."
                )
            made: dict[int, Inspected] = {}
            for number, row in enumerate(rows, 1):
                if content := await asyncio.to_thread(row.file):
                    await asyncio.to_thread((bench / str(number)).write_bytes, content)
                    found = await self._workshop.extract(bench / str(number), row.id + row.SUFFIX, bench)
                    made[number] = found, await self._inspect(found)
            return await self._once(call, Created, lambda connection: _describe(connection, call, rows, made))


def _shelve(connection: sa.Connection, call: Write, inspected: Inspected) -> Created:
    """A file of the same name becomes its next version."""
    (found, facts), shelf = inspected, shelf_of(call)
    path = call.path / (name := PurePath(found.name).stem)
    record = last = store.find(connection, shelf, name)
    if record is None or record.fields["sha256"] != found.sha256():
        record = replace(record_for(connection, call.caller, found), id=name, title=name)
        record.fields.update(facts)
        if last is None:
            store.add(connection, shelf, [record])
        else:
            # A new edition of a form may use a field's name for something else, so its labels start afresh.
            kept = {each: last.fields[each] for each in ("description", "other") if each in last.fields}
            record = last.revised(call.caller, content=record.content, fields=record.fields | kept)
            store.revise(connection, shelf, record)
    return Created(path=path, id=name, details={"loaded": 1, "version": str(record.version)})


def _describe(
    connection: sa.Connection, call: Write, rows: list[Description], made: dict[int, Inspected]
) -> Created:
    for number, row in enumerate(rows, 1):
        if number in made:
            _shelve(connection, call, made[number])
        if (record := store.find(connection, shelf_of(call), row.id)) is None:
            raise Invalid(
                f"Record {number} describes a file that is not here. Nothing was loaded; load that file "
                "first, and give its name without the extension as the id."
            )
        described = replace(record, title=row.title or record.title, fields=record.fields | row.facts(record))
        if described != record:
            store.revise(connection, shelf_of(call), described.revised(call.caller))
    return Created(path=call.path, id="", details={"loaded": len(rows)})
