"""Extracts stored files again when older readers made their passages, or the first try was interrupted."""

import asyncio
import logging
import mimetypes
import random
from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

import sqlalchemy as sa

from chambers_adapters.files.attachments import with_attachments
from chambers_adapters.files.pool import ExtractionPool, save_to_scratch
from chambers_adapters.records import contents, store, tables
from chambers_core.database import Database
from chambers_core.errors import Unavailable, as_chambers_error
from chambers_readers import READER_VERSION
from chambers_readers.extraction import INTERRUPTED, TOO_BIG, TOO_MANY_ATTACHMENTS, Extraction
from chambers_readers.formats import UNKNOWN

log = logging.getLogger(__name__)

_BATCH = 100
_RETRY_SECONDS = 600
_MAX_RETRY_SECONDS = 24 * 3600


class Reextractor:
    """Replaces each stale extraction in one transaction, which first checks that it is still stale.

    So it is safe for replicas to work on the same file, for the file to be erased meanwhile, and to crash.
    If the new extraction fails, the file keeps its earlier text and stays stale, so it is tried again.
    """

    def __init__(self, database: Database, pool: ExtractionPool) -> None:
        self._database = database
        self._pool = pool
        self._locks = WeakValueDictionary[tuple[str, str], asyncio.Lock]()
        self._failed: set[tuple[str, str]] = set()

    async def run_forever(self) -> None:
        """Any replica may store an interrupted extraction at any time."""
        while True:
            await self.run()
            await asyncio.sleep(_RETRY_SECONDS)

    async def run(self) -> None:
        """Works on one file at a time, which leaves a worker free for uploads. Returns when none is stale."""
        delay = _RETRY_SECONDS
        while True:
            try:
                if await self._refresh_all():
                    return
            except Exception as error:
                as_chambers_error(error)  # This logs it if it was unexpected.
            await asyncio.sleep(delay)
            delay = min(2 * delay, _MAX_RETRY_SECONDS)

    async def refresh(self, firm: str, content: str, *, retry: bool = False) -> bool:
        """Returns False if it failed. A failure can take minutes, so only a `retry` repeats one."""
        async with self._locks.setdefault(key := (firm, content), asyncio.Lock()):
            if retry or key not in self._failed:
                try:
                    await self._extract_again(firm, content)
                    self._failed.discard(key)
                except Exception as error:
                    log.warning("File %s keeps its earlier text. %s", content, as_chambers_error(error))
                    self._failed.add(key)
            return key not in self._failed

    async def _extract_again(self, firm: str, content: str) -> None:
        if (fields := await self._database.read(_fields_if_stale, firm, content)) is None:
            return
        with self._pool.scratch_directory() as scratch:
            file = await save_to_scratch(contents.stream_bytes(self._database, firm, content), scratch)
            # An email's attachments already have contents of their own, unless it was never read.
            is_first = fields.get("notice") in (INTERRUPTED, TOO_BIG) and "attachments" not in fields
            name = _reader_name(fields)
            extraction = await self._pool.extract(file, name, scratch, with_attachments=is_first)
            is_newly_too_big = extraction.notice == TOO_BIG and fields.get("notice") not in (
                INTERRUPTED,
                TOO_BIG,
            )
            has_less = is_newly_too_big or (not extraction.complete and extraction.pages < fields["pages"])
            if has_less or extraction.notice == INTERRUPTED:
                raise Unavailable("Extracting it again gave less than before.")
            await self._database.write(_save, firm, content, extraction)

    async def _refresh_all(self) -> bool:
        """Returns whether all succeeded. One file's failure does not hold up the others."""
        succeeded, after = True, (-1, "", "")
        while batch := await self._database.read(_list_stale, after):
            after = batch[-1]
            # In random order, replicas that start together seldom work on the same file.
            for _, firm, content in random.sample(batch, len(batch)):
                succeeded &= await self.refresh(firm, content, retry=True)
        return succeeded


def _list_stale(connection: sa.Connection, after: tuple[int, str, str]) -> list[tuple[int, str, str]]:
    key = tables.contents.c["reader_version", "firm", "id"]
    query = sa.select(*key).where(key.reader_version < READER_VERSION, sa.tuple_(*key) > after)
    return [tuple(row) for row in connection.execute(query.order_by(*key).limit(_BATCH))]


def _fields_if_stale(connection: sa.Connection, firm: str, content: str) -> dict[str, Any] | None:
    version = contents.get_reader_version(connection, firm, content)
    if version is None or version >= READER_VERSION:
        return None
    # This is None for the file of a precedent's or form's earlier version, which nothing can read.
    return store.first_fields_with_content(connection, firm, content)


def _reader_name(fields: dict[str, Any]) -> str:
    """A name that selects the same reader as the upload's name did, even if the file has been renamed."""
    is_specific = fields["media_type"] not in ("text/plain", UNKNOWN)
    suffix = mimetypes.guess_extension(fields["media_type"]) if is_specific else None
    return f"file{suffix}" if suffix else str(fields["name"])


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
            mail, *attachments = with_attachments(
                connection, firm, replace(record, fields=update(record.fields)), extraction
            )
            store.overwrite(connection, collection, mail)
            placed = [replace(each, place=mail.place + index) for index, each in enumerate(attachments, 1)]
            store.add(connection, collection, placed)
