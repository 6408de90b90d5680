"""The `documents` namespace."""

from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import ClassVar

from chambers_core.database import Database
from chambers_core.errors import Invalid
from chambers_docedit.api.create_request import CREATE_GUIDANCE, CreateRequest
from chambers_docedit.api.handover import handed_over
from chambers_docedit.api.importer import DocumentImporter
from chambers_docedit.api.service import DocumentService, key_of
from chambers_docedit.engine.model.text import fold
from chambers_docedit.engine.planner.guidance import edit_guidance, edit_schema
from chambers_docedit.engine.planner.request import EditRequest
from chambers_docedit.engine.planner.results import BatchResult
from chambers_docedit.engine.views.options import ReadOptions
from chambers_docedit.engine.views.pages import READ_GUIDANCE, render_page
from chambers_docedit.storage import store
from chambers_docedit.storage.cache import OpenDocument
from chambers_docedit.storage.keys import NAMESPACE, matter_at
from chambers_vfs.kit import Adapter, Call, Created, Entry, File, Listing, MatterCall, Page, Upload, Write
from chambers_vfs.ops import Op, Scope

PAGE_SIZE = 50


class DocumentsAdapter(Adapter):
    name = NAMESPACE
    scope = Scope.MATTER
    owner = "doc-edit"
    description = "The matter's working Word documents, at documents://<matter>/<id>."
    guidance: ClassVar = {
        Op.READ: READ_GUIDANCE,
        Op.LIST: "List documents://<matter> for titles and paths, newest first. A query searches the titles.",
        Op.CREATE: CREATE_GUIDANCE,
        Op.EDIT: edit_guidance(),
    }
    examples: ClassVar = {
        Op.CREATE: {"title": "Letter of claim", "markdown": "Please pay within 14 days."},
        Op.EDIT: {
            "content_version_id": "<version>",
            "commands": [
                {"type": "edit", "find": "14 days", "replace": "28 days", "explanation": "As agreed."}
            ],
        },
    }
    schemas: ClassVar = {Op.EDIT: edit_schema()}
    direct_ops = (Op.REVIEW, Op.SYNC)

    def __init__(self, database: Database, library: DocumentService, arrivals: DocumentImporter) -> None:
        self._database = database
        self._library = library
        self._arrivals = arrivals

    async def read(self, call: Call, options: ReadOptions, page_token: str) -> Page:
        def page(opened: OpenDocument) -> Page:
            passages, next_page_token = render_page(
                opened.document, options, opened.version_id, page_token, by_agent=opened.made_by_agent
            )
            return Page.of(passages, version=opened.version_id, next_page_token=next_page_token)

        return await self._library.read(key_of(call), page)

    async def list(self, call: Call, query: str, page_token: str) -> Listing:
        heads = await self._database.read(store.heads, call.firm, matter_at(call.path))
        ids = [head.key.document for head in heads]
        if page_token and page_token not in ids:
            raise Invalid("That page_token is not from this list; start again without one.")
        words = fold(query).casefold().split()
        rest = heads[ids.index(page_token) + 1 :] if page_token else heads
        found = [head for head in rest if all(word in fold(head.title).casefold() for word in words)]
        more = found[PAGE_SIZE - 1].key.document if len(found) > PAGE_SIZE else ""
        return Listing(entries=[_entry(head) for head in found[:PAGE_SIZE]], next_page_token=more)

    async def stat(self, call: Call) -> Entry:
        return _entry(await self._database.read(store.head, key_of(call)))

    async def create(self, call: Write, body: CreateRequest) -> Created:
        return await self._arrivals.create(call, body)

    async def edit(self, call: Write, body: EditRequest) -> BatchResult:
        return await self._library.edit(call, body)

    async def upload(self, call: Write, file: Upload) -> Created:
        return await self._arrivals.upload(call, file)

    async def download(self, call: Call) -> File:
        return await self._library.export(key_of(call))

    def export(self, call: MatterCall) -> AsyncIterator[File]:
        return handed_over(self._database, self._library, call)

    async def erase(self, call: MatterCall) -> None:
        await self._library.erase(call.firm, call.matter)


def _entry(head: store.DocumentInfo) -> Entry:
    changed = datetime.fromtimestamp(head.changed_at, UTC).isoformat(timespec="seconds")
    version = head.key.version_id(head.version)
    return Entry(path=head.key.path, title=head.title, version=version, details={"changed": changed})
