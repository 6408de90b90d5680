"""The gRPC servicer for `TableService`. It calls the `tables` namespace with the person's own token."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

import grpc
import sqlalchemy as sa

from chambers.agent.v1 import tables_pb2 as pb
from chambers.agent.v1.tables_pb2_grpc import TableServiceServicer
from chambers_core.auth.leases import LEASE_SECONDS, Lease, hold_lease
from chambers_core.auth.people import PersonVerifier
from chambers_core.concurrency.limits import ConcurrencyLimiter
from chambers_core.database import Database
from chambers_core.errors import Denied
from chambers_core.rpc.channels import Context, bearer_token
from chambers_runtime.tables import store
from chambers_runtime.tables.columns_csv import parse_columns
from chambers_runtime.tables.model import ReviewRow, ReviewTable, TableKey
from chambers_runtime.tables.sources import RowChecker
from chambers_vfs.client import Vfs
from chambers_vfs.namespaces import TABLES
from chambers_vfs.paths import Path

_POLL_SECONDS = 0.25
_HEARTBEAT_SECONDS = 15
_MESSAGE_BYTES = 2**20


@dataclass(frozen=True)
class TableServicer(TableServiceServicer):
    people: PersonVerifier
    database: Database
    gateway: grpc.aio.Channel
    calls: ConcurrencyLimiter

    async def CreateTable(self, request: pb.CreateTableRequest, context: Context) -> pb.CreateTableResponse:
        firm, vfs = await self._authenticate(context)
        root = Path(TABLES, request.matter)
        created = await vfs.create(root, _parse_additions(request), request_id=request.request_id)
        return pb.CreateTableResponse(table=await self._describe(firm, created.path))

    async def UpdateTable(self, request: pb.UpdateTableRequest, context: Context) -> pb.UpdateTableResponse:
        firm, vfs = await self._authenticate(context)
        key = TableKey.of(firm, Path.parse(request.path))
        body = _parse_additions(request) | {"rerun": request.rerun, "stop": request.stop}
        body["remove_columns"] = list(request.remove_columns)
        await vfs.edit(key.path, body, request_id=request.request_id)
        return pb.UpdateTableResponse(table=await self._describe(firm, key.path))

    async def ReviewCell(self, request: pb.ReviewCellRequest, context: Context) -> pb.ReviewCellResponse:
        firm, vfs = await self._authenticate(context)
        meets = request.meets if request.HasField("meets") else None
        review = {"source": request.source, "column": request.column, "value": request.value, "meets": meets}
        path = TableKey.of(firm, Path.parse(request.path)).path
        await vfs.edit(path, {"review": review}, request_id=request.request_id)
        return pb.ReviewCellResponse()

    async def ListTables(self, request: pb.ListTablesRequest, context: Context) -> pb.ListTablesResponse:
        firm, vfs = await self._authenticate(context)
        listing = await vfs.list(Path(TABLES, request.matter), page_token=request.page_token)
        tables = [await self._describe(firm, entry.path) for entry in listing.entries]
        return pb.ListTablesResponse(tables=tables, next_page_token=listing.next_page_token)

    async def WatchTable(
        self, request: pb.WatchTableRequest, context: Context
    ) -> AsyncIterator[pb.WatchTableResponse]:
        firm, vfs = await self._authenticate(context)
        key, asked_at = TableKey.of(firm, Path.parse(request.path)), time.monotonic()
        await vfs.stat(key.path)

        async def check_access() -> None:
            if key.matter not in (await vfs.matters([key.matter])).visible:
                raise Denied("You no longer have access to the table's matter; ask an admin.")

        hold_lease(Lease(check_access, asked_at + LEASE_SECONDS))
        async for message in _watch(self.database, RowChecker(vfs), key):
            yield message
            if message.current and not request.follow:
                return

    async def ExportTable(
        self, request: pb.ExportTableRequest, context: Context
    ) -> AsyncIterator[pb.ExportTableResponse]:
        firm, vfs = await self._authenticate(context)
        file = await vfs.download(
            TableKey.of(firm, Path.parse(request.path)).path / (request.format or "xlsx")
        )
        yield pb.ExportTableResponse(name=file.name, media_type=file.media_type)
        async for data in file.pieces:
            yield pb.ExportTableResponse(data=data)

    async def _authenticate(self, context: Context) -> tuple[str, Vfs]:
        self.calls.track(context, person := await self.people.verify(token := bearer_token(context)))
        return person.firm, Vfs(self.gateway, token)

    async def _describe(self, firm: str, path: Path) -> pb.Table:
        return _encode_table(await self.database.read(store.get_table, TableKey.of(firm, path)))


async def _watch(
    database: Database, checker: RowChecker, key: TableKey
) -> AsyncIterator[pb.WatchTableResponse]:
    """It polls the database, so any replica can serve it, whichever fills the table."""
    revision, sent, sent_at = 0, set[str](), 0.0
    while True:
        table, changed, sources = await database.read(_load_changes, key, revision)
        if sources is not None or time.monotonic() - sent_at > _HEARTBEAT_SECONDS:
            header, readable = _encode_table(table), set[str]()
            async for batch in checker.filter_batches(changed):
                message = pb.WatchTableResponse(table=header)
                for row in batch:
                    if message.ByteSize() > _MESSAGE_BYTES:
                        yield message
                        message = pb.WatchTableResponse(table=header)
                    message.rows.append(_encode_row(table, row))
                    readable.add(row.source)
                yield message
            kept = (
                (sent if sources is None else sent & sources) - {row.source for row in changed}
            ) | readable
            yield pb.WatchTableResponse(table=header, removed=sent - kept, current=True)
            revision, sent, sent_at = table.revision, kept, time.monotonic()
        await asyncio.sleep(_POLL_SECONDS)


def _load_changes(
    connection: sa.Connection, key: TableKey, revision: int
) -> tuple[ReviewTable, Sequence[ReviewRow], set[str] | None]:
    """Returns the table, its changed rows and, only if anything has changed, all its sources."""
    if (table := store.get_table(connection, key)).revision == revision:
        return table, [], None
    return table, store.get_rows(connection, key, revision), store.get_sources(connection, key)


def _parse_additions(request: pb.CreateTableRequest | pb.UpdateTableRequest) -> dict[str, object]:
    columns = [
        {"name": each.name, "question": each.question, "position": each.position, "choices": [*each.choices]}
        | {"type": each.type or ("choice" if each.choices else "text")}
        for each in request.columns
    ]
    columns += (
        [each.model_dump() for each in parse_columns(request.columns_csv)] if request.columns_csv else []
    )
    return {"title": request.title, "sources": list(request.sources), "columns": columns}


def _encode_table(table: ReviewTable) -> pb.Table:
    message = pb.Table(
        path=str(table.key.path),
        title=table.title,
        columns=[pb.Column(**column.model_dump(mode="json")) for column in table.columns],
        author=table.author,
        row_count=table.row_count,
        pending_cells=table.pending_cells,
        paused=table.paused,
    )
    message.update_time.FromMilliseconds(int(table.updated_at * 1000))
    return message


def _encode_row(table: ReviewTable, row: ReviewRow) -> pb.Row:
    message = pb.Row(source=row.source, title=row.title, number=row.number)
    for column in table.columns:
        cell = row.cells[column.name]
        fields = cell.model_dump(mode="json", exclude={"grant_id", "is_corrected", "is_partial"})
        flags = {"stale": row.is_stale(cell), "corrected": cell.is_corrected, "partial": cell.is_partial}
        message.cells.add(column=column.name, **fields | flags)
    return message
