"""The Python client for review tables. Get it as `Chambers.tables`."""

import uuid
from collections.abc import AsyncGenerator, Callable, Iterable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

import grpc

from chambers.agent.v1 import tables_pb2 as pb
from chambers.agent.v1.tables_pb2_grpc import TableServiceStub
from chambers_client.connection import Connection
from chambers_core.errors import Invalid
from chambers_core.telemetry.propagation import Metadata

Columns = bytes | Iterable[pb.Column | Mapping[str, Any]]
"""The content of a CSV file, or the columns one by one."""


@dataclass(frozen=True)
class TableSnapshot:
    table: pb.Table
    rows: Sequence[pb.Row]
    """Those whose sources the caller may read, in order."""


class Tables:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._stub = TableServiceStub(connection.runtime.channel)

    async def create(
        self,
        matter: object,
        sources: Iterable[object],
        columns: Columns,
        *,
        title: str = "",
        request_id: str = "",
    ) -> pb.Table:
        """Start a table, with a row for each item at or under `sources`. It fills in the background."""
        request = pb.CreateTableRequest(matter=str(matter), **_additions(sources, columns, title, request_id))
        return (await self._connection.call_runtime(self._stub.CreateTable, request)).table

    async def update(
        self,
        path: str,
        sources: Iterable[object] = (),
        columns: Columns = (),
        *,
        title: str = "",
        remove_columns: Sequence[str] = (),
        rerun: bool = False,
        stop: bool = False,
        request_id: str = "",
    ) -> pb.Table:
        """Add sources or columns. `rerun` redoes the failed, unverified, stale and paused cells.

        `remove_columns` names columns to remove first, with their cells and any corrections.
        """
        if isinstance(remove_columns, str):
            raise Invalid("Give `remove_columns` as a list of names.")
        additions = _additions(sources, columns, title, request_id)
        request = pb.UpdateTableRequest(
            path=path, remove_columns=remove_columns, rerun=rerun, stop=stop, **additions
        )
        return (await self._connection.call_runtime(self._stub.UpdateTable, request)).table

    async def review(
        self, path: str, source: str, column: str, value: str, *, meets: bool | None = None
    ) -> None:
        """Correct a cell, or confirm it by giving the value that it has. An empty value means not found."""
        request = pb.ReviewCellRequest(
            path=path, source=source, column=column, value=value, meets=meets, request_id=str(uuid.uuid4())
        )
        await self._connection.call_runtime(self._stub.ReviewCell, request)

    async def read(self, path: str) -> TableSnapshot:
        """The table as it is now."""
        async with aclosing(self.watch(path)) as snapshots:
            return await anext(snapshots)

    async def wait(self, path: str, progress: Callable[[pb.Table], object] | None = None) -> TableSnapshot:
        """The table once no cell is pending, or its work has paused."""
        async with aclosing(self.watch(path)) as snapshots:
            while True:
                table = (snapshot := await anext(snapshots)).table
                if progress:
                    progress(table)
                if table.paused or not table.pending_cells:
                    return snapshot

    async def watch(self, path: str) -> AsyncGenerator[TableSnapshot, None]:
        """Yield the table now, and again as it changes, without end. It reconnects after a break."""
        rows: dict[str, pb.Row] = {}

        def start(metadata: Metadata) -> "grpc.aio.UnaryStreamCall[Any, pb.WatchTableResponse]":
            # Each new stream sends every row again.
            rows.clear()
            return self._stub.WatchTable(pb.WatchTableRequest(path=path, follow=True), metadata=metadata)

        async with aclosing(self._connection.follow_runtime(start)) as messages:
            async for message in messages:
                rows.update((row.source, row) for row in message.rows)
                for source in message.removed:
                    del rows[source]
                if message.current:
                    yield TableSnapshot(message.table, sorted(rows.values(), key=lambda row: row.number))

    async def export(self, path: str, format: str = "xlsx") -> bytes:
        """The table as an Excel workbook, or as `csv`."""
        request = pb.ExportTableRequest(path=path, format=format)
        chunks = await self._connection.collect_from_runtime(self._stub.ExportTable, request)
        return b"".join(chunk.data for chunk in chunks)

    async def list(self, matter: object) -> Sequence[pb.Table]:
        """The matter's tables, the latest change first."""
        pages = self._connection.page_runtime(self._stub.ListTables, pb.ListTablesRequest, matter=str(matter))
        return [table async for page in pages for table in page.tables]


def _additions(sources: Iterable[object], columns: Columns, title: str, request_id: str) -> dict[str, Any]:
    if isinstance(sources, str) or isinstance(columns, str):
        raise Invalid("Give `sources` as a list of paths, and `columns` as a list or a CSV file's bytes.")
    given = {"columns_csv": columns} if isinstance(columns, bytes) else {"columns": columns}
    return {
        "sources": map(str, sources),
        "title": title,
        "request_id": request_id or str(uuid.uuid4()),
        **given,
    }
