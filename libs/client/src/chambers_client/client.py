"""`Chambers`, from which the clients for a matter, a document, tables, threads and usage are reached."""

import asyncio
import copy
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace
from typing import Any, Self, Unpack

from chambers_client.connection import Address, Connection, Endpoint, Token
from chambers_client.documents import ChambersDocument
from chambers_client.matters import ChambersMatter
from chambers_client.runs import AgentClient
from chambers_client.tables import Tables
from chambers_client.threads import Threads
from chambers_client.uploads import FileSource, UploadOptions, upload_file
from chambers_client.usage import UsageClient
from chambers_core.rpc.paging import iterate_pages
from chambers_core.rpc.retries import with_retries
from chambers_vfs.admin import AuditFilter, AuditRecord
from chambers_vfs.results import Created, Entry, File, Page
from chambers_vfs.search import DEFAULT_LIMIT, SearchResults


class Chambers(AgentClient):
    """Acts as the person or service that `token` names. Failures are `ChambersError`s.

    `address` is the runtime's. It says where the other services are, unless `gateway` and `doc_edit` do.
    `retries` is how often a call is repeated during an outage. A repeated write has the same request id.
    A path may be a string, or anything whose `str` is one.
    """

    def __init__(
        self,
        address: Address,
        token: Token,
        *,
        gateway: Address = "",
        doc_edit: Address = "",
        retries: int = 5,
    ) -> None:
        connection = Connection(Endpoint(address), Endpoint(gateway), Endpoint(doc_edit), token, retries)
        self._owned = [connection.runtime, connection.gateway, connection.doc_edit]
        self._bind(connection)

    def _bind(self, connection: Connection) -> None:
        super().__init__(connection)
        self.vfs = connection.vfs(connection.retries)
        self.tables = Tables(connection)
        self.threads = Threads(connection)
        self.usage = UsageClient(connection)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await asyncio.gather(*(each.close() for each in self._owned))

    def with_token(self, token: Token) -> Self:
        """A client for another person. It uses this one's connections, and needs no closing."""
        other = copy.copy(self)
        other._owned = []
        other._bind(replace(self._connection, token=token))
        return other

    async def create_matter(
        self, firm: str, title: str, *, market: str, jurisdiction: str, request_id: str = "", **more: Any
    ) -> ChambersMatter:
        """The caller is its first member. `more` may be `participants`, `fields` and `attachments`."""
        body = {"title": title, "market": market, "jurisdiction": jurisdiction, **more}
        return self.matter((await self.vfs.create(f"matters://{firm}", body, request_id=request_id)).id)

    def matter(self, id: str | ChambersMatter) -> ChambersMatter:
        return ChambersMatter(self._connection, str(id))

    def document(self, path: object) -> ChambersDocument:
        return ChambersDocument(self._connection, str(path))

    async def read(self, path: object, /, **options: Any) -> Page:
        """All of an item's pages, joined. `options` are the namespace's, such as `view`."""
        stream = iterate_pages(lambda token: self.vfs.read(str(path), options, page_token=token))
        pages = [page async for page in stream]
        images = tuple(image for page in pages for image in page.images)
        return Page(text="".join(page.text for page in pages), version=pages[-1].version, images=images)

    async def list(self, path: object, *, query: str = "") -> Sequence[Entry]:
        """Every entry under a path, or those that have the words of `query`."""
        pages = iterate_pages(lambda token: self.vfs.list(str(path), query=query, page_token=token))
        return [entry async for page in pages for entry in page.entries]

    async def search(self, query: str, *paths: object, limit: int = DEFAULT_LIMIT) -> SearchResults:
        """Find the passages that match best, in these roots, folders and items."""
        return await self.vfs.search(query, *map(str, paths), limit=limit)

    async def upload(self, path: object, source: FileSource, **options: Unpack[UploadOptions]) -> Created:
        """Upload one file to a root, such as `files://inbox`, or to a folder under one."""
        return await upload_file(self._connection, str(path), source, **options)

    async def download(self, path: object) -> File:
        vfs = self._connection.vfs(retries=0)
        return await with_retries(lambda: vfs.download(str(path)), self._connection.retries)

    async def audit(
        self, wanted: AuditFilter | None = None, *, page_size: int = 0
    ) -> AsyncGenerator[AuditRecord, None]:
        """Yield the firm's audit records, newest first. For admins."""
        pages = iterate_pages(lambda token: self.vfs.audit(wanted, page_size=page_size, page_token=token))
        async for page in pages:
            for record in page.records:
                yield record
