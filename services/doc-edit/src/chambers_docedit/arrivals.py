"""How a document comes to be in a matter."""

import asyncio
import re

import sqlalchemy as sa

from chambers_core.database import Database
from chambers_core.requests import once, recall
from chambers_docedit.conversion import imported
from chambers_docedit.storage import store
from chambers_docedit.storage.keys import Key
from chambers_docedit.storage.store import Event
from chambers_docedit.workers import Workers
from chambers_vfs.kit import Created, Upload, Write
from chambers_word.package import Package

_WORD_EXTENSION = re.compile(r"(?<=.)\.do[ct][xm]?$", re.IGNORECASE)
_NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f<>:"/\\|?*]')


class Arrivals:
    def __init__(self, database: Database, workers: Workers) -> None:
        self._database = database
        self._workers = workers

    async def upload(self, call: Write, file: Upload) -> Created:
        key = Key.new(call.firm, call.path)
        if first := await self._database.read(recall, call.request, Created):
            return first
        package = await asyncio.to_thread(file.location.read_bytes)
        event = Event("upload", call.caller, await self._workers.run(imported, package))
        created = Created(path=key.path, id=key.document)
        return await self._add(call, key, _WORD_EXTENSION.sub("", file.name), package, event, created)

    async def _add(
        self, call: Write, key: Key, title: str, package: bytes, event: Event, created: Created
    ) -> Created:
        extension = (await asyncio.to_thread(Package.open, package)).extension
        file_name = f"{_NOT_IN_FILE_NAMES.sub('-', title)}.{extension}"

        def add(connection: sa.Connection) -> Created:
            store.add(connection, key, title, file_name, package, event)
            return created

        return await self._database.write(
            lambda connection: once(connection, call.request, Created, lambda: add(connection))
        )
