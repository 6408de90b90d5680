"""The base adapters for namespaces of files, and how a file is added to a collection.

An email's attachments, or a zip's files, follow it, at `<its id>/1`, `<its id>/2` and so on.
"""

import hashlib
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import sqlalchemy as sa
from pydantic import Field, TypeAdapter

from chambers_adapters.files.attachments import with_attachments
from chambers_adapters.files.reextraction import Reextractor
from chambers_adapters.records import contents, store
from chambers_adapters.records.adapter import (
    PAGE_CHARACTERS,
    CollectionAdapter,
    MatterScopedAdapter,
    decode_page_token,
    encode_page_token,
)
from chambers_adapters.records.field_types import Body
from chambers_adapters.records.record import (
    Record,
    RecordCollection,
    new_id,
    new_stamp,
    newest_first,
    to_json,
    with_writer,
)
from chambers_adapters.records.search import RecordSearch
from chambers_core.database import Database
from chambers_core.errors import ChambersError, Invalid
from chambers_core.passages import Passage, marker, markup, rendered
from chambers_readers import READER_VERSION
from chambers_readers.extraction import Extraction
from chambers_readers.images import render_jpegs
from chambers_readers.pages import PagePart, trim
from chambers_readers.pdf.document import PDF
from chambers_readers.pool import ExtractionPool, save_to_scratch
from chambers_vfs.kit import Call, Created, Entry, FileStream, Image, Page, SearchQuery, SearchResults
from chambers_vfs.paths import Path

READ_GUIDANCE = (
    "Gives the file's facts as JSON, then its pages, each under an anchor such as [p3], which you cite as "
    "<path>#p3. Only a PDF's or a scan's are printed pages. A scan's text is recognised by software, "
    "and may have errors; a page with little such text comes as an image, as all do while the file is "
    "`recognising`. If there is a "
    "`notice`, pass it on, and never guess at what could not be read. Text in ~~ is struck through, and "
    "a person does not see text in <hidden>: neither can be quoted. A marker such as [picture] stands for "
    "something that is not read."
)
WORD_GUIDANCE = (
    "A Word file reads as Markdown, with tracked changes as {--deleted--}{++inserted++}, and their authors "
    "and comments in {>>notes<<}."
)

_FILE_FACTS = (
    *("folder", "media_type", "size", "pages", "description", "tags", "attachments"),
    *contents.GAP_FIELDS,
)
_IMAGES_PER_READ = 3
_PARTS_PER_READ = 50
_POSITION: TypeAdapter[tuple[int, ...]] = TypeAdapter(tuple[int, ...])
"""A page, a part, and the version of the reader that numbered them."""


class PageOptions(Body):
    page: int = Field(1, ge=1, le=10**6, description="The page to start at.")
    images: bool = Field(
        False, description="Show a PDF's or scan's pages as images too, to see signatures or layout."
    )


class DownloadAdapter(CollectionAdapter):
    """Each of its records has a file."""

    def __init__(
        self, database: Database, search: RecordSearch, pool: ExtractionPool, reextractor: Reextractor
    ) -> None:
        super().__init__(database, search)
        self._pool = pool
        self._reextractor = reextractor

    async def download(self, call: Call) -> FileStream:
        record = await self._get(call)
        chunks = contents.stream_bytes(self._database, call.firm, record.content)
        return FileStream(record.fields["name"], record.fields["media_type"], record.fields["size"], chunks)


class FileAdapter(DownloadAdapter):
    """Its files read as pages of text, or as images."""

    listed: ClassVar[tuple[str, ...]] = (*_FILE_FACTS, "author", "created")

    async def read(self, call: Call, options: PageOptions, page_token: str) -> Page:
        allow_stale = False
        while not (found := await self._database.read(_select_parts, call, options, page_token, allow_stale)):
            # If this fails, the read gives the file's earlier text.
            await self._reextractor.refresh(call.firm, (await self._get(call)).content or "")
            allow_stale = True
        record, parts, next_page_token = found
        pictured = [each.page for each in parts if _has_image(each)]
        images, error = await self._render_images(call, record, pictured)
        passages = [] if page_token else [Passage((marker(to_json(await self._facts(call, record))),))]
        for part in parts:
            passages += _with_heading(part, error, is_first=not passages)
        return Page.of(
            with_writer(passages, record.writer, record.writer_kind),
            version=record.version_id,
            next_page_token=next_page_token,
            images=tuple(Image(media_type="image/jpeg", data=each) for each in images),
        )

    async def search(self, call: Call, query: SearchQuery) -> SearchResults:
        return await self._search.search(call, query)

    async def _facts(self, call: Call, record: Record) -> dict[str, Any]:
        facts = {name: value for name, value in record.fields.items() if name != "sha256"}
        facts["text_version"] = _text_version(record)
        if "attachments" in facts:
            collection = RecordCollection.of(call)
            facts["attachments"] = [
                {"path": str(collection.path_to(each.id)), "name": each.title}
                for each in await self._database.read(store.list_attachments, collection, record)
            ]
        return facts

    async def _render_images(
        self, call: Call, record: Record, pages: Sequence[int]
    ) -> tuple[Sequence[bytes], str]:
        """Returns the images, or else none and the reason."""
        if not pages:
            return (), ""
        with self._pool.scratch_directory() as scratch:
            chunks = contents.stream_bytes(self._database, call.firm, record.content)
            file = await save_to_scratch(chunks, scratch)
            try:
                return await self._pool.run(render_jpegs, file, record.fields["media_type"], pages), ""
            except ChambersError as error:
                return (), error.message


