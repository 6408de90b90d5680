"""Adds documents to a matter: from an uploaded Word file, from Markdown, or as a copy of a precedent."""

import asyncio
import re

from chambers_core.database import Database
from chambers_core.errors import Invalid
from chambers_core.requests import find_result
from chambers_docedit.api.create_request import CreateRequest
from chambers_docedit.api.service import DocumentService
from chambers_docedit.engine.create.new_document import DocumentSpec
from chambers_docedit.storage import store
from chambers_docedit.storage.keys import NAMESPACE, DocumentKey
from chambers_docedit.storage.store import DocumentContent, NewVersion
from chambers_docedit.workers import Workers
from chambers_docedit.yjs.conversion import import_markdown, import_precedent, import_word_file
from chambers_vfs.kit import Created, Upload, Write
from chambers_vfs.paths import Path
from chambers_word.ids import suggestion_number
from chambers_word.opc.package import Package
from chambers_word.tree import SuggestionSource

_WORD_EXTENSION = re.compile(r"(?<=.)\.do[ct][xm]?$", re.IGNORECASE)
_NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f<>:"/\\|?*]')


class DocumentImporter:
    def __init__(self, database: Database, workers: Workers, service: DocumentService) -> None:
        self._database = database
        self._workers = workers
        self._service = service

    async def upload(self, call: Write, file: Upload) -> Created:
        key = DocumentKey.generate(call.firm, call.path)
        if first := await self._database.read(find_result, call.request, Created):
            return first
        package = await asyncio.to_thread(file.location.read_bytes)
        update = await self._workers.convert(call.firm, import_word_file, package)
        title = _WORD_EXTENSION.sub("", file.name)
        content = DocumentContent(title, await _file_name(title, package), package, update)
        version = NewVersion("upload", call.caller)
        created = Created(path=key.path, id=key.document)
        return await self._database.write(store.create_document, key, content, version, call.request, created)

    async def create(self, call: Write, request: CreateRequest) -> Created:
        key = DocumentKey.generate(call.firm, call.path)
        if first := await self._database.read(find_result, call.request, Created):
            return first
        source = SuggestionSource.AGENT if call.caller.run else SuggestionSource.PERSON
        spec = DocumentSpec(request.markdown, request.fields or {}, call.caller.author, source)
        if request.from_path is None:
            package, update, report = await self._workers.convert_in_thread(call.firm, import_markdown, spec)
        else:
            precedent = await self._read_precedent(call, request.from_path)
            package, update, report = await self._workers.convert(
                call.firm, import_precedent, precedent, spec
            )
        content = DocumentContent(request.title, await _file_name(request.title, package), package, update)
        suggestions = sorted((each for ids in report.filled.values() for each in ids), key=suggestion_number)
        version = NewVersion("create", call.caller, suggestions, report.explanations)
        details = {
            **report.cleanup.details(str(call.path)),
            "content_version_id": key.version_id(1),
            "filled": report.filled,
            "placeholders_left": report.placeholders_left,
            "omitted": report.omitted,
            "barely_visible": report.barely_visible,
        }
        created = Created(path=key.path, id=key.document, details=details)
        return await self._database.write(store.create_document, key, content, version, call.request, created)

    async def _read_precedent(self, call: Write, path: Path) -> bytes:
        if path.namespace == NAMESPACE:
            return (await self._service.export(DocumentKey.from_path(call.firm, path))).content
        if path not in call.files:
            raise Invalid("The file at from_path did not come with the call; send it through the gateway.")
        return await call.files[path].read()


async def _file_name(title: str, package: bytes) -> str:
    extension = (await asyncio.to_thread(Package.open, package)).extension
    return f"{_NOT_IN_FILE_NAMES.sub('-', title)}.{extension}"
