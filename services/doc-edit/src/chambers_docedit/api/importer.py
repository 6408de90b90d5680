"""Adds documents to a matter: from an uploaded Word file, from Markdown, or as a copy of a precedent."""

import asyncio
import re
from typing import Annotated, Any, Literal, Self

import sqlalchemy as sa
from pydantic import AfterValidator, Field, model_validator

from chambers_core.database import Database
from chambers_core.errors import Invalid
from chambers_core.fingerprints import Fingerprints
from chambers_core.requests import find_result
from chambers_docedit.api.history import match_authors
from chambers_docedit.api.service import DocumentService
from chambers_docedit.engine.create.new_document import DocumentSpec
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.outgoing.redline import Origin
from chambers_docedit.engine.planner.schema import NonBlankText, ShortText, StrictModel, Text, field_error
from chambers_docedit.storage import provenance, store
from chambers_docedit.storage.deletion import COPIED_FROM
from chambers_docedit.storage.history import ORIGIN
from chambers_docedit.storage.keys import NAMESPACE, DocumentKey
from chambers_docedit.storage.store import IS_ORIGINAL, DocumentContent, NewVersion
from chambers_docedit.workers import Workers, is_large
from chambers_docedit.yjs.conversion import import_new_document, import_word_file, list_digests
from chambers_vfs.kit import Created, Upload, Write
from chambers_vfs.namespaces import INBOX
from chambers_vfs.paths import Path
from chambers_word.ids import suggestion_number
from chambers_word.opc.identity import list_authors
from chambers_word.tree import SuggestionSource

_WORD_EXTENSION = re.compile(r"(?<=.)\.do[ct][xm]?$", re.IGNORECASE)
_NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f<>:"/\\|?*]')
_MAX_FIELDS = 1000

CREATE_GUIDANCE = (
    "Makes a new Word document in documents://<matter>, and returns its path. To change one, use `edit`.\n"
    "- {title, markdown} drafts one from nothing. The title names the file and is not printed. A blank line "
    "separates paragraphs, and a single line end is a line break, as in an address. Headings, lists and "
    "tables become Word's own; nest a numbered list for (a) and (i).\n"
    "- {title, from_path, fields?, markdown?} copies a precedent, a Word upload or a document, with its "
    "tracked changes accepted and without its comments, hidden text or metadata. Its visible text stays, so "
    "read the copy for an earlier client's names. `fields` fills each {name} or [Name] as a tracked change "
    "of yours, which `refine` can change. Read the source for the names: an unknown key refuses the whole "
    "call. `markdown` takes the place of the paragraph {body}, as on a letterhead.\n"
    "- {title, from_path, keep_changes: true, origin, our_authors?} brings in one of this matter's Word "
    "files as it is, with its tracked changes pending and its comments. Use it for anything that the other "
    "side sent, since a copy would accept their changes.\n"
    "A copy's details have `content_version_id`, `filled` (suggestion ids by key), `placeholders_left`, "
    "`omitted` (what could not be copied safely) and `barely_visible` (what was copied but is easy to miss). "
    "Tell the lawyer of the last three, and pass on any `notice`, which says what was accepted and left out. "
    "Never invent a value."
)


def _collapse_whitespace(title: str) -> str:
    return " ".join(title.split())


