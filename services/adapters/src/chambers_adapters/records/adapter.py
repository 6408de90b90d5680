"""The adapters that namespaces of records extend."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from typing import Any, ClassVar, TypeVar

import sqlalchemy as sa
from pydantic import BaseModel, TypeAdapter

from chambers_adapters.records import custody, store
from chambers_adapters.records.bodies import RecordBody, Revised, Row, VersionOption
from chambers_adapters.records.loading import records_in, rows_in
from chambers_adapters.records.page_tokens import position_in, token_for
from chambers_adapters.records.record import Record, Shelf, stamp_of
from chambers_core.database import Database
from chambers_core.errors import Conflict, Invalid
from chambers_core.requests import once
from chambers_vfs.kit import (
    Adapter,
    Call,
    Created,
    Entry,
    File,
    FileStream,
    Listing,
    MatterCall,
    NoOptions,
    Page,
    Upload,
    Write,
)
from chambers_vfs.ops import Scope

R = TypeVar("R", bound=BaseModel)

PAGE_SIZE = 50
PAGE_CHARACTERS = 24_000
_VERSIONS_SHOWN = 50
_AFTER: TypeAdapter[tuple[int, str]] = TypeAdapter(tuple[int, str])
_OFFSET = TypeAdapter(int)


def shelf_of(call: Call) -> Shelf:
    return Shelf.of(call.caller, call.path)


def require_root(call: Call) -> None:
    if call.path.rest:
        raise Invalid(f"That path is too long to {call.op}; leave out all that follows the scopeRef.")


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


class Shelved(Adapter):
    """Lists and searches records, and writes them once."""

    scope = Scope.MATTER
    listed: ClassVar[tuple[str, ...]] = ()
    """The fields that a listing shows."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def list(self, call: Call, query: str, page_token: str) -> Listing:
        require_root(call)
        shelf = shelf_of(call)
        after = position_in(page_token, _AFTER, shelf, query)
        found = await self._database.read(store.listed, shelf, query=query, after=after, limit=PAGE_SIZE + 1)
        page = found[:PAGE_SIZE]
        return Listing(
            entries=[self._entry(shelf, each) for each in page],
            next_page_token=token_for((page[-1].place, page[-1].id), shelf, query)
            if found[PAGE_SIZE:]
            else "",
        )

    def _entry(self, shelf: Shelf, record: Record) -> Entry:
        known = record.stamp | record.fields
        details = {name: known[name] for name in self.listed if name in known}
        if record.text:
            details["excerpt"] = record.text
        return Entry(
            path=shelf.path_to(record.id), title=record.title, version=str(record.version), details=details
        )

    async def _get(self, call: Call) -> Record:
        return await self._database.read(store.get, shelf_of(call), call.path.rest)

    async def _once(self, call: Write, result: type[R], work: Callable[[sa.Connection], R]) -> R:
        return await self._database.write(
            lambda connection: once(connection, call.request, result, lambda: work(connection))
        )

    async def _revise(self, call: Write, version: str | None, change: Callable[[Record], Record]) -> Revised:
        def revise(connection: sa.Connection) -> Revised:
            record = store.get(connection, shelf_of(call), call.path.rest)
            if version is not None and version != str(record.version):
                raise Conflict(
                    f"It is now at version {record.version}; read it again, and make your change to that."
                )
            if (changed := change(record)) != record:
                store.revise(connection, shelf_of(call), record := changed.revised(call.caller))
            return Revised(version=str(record.version))

        return await self._once(call, Revised, revise)


class OfMatter(Shelved):
    """What belongs to a matter is exported and erased with it."""

    def export(self, call: MatterCall) -> AsyncIterator[File | FileStream]:
        return custody.exported(self._database, shelf_of(call), call.originals)

    async def erase(self, call: MatterCall) -> None:
        await self._database.erase(custody.erase, shelf_of(call), call.originals)


class Records(OfMatter):
    """A record reads as a line of JSON and then its text, unescaped so that it can be quoted."""

    async def read(self, call: Call, options: NoOptions, page_token: str) -> Page:
        return await self._read(call, None, page_token)

    async def _read(self, call: Call, version: str | None, page_token: str) -> Page:
        if not call.path.rest:
            # For an agent that may read here but not list.
            listing = await self.list(call, "", page_token)
            lines = [
                as_json({"path": str(each.path), "title": each.title} | each.details)
                for each in listing.entries
            ]
            return Page(text="\n".join(lines) or "There are none.", next_page_token=listing.next_page_token)
        record, history = await self._database.read(_with_history, call, version)
        request = (call.path, record.version)
        start = position_in(page_token, _OFFSET, *request) or 0
        heading = record.fields | record.stamp | ({"history": history} if history else {})
        parts = ("" if start else as_json(heading), record.text[start : (end := start + PAGE_CHARACTERS)])
        return Page(
            text="\n\n".join(filter(None, parts)),
            version=str(record.version),
            next_page_token=token_for(end, *request) if record.text[end:] else "",
        )

    async def _add(self, call: Write, body: RecordBody, **facts: Any) -> Created:
        require_root(call)
        record = body.record(stamp_of(call.caller))
        record.fields.update(facts)

        def add(connection: sa.Connection) -> Created:
            store.add(connection, shelf_of(call), [record])
            return Created(path=call.path / record.id, id=record.id, details={"version": "1"})

        return await self._once(call, Created, add)


class RecordsWithHistory(Records):
    async def read(self, call: Call, options: VersionOption, page_token: str) -> Page:  # type: ignore[override]
        return await self._read(call, options.version, page_token)


class LoadedRecords(Records):
    """Records that people bring in from CSV or JSON."""

    row: ClassVar[type[Row]]

    async def load(self, call: Write, file: Upload) -> Created:
        require_root(call)
        loaded = await asyncio.to_thread(lambda: records_in(rows_in(file, self.row), stamp_of(call.caller)))

        def add(connection: sa.Connection) -> Created:
            known = set(store.known(connection, shelf_of(call), [each.id for each in loaded]))
            store.add(connection, shelf_of(call), [each for each in loaded if each.id not in known])
            counts = {"loaded": len(loaded) - len(known), "already_there": len(known)}
            return Created(path=call.path, id="", details=counts)

        return await self._once(call, Created, add)


def _with_history(
    connection: sa.Connection, call: Call, version: str | None
) -> tuple[Record, list[dict[str, Any]]]:
    shelf = shelf_of(call)
    record = store.get(connection, shelf, call.path.rest)
    if version is not None:
        return store.as_it_was(connection, shelf, record, version), []
    return record, store.history(connection, shelf, record, _VERSIONS_SHOWN) if record.version > 1 else []
