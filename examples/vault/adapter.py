"""Serves a matter's files for reading and search, with the kit's index and Chambers' file readers."""

import pathlib
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, closing

from chambers_core.database import Database
from chambers_core.errors import Invalid, NotFound
from chambers_core.jobs import Jobs
from chambers_readers.pool import ExtractionPool
from chambers_search.segments import Segment
from chambers_vfs.kit import (
    Adapter,
    AdapterSettings,
    Call,
    Entry,
    Listing,
    NoOptions,
    Page,
    Scope,
    SearchQuery,
    SearchResults,
    serve,
)
from chambers_vfs.kit.index import (
    INDEX_MIGRATIONS,
    IndexItem,
    IndexSource,
    ItemIndex,
    index_root,
    split_for_index,
)

FILES: dict[tuple[str, str], dict[str, pathlib.Path]] = {}  # By firm and matter, and then by name.


class Vault(Adapter):
    name = "vault"
    scope = Scope.MATTER
    owner = "records"
    description = "The matter's signed originals."

    def __init__(self, index: ItemIndex, readers: ExtractionPool) -> None:
        self.index, self.readers = index, readers

    async def read(self, call: Call, options: NoOptions, page_token: str) -> Page:
        name = "/".join(call.path.rest)
        if not (file := FILES.get((call.firm, call.path.scope_ref), {}).get(name)):
            raise NotFound("There is no such file; search for it.")
        passages, _ = await self.readers.read(file, name)
        return Page.of(passages)

    async def list(self, call: Call, query: str, page_token: str) -> Listing:
        if page_token:
            raise Invalid("This list has one page; ask again without a page_token.")
        files = FILES.get((call.firm, call.path.scope_ref), {})
        names = (name for name in files if query.casefold() in name.casefold())
        return Listing(entries=[Entry(path=call.path.root / name, title=name) for name in names])

    async def search(self, call: Call, query: SearchQuery) -> SearchResults:
        files = FILES.get((call.firm, call.path.scope_ref), {})

        async def split(item: IndexItem) -> Sequence[Segment]:
            passages, notice = await self.readers.read(files[item.id], item.title)
            return await split_for_index(item._replace(notice=notice), passages)

        items = [
            IndexItem(name, title=name, version=str(file.stat().st_mtime_ns))
            for name, file in files.items()
            if query.includes(call.path.root / name)
        ]
        return await self.index.search(query, IndexSource(call.firm, index_root(call), split), items)


@asynccontextmanager
async def start(settings: AdapterSettings) -> AsyncIterator[str]:
    with (
        Database(settings.database_url("vault"), INDEX_MIGRATIONS) as database,
        closing(ExtractionPool(settings.data / "scratch")) as readers,
    ):
        index = ItemIndex(database, jobs := Jobs(database))
        async with jobs, index, serve(settings, [Vault(index, readers)], database=database) as address:
            yield address