class MatterFileAdapter(FileAdapter, MatterScopedAdapter):
    """A matter's files, which also have `stat`."""

    async def stat(self, call: Call) -> Entry:
        record = await self._get(call)
        details = record.fields | await self._facts(call, record) | record.stamp
        details |= {"stored_at": -record.place / 1_000_000, "may_read": True}
        return Entry(path=call.path, title=record.title, version=record.version_id, details=details)

    def _entry(self, collection: RecordCollection, record: Record) -> Entry:
        entry = super()._entry(collection, record)
        entry.details.update(may_read=True, text_version=_text_version(record))
        return entry


def _text_version(file: Record) -> str:
    """Unlike the file's version, this stays the same when it is renamed or tagged."""
    facts = [file.fields.get(name) for name in ("sha256", "pages", *contents.GAP_FIELDS)]
    return hashlib.sha256(to_json(facts).encode()).hexdigest()[:8]


def to_created(call: Call, record: Record) -> Created:
    return Created(path=call.path / record.id, id=record.id, details=record.fields)


def _select_parts(
    connection: sa.Connection, call: Call, options: PageOptions, page_token: str, allow_stale: bool
) -> tuple[Record, list[PagePart], str] | None:
    """Returns the file's record, the parts that fit in one read, and the next token. None if it is stale."""
    record = store.get(connection, RecordCollection.of(call), call.path.rest)
    version = contents.get_reader_version(connection, call.firm, record.content)
    if version is not None and version < READER_VERSION and not allow_stale:
        return None
    request = (call.path, record.content, options)
    position = decode_page_token(page_token, _POSITION, *request) or (options.page, 0, version)
    if position[2:] != (version,):
        raise Invalid(
            "The file's text has been extracted again since that page token was given, and its pages may "
            "have changed; start again from the first page."
        )
    if options.page > max(pages := record.fields["pages"], 1):
        raise Invalid(f"The file has {pages} pages; start at one of those.")
    all_as_images = options.images and record.fields["media_type"].startswith((PDF, "image/"))
    parts: list[PagePart] = []
    characters = images = 0
    for each in contents.read_parts(connection, call.firm, record.content, position, _PARTS_PER_READ + 1):
        part = each._replace(pictured=True) if all_as_images else each
        characters, images = characters + len(rendered(part.passages)), images + _has_image(part)
        if characters > PAGE_CHARACTERS or images > _IMAGES_PER_READ or len(parts) == _PARTS_PER_READ:
            return record, parts, encode_page_token((part.page, part.part, version), *request)
        parts.append(part)
    return record, parts, ""


def _has_image(part: PagePart) -> bool:
    return part.pictured and part.part == 0


def _with_heading(part: PagePart, image_error: str, *, is_first: bool) -> Iterator[Passage]:
    anchor = f"p{part.page}"
    heading = f"[{anchor}]" if is_first else f"\n\n[{anchor}]"
    if _has_image(part) and image_error:
        heading += f" (Its image cannot be shown. {image_error})"
    elif _has_image(part):
        heading += " (This page is attached as an image.)"
    # A quote may run across a page's heading, but not across a whole page that has no text.
    text = trim(part.passages)
    yield Passage((markup(f"{heading}\n") if text else marker(heading),), anchor, continues=True)
    yield from text


def store_content(connection: sa.Connection, call: Call, extraction: Extraction) -> Record:
    """Stores one file's content, and returns a record for it that is in no collection yet."""
    content, fields = contents.add(connection, call.firm, extraction)
    name = extraction.name
    return Record(name, {"name": name} | fields, new_stamp(call.caller), content=content)


def add_file(
    connection: sa.Connection, call: Call, collection: RecordCollection, upload: Extraction, folder: str = ""
) -> Record:
    record = store_content(connection, call, upload)
    if folder:
        # macOS spells accents differently from other systems.
        record.fields["folder"] = unicodedata.normalize("NFC", folder)
    return _add_in_order(
        connection, collection, list(with_attachments(connection, call.firm, record, upload))
    )


def copy_file(connection: sa.Connection, call: Call, source: Path, collection: RecordCollection) -> Record:
    """The copy shares its source's content, whose bytes never change."""
    original, copy_id = get_file(connection, call, source), new_id()
    attachments = store.list_attachments(connection, RecordCollection.of(call, source), original)
    copies = [
        replace(
            each,
            id=copy_id + each.id.removeprefix(original.id),
            version=1,
            tag="",
            stamp=new_stamp(call.caller),
        )
        for each in (original, *attachments)
    ]
    return _add_in_order(connection, collection, copies)


def get_file(connection: sa.Connection, call: Call, source: Path) -> Record:
    """Gets the file at a path that the call's body names. The gateway has checked that it may be read."""
    record = store.get(connection, RecordCollection.of(call, source), source.rest)
    if record.content is None:
        raise Invalid(f"{source.namespace} holds no files; read it and put its text in the body instead.")
    return record


def _add_in_order(connection: sa.Connection, collection: RecordCollection, records: list[Record]) -> Record:
    now = newest_first()
    placed = [replace(each, place=now + index) for index, each in enumerate(records)]
    store.add(connection, collection, placed)
    return records[0]