class CreateRequest(StrictModel):
    title: Annotated[NonBlankText, Field(max_length=200), AfterValidator(_collapse_whitespace)]
    """What the document is listed as, and its file's name."""
    from_path: Path | None = None
    """The Word file or document to copy. A copy has its changes accepted, and no comments."""
    fields: Annotated[dict[ShortText, Text], Field(max_length=_MAX_FIELDS)] | None = None
    """With from_path: plain text for each placeholder, by its inner text without the brackets."""
    markdown: NonBlankText | None = None
    """The whole text or, with from_path, what replaces {body}."""
    keep_changes: bool = False
    """Bring from_path in as it is, with its tracked changes pending."""
    origin: Literal["theirs", "ours", "unknown"] | None = None
    """With keep_changes: `theirs` if the other side sent this file, `ours` if they have not seen it."""
    our_authors: list[ShortText] = Field(default=[], max_length=100)
    """With keep_changes: the names that the firm's own earlier changes have in the file."""

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if self.from_path is None and self.markdown is None:
            raise field_error("give markdown, from_path, or both")
        if self.from_path is None and self.fields is not None:
            raise field_error("fields goes only with from_path")
        if self.keep_changes and (self.fields or self.markdown or not self.origin):
            raise field_error("keep_changes takes from_path and origin, and no fields or markdown")
        if not self.keep_changes and (self.origin or self.our_authors):
            raise field_error("origin and our_authors go only with keep_changes")
        return self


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
        content, document = await self._import(call, _WORD_EXTENSION.sub("", file.name), package)
        return await self._store(call, key, content, NewVersion("upload", call.caller), {}, {}, document)

    async def create(self, call: Write, request: CreateRequest) -> Created:
        key = DocumentKey.generate(call.firm, call.path)
        if first := await self._database.read(find_result, call.request, Created):
            return first
        if request.keep_changes and request.from_path:
            return await self._bring_in(call, key, request, request.from_path)
        source = SuggestionSource.AGENT if call.caller.run else SuggestionSource.PERSON
        spec = DocumentSpec(request.markdown, request.fields or {}, call.caller.author, source)
        inherited: Fingerprints = {}
        if request.from_path is None:
            new = await self._workers.convert_in_thread(call.firm, import_new_document, None, spec)
        else:
            precedent = await self._read_precedent(call, request.from_path)
            new = await self._workers.convert(call.firm, import_new_document, precedent, spec)
            inherited = await self._inherit_fingerprints(call, request.from_path, precedent)
        package, extension, update, report = new
        content = DocumentContent(request.title, _file_name(request.title, extension), package, update)
        suggestions = sorted((each for ids in report.filled.values() for each in ids), key=suggestion_number)
        facts = {ORIGIN: Origin.OURS, **({COPIED_FROM: str(request.from_path)} if request.from_path else {})}
        version = NewVersion("create", call.caller, suggestions, report.explanations, details=facts)
        details = {
            **report.cleanup.details(str(call.path)),
            "content_version_id": key.version_id(1),
            "filled": report.filled,
            "placeholders_left": report.placeholders_left,
            "omitted": report.omitted,
            "barely_visible": report.barely_visible,
        }
        return await self._store(call, key, content, version, details, inherited)

    async def _bring_in(self, call: Write, key: DocumentKey, request: CreateRequest, path: Path) -> Created:
        """Nothing is removed from the file, so it must not be another client's, or hold our own work."""
        if path.namespace == NAMESPACE:
            raise Invalid("That is already a working document; edit it, or copy it without keep_changes.")
        if path.scope_ref not in (call.path.scope_ref, INBOX):
            raise Invalid("keep_changes is only for this matter's own files; copy any other without it.")
        package = await self._read_precedent(call, path)
        content, document = await self._import(call, request.title, package)
        authors = await self._workers.convert(call.firm, list_authors, package)
        ours, is_original = match_authors(authors, request.our_authors), call.files[path].is_original
        origin = Origin.UNKNOWN if request.origin == "unknown" else Origin(str(request.origin))
        facts = {ORIGIN: origin, "our_authors": ours, COPIED_FROM: str(path), IS_ORIGINAL: is_original}
        details = {"content_version_id": key.version_id(1), "authors": authors, "our_authors": ours}
        inherited = {} if is_original else await self._inherit_fingerprints(call, path, package)
        version = NewVersion("create", call.caller, details=facts)
        return await self._store(call, key, content, version, details, inherited, document)

    async def _import(
        self, call: Write, title: str, package: bytes
    ) -> tuple[DocumentContent, EditableDocument | None]:
        in_thread = not await is_large(package)
        run = self._workers.convert_in_thread if in_thread else self._workers.run_in_process
        extension, update, document = await run(call.firm, import_word_file, package, in_thread)
        return DocumentContent(title, _file_name(title, extension), package, update), document

    async def _store(
        self,
        call: Write,
        key: DocumentKey,
        content: DocumentContent,
        version: NewVersion,
        details: dict[str, Any],
        inherited: Fingerprints,
        document: EditableDocument | None = None,
    ) -> Created:
        created = Created(path=key.path, id=key.document, details=details)

        def add(connection: sa.Connection) -> Created:
            stored = store.create_document(connection, key, content, version, call.request, created)
            if stored is created:
                provenance.add(connection, key, inherited)
            return stored

        if (stored := await self._database.write(add)) is created and document:
            await self._service.keep_open(key, document)
        return stored

    async def _inherit_fingerprints(self, call: Write, source: Path, package: bytes) -> Fingerprints:
        """An agent's words stay its own in another matter. A precedent's do not become the agent's."""
        known: Fingerprints = {}
        if source.scope_ref != call.path.scope_ref:
            known = await self._database.read(provenance.of_matter, call.firm, source.scope_ref)
        if not (known or call.caller.run):
            return {}
        digests = await self._workers.convert(call.firm, list_digests, package)
        return {each: known.get(each, (0, [])) for each in digests if call.caller.run or each in known}

    async def _read_precedent(self, call: Write, path: Path) -> bytes:
        if path.namespace == NAMESPACE:
            return (await self._service.export(DocumentKey.from_path(call.firm, path))).content
        if path not in call.files:
            raise Invalid("The file at from_path did not come with the call; send it through the gateway.")
        return await call.files[path].read()


def _file_name(title: str, extension: str) -> str:
    return f"{_NOT_IN_FILE_NAMES.sub('-', title)}.{extension}"
