"""The adapters that namespaces of files extend."""

from collections.abc import Sequence
from typing import Any, ClassVar

from pydantic import Field, TypeAdapter

from chambers_adapters.cabinet.workshop import Workshop, laid_out
from chambers_adapters.records import contents, store
from chambers_adapters.records.adapter import PAGE_CHARACTERS, OfMatter, Shelved, as_json, shelf_of
from chambers_adapters.records.page_tokens import position_in, token_for
from chambers_adapters.records.record import Record, Shelf
from chambers_adapters.records.values import Body
from chambers_core.database import Database
from chambers_core.errors import ChambersError, Invalid
from chambers_readers.passages import Passage
from chambers_readers.pdf import PDF
from chambers_readers.pictures import jpegs_of
from chambers_vfs.kit import Call, Created, Entry, FileStream, Image, Page

READ_GUIDANCE = (
    "Gives the file's facts as JSON, then its pages, each under an anchor such as [p3], which you cite as "
    "<path>#p3. Only a PDF's or a scan's are printed pages. A scanned page comes as an image. If there is a "
    "`notice`, pass it on, and never guess at what could not be read."
)

_IMAGES_PER_READ = 3
_PASSAGES_PER_READ = 50
_START: TypeAdapter[tuple[int, int]] = TypeAdapter(tuple[int, int])


class PageOptions(Body):
    page: int = Field(1, ge=1, le=10**6, description="The page to start at.")
    images: bool = Field(False, description="Show a PDF's pages as images too, to see signatures or layout.")


class Downloadable(Shelved):
    """Records that each hold a file."""

    def __init__(self, database: Database, workshop: Workshop) -> None:
        super().__init__(database)
        self._workshop = workshop

    async def download(self, call: Call) -> FileStream:
        record = await self._get(call)
        pieces = contents.pieces_of(self._database, call.firm, record.content)
        return FileStream(record.fields["name"], record.fields["media_type"], record.fields["size"], pieces)


class Cabinet(Downloadable):
    """Files that read as pages of text, or as images."""

    listed: ClassVar[tuple[str, ...]] = (
        "media_type",
        "size",
        "pages",
        "description",
        "tags",
        "attachments",
        "notice",
        "author",
        "created",
    )

    async def read(self, call: Call, options: PageOptions, page_token: str) -> Page:
        record = await self._get(call)
        request = (call.path, record.content, options)
        start = position_in(page_token, _START, *request) or (options.page, 0)
        if options.page > max(pages := record.fields["pages"], 1):
            raise Invalid(f"The file has {pages} pages; start at one of those.")
        found = await self._database.read(
            contents.passages_from, call.firm, record.content, start, _PASSAGES_PER_READ + 1
        )
        if options.images and record.fields["media_type"] == PDF:
            found = [each._replace(pictured=True) for each in found]
        shown = _fitting(found[:_PASSAGES_PER_READ])
        images, trouble = await self._images(call, record, [each.page for each in shown if _has_image(each)])
        heading = [] if page_token else [as_json(await self._facts(shelf_of(call), record))]
        return Page(
            text="\n\n".join([*heading, *(_anchored(each, trouble) for each in shown)]),
            version=str(record.version),
            next_page_token=token_for(found[len(shown)][:2], *request) if found[len(shown) :] else "",
            images=tuple(Image(media_type="image/jpeg", data=each) for each in images),
        )

    async def _facts(self, shelf: Shelf, record: Record) -> dict[str, Any]:
        facts = {name: value for name, value in record.fields.items() if name != "sha256"}
        if "attachments" in facts:
            facts["attachments"] = [
                {"path": str(shelf.path_to(each.id)), "name": each.title}
                for each in await self._database.read(store.attachments_of, shelf, record)
            ]
        return facts

    async def _images(self, call: Call, record: Record, pages: Sequence[int]) -> tuple[Sequence[bytes], str]:
        """The pages as images, or why they cannot be had."""
        if not pages:
            return (), ""
        with self._workshop.bench() as bench:
            file = await laid_out(contents.pieces_of(self._database, call.firm, record.content), bench)
            try:
                return await self._workshop.run(jpegs_of, file, record.fields["media_type"], pages), ""
            except ChambersError as error:
                return (), error.message


class MatterCabinet(Cabinet, OfMatter):
    """A matter's files, which also have `stat`."""

    async def stat(self, call: Call) -> Entry:
        shelf, record = shelf_of(call), await self._get(call)
        details = record.fields | await self._facts(shelf, record) | record.stamp
        return Entry(path=call.path, title=record.title, version=str(record.version), details=details)


def created(shelf: Shelf, record: Record) -> Created:
    return Created(path=shelf.path_to(record.id), id=record.id, details=record.fields)


def _has_image(passage: Passage) -> bool:
    return passage.pictured and passage.part == 0


def _fitting(passages: Sequence[Passage]) -> Sequence[Passage]:
    characters = images = 0
    for count, passage in enumerate(passages):
        characters, images = characters + len(passage.text), images + _has_image(passage)
        if characters > PAGE_CHARACTERS or images > _IMAGES_PER_READ:
            return passages[:count]
    return passages


def _anchored(passage: Passage, trouble: str) -> str:
    note = ""
    if _has_image(passage):
        note = (
            f" (Its image cannot be shown. {trouble})" if trouble else " (This page is attached as an image.)"
        )
    return f"[p{passage.page}]{note}\n{passage.text.strip(chr(10))}".rstrip()
