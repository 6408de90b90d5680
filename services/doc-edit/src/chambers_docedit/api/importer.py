"""How a document comes to be in a matter."""

import asyncio
import re
from collections.abc import Callable
from functools import partial

import sqlalchemy as sa

from chambers_core.database import Database
from chambers_core.errors import Invalid
from chambers_core.requests import find_result, store_result
from chambers_docedit.api.create_request import CreateRequest
from chambers_docedit.api.service import DocumentService
from chambers_docedit.engine.create.new_document import (
    CreationReport,
    DocumentSpec,
    NewDocument,
    create_from_markdown,
    create_from_precedent,
)
from chambers_docedit.storage import store
from chambers_docedit.storage.keys import NAMESPACE, DocumentKey
from chambers_docedit.storage.store import NewVersion
from chambers_docedit.workers import Workers
from chambers_docedit.yjs.conversion import import_word_file
from chambers_docedit.yjs.replica import Replica
from chambers_vfs.kit import Created, Upload, Write
from chambers_vfs.paths import Path
from chambers_word.ids import suggestion_number
from chambers_word.opc.package import Package
from chambers_word.tree import SuggestionSource

_WORD_EXTENSION = re.compile(r"(?<=.)\.do[ct][xm]?$", re.IGNORECASE)
_NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f<>:"/\\|?*]')


class DocumentImporter:
    def __init__(self, database: Database, workers: Workers, library: DocumentService) -> None:
        self._library = library
        self._database = database
        self._workers = workers

    async def upload(self, call: Write, file: Upload) -> Created:
        key = DocumentKey.new(call.firm, call.path)
        if first := await self._database.read(find_result, call.request, Created):
            return first
        package = await asyncio.to_thread(file.location.read_bytes)
        event = NewVersion(
            "upload", call.caller, await self._workers.run(call.firm, import_word_file, package)
        )
        created = Created(path=key.path, id=key.document)
        return await self._add(call, key, _WORD_EXTENSION.sub("", file.name), package, event, created)

    async def create(self, call: Write, request: CreateRequest) -> Created:
        key = DocumentKey.new(call.firm, call.path)
        if first := await self._database.read(find_result, call.request, Created):
            return first
        source = SuggestionSource.AGENT if call.caller.run else SuggestionSource.PERSON
        order = DocumentSpec(request.markdown, request.fields or {}, call.caller.author, source)
        if request.from_path is None:
            package, update, made = await self._workers.in_thread(
                call.firm, _create, create_from_markdown, order
            )
        else:
            package, update, made = await self._workers.run(
                call.firm,
                partial(_create, create_from_precedent),
                await self._source(call, request.from_path),
                order,
            )
        suggestions = sorted((each for ids in made.filled.values() for each in ids), key=suggestion_number)
        details = {
            **made.cleanup.details(str(call.path)),
            "content_version_id": key.version_id(1),
            "filled": made.filled,
            "placeholders_left": made.placeholders_left,
            "omitted": made.omitted,
            "barely_visible": made.barely_visible,
        }
        event = NewVersion("create", call.caller, update, suggestions, made.explanations)
        created = Created(path=key.path, id=key.document, details=details)
        return await self._add(call, key, request.title, package, event, created)

    async def _source(self, call: Write, path: Path) -> bytes:
        if path.namespace == NAMESPACE:
            return (await self._library.export(DocumentKey.at(call.firm, path))).content
        if path not in call.files:
            raise Invalid("The file at from_path did not come with the call; send it through the gateway.")
        return await call.files[path].read()

    async def _add(
        self, call: Write, key: DocumentKey, title: str, package: bytes, event: NewVersion, created: Created
    ) -> Created:
        extension = (await asyncio.to_thread(Package.open, package)).extension
        file_name = f"{_NOT_IN_FILE_NAMES.sub('-', title)}.{extension}"

        def add(connection: sa.Connection) -> Created:
            # The slow part goes first. Had it read the requests by then, any other write that came meanwhile
            # would collide with it in PostgreSQL, and it would be repeated with all of them held back.
            with connection.begin_nested() as adding:
                store.add(connection, key, title, file_name, package, event)
                if first := find_result(connection, call.request, Created):
                    adding.rollback()
                    return first
            store_result(connection, call.request, created)
            return created

        return await self._database.write(add)


def _create(create: Callable[..., NewDocument], *args: object) -> tuple[bytes, bytes, CreationReport]:
    package, document, report = create(*args)
    return package, Replica.of(document).first_update, report
