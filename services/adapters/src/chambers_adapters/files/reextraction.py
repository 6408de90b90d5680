"""Extracts stored files again when an older version of the readers made their passages."""

import asyncio
import mimetypes
import random
from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

import sqlalchemy as sa

from chambers_adapters.files.pool import ExtractionPool, save_to_scratch
from chambers_adapters.records import contents, store, tables
from chambers_core.database import Database
from chambers_core.errors import as_chambers_error
from chambers_readers import READER_VERSION
from chambers_readers.extraction import TOO_BIG, TOO_MANY_ATTACHMENTS, Extraction
from chambers_readers.formats import UNKNOWN

_BATCH = 100
_RETRY_SECONDS = 600


class Reextractor:
    """Replaces each stale extraction in one transaction, which first checks that it is still stale.

    So it is safe for replicas to work on the same file, for the file to be erased meanwhile, and to crash.
    """

    def __init__(self, database: Database, pool: ExtractionPool) -> None:
        self._database = database
        self._pool = pool
        self._locks = WeakValueDictionary[tuple[str, str], asyncio.Lock]()

    async def run(self) -> None:
        """Works on one file at a time, which leaves a worker free for uploads. Returns when none is stale."""
        while True:
            try:
                if await self._refresh_all():
                    return
            except Exception as error:
                as_chambers_error(error)  # This logs it if it was unexpected.
            await asyncio.sleep(_RETRY_SECONDS)

    async def refresh(self, firm: str, content: str) -> None:
        async with self._locks.setdefault((firm, content), asyncio.Lock()):
            if (name := await self._database.read(_name_if_stale, firm, content)) is None:
                return
            with self._pool.scratch_directory() as scratch:
                file = await save_to_scratch(contents.stream_bytes(self._database, firm, content), scratch)
                # An email's attachments already have contents of their own.
                extraction = await self._pool.extract(file, name, scratch, with_attachments=False)
                if extraction.notice == TOO_BIG:
                    # The worker may have been killed by a shutdown, which must not cost the file its text.
                    extraction = await self._pool.extract(file, name, scratch, with_attachments=False)
                await self._database.write(_save, firm, content, extraction)

    async def _refresh_all(self) -> bool:
        """Returns whether it had no errors. One file's error does not hold up the others."""
        errors, after = 0, (-1, "", "")
        while batch := await self._database.read(_list_stale, after):
            after = batch[-1]
            # In random order, replicas that start together seldom work on the same file.
            for _, firm, content in random.sample(batch, len(batch)):
                try:
                    await self.refresh(firm, content)
                except Exception as error:
                    as_chambers_error(error)
                    errors += 1
        return not errors


def _list_stale(connection: sa.Connection, after: tuple[int, str, str]) -> list[tuple[int, str, str]]:
    key = tables.contents.c["reader_version", "firm", "id"]
    query = sa.select(*key).where(key.reader_version < READER_VERSION, sa.tuple_(*key) > after)
    return [
        (row.reader_version, row.firm, row.id)
        for row in connection.execute(query.order_by(*key).limit(_BATCH))
    ]


def _name_if_stale(connection: sa.Connection, firm: str, content: str) -> str | None:
    """A name that selects the same reader as the upload's name did, even if the file has been renamed."""
    version = contents.get_reader_version(connection, firm, content)
    fields = store.first_fields_with_content(connection, firm, content)
    # No record has the file of a precedent's or form's earlier version, so nothing can read it.
    if version is None or version >= READER_VERSION or fields is None:
        return None
    if fields["media_type"] not in ("text/plain", UNKNOWN) and (
        suffix := mimetypes.guess_extension(fields["media_type"])
    ):
        return f"file{suffix}"
    return str(fields["name"])


def _save(connection: sa.Connection, firm: str, content: str, extraction: Extraction) -> None:
    def update(old: dict[str, Any]) -> dict[str, Any]:
        fields = old | {"pages": extraction.pages}
        if extraction.media_type != UNKNOWN:
            fields["media_type"] = extraction.media_type
        if extraction.notice:
            fields["notice"] = extraction.notice
        elif old.get("notice") != TOO_MANY_ATTACHMENTS:
            fields.pop("notice", None)
        return fields

    if contents.replace_extraction(connection, firm, content, extraction):
        for collection, record in store.list_with_content(connection, firm, content):
            store.overwrite(connection, collection, replace(record, fields=update(record.fields)))
