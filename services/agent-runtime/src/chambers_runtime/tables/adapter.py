"""The `tables` namespace. The gateway decides each call on a table, and each read of a row's source."""

import asyncio
import re
import uuid
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import ClassVar

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field

from chambers_core.errors import Denied, Invalid, NotFound
from chambers_core.passages import rendered
from chambers_core.requests import find_result, once
from chambers_runtime.runs.children import BackgroundParent
from chambers_runtime.runs.launcher import RunLauncher
from chambers_runtime.runs.setup import CallerLimits
from chambers_runtime.tables import exports, store, text_view
from chambers_runtime.tables.changes import NewTable, TableChange, TableChanged, TableEdit
from chambers_runtime.tables.filling import AGENT, TableFiller
from chambers_runtime.tables.model import ReviewRow, ReviewTable, TableKey, find_column
from chambers_runtime.tables.sources import RowChecker, find_sources, list_roots
from chambers_vfs.kit import (
    Adapter,
    Call,
    Created,
    Deletion,
    Entry,
    File,
    ForgetCall,
    Listing,
    MatterCall,
    Page,
    Write,
)
from chambers_vfs.namespaces import TABLES
from chambers_vfs.ops import Op, Scope
from chambers_vfs.paths import Path
from chambers_vfs.tickets import Agent

TABLES_PER_PAGE = 50
PAGE_BYTES = 100_000
"""A page ends with the row that passes this."""

_FORMATS = {"xlsx": (exports.to_xlsx, exports.XLSX), "csv": (exports.to_csv, "text/csv")}
_BAD_PAGE_TOKEN = "The page token is not one of ours; give the previous page's, or none to start again."


class TableOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    columns: list[str] = Field([], description="Show only these.")
    where: dict[str, str] = Field(
        {},
        description='A value for each column named, or "" for not found. Rows in doubt there are shown too.',
    )


class TablesAdapter(Adapter):
    name = TABLES
    scope = Scope.MATTER
    owner = "agent-runtime"
    description = "Review tables: a row for each file, and a column for each question."
    guidance: ClassVar = {
        Op.READ: "A cell's quotes come as citations of its source. Copy them: they count as read.",
        Op.CREATE: "Create in tables://<matter>. A model then reads each source whole, in the background. "
        "It sees only that source and the columns, so make each question complete in itself.",
        Op.EDIT: "Adds sources or columns. Only the new cells are computed.",
    }
    examples: ClassVar = {
        Op.CREATE: {
            "title": "<unique>",
            "sources": [],
            "columns": [{"name": "Law", "question": "Which law governs it?"}],
        },
        Op.EDIT: {"title": "Governing law"},
    }

    def __init__(self, launcher: RunLauncher, filler: TableFiller) -> None:
        self._database = launcher.database
        self._launcher = launcher
        self._filler = filler

    async def create(self, call: Write, body: NewTable) -> Created:
        if call.path.rest:
            raise Invalid(f"That path is too long; create the table in {TABLES}://{call.path.scope_ref}.")
        key = TableKey(call.firm, call.path.scope_ref, uuid.uuid4().hex[:16])
        change = await self._prepare(call, key, TableEdit(**dict(body)), [])

        def add(connection: sa.Connection) -> Created:
            store.add_table(connection, key, call.caller.author)
            return Created(path=key.path, id=key.id, details=change.apply(connection).model_dump())

        created = await self._database.write(lambda c: once(c, call.request, Created, lambda: add(c)))
        await self._filler.sync_jobs(call.firm)
        return created

    async def edit(self, call: Write, body: TableEdit) -> TableChanged:
        if body.review and call.caller.run:
            raise Denied("Only a person may correct or confirm a cell; tell the lawyer what you found.")
        if body.remove_columns and call.caller.run:
            raise Denied("Only a person may remove a column; add one under another name.")
        if body.stop and (body.rerun or body.sources or body.columns):
            raise Invalid("The edit both stops and starts work; send `stop` on its own.")
        await self._database.read(store.get_table, key := TableKey.of(call.firm, call.path))
        change = await self._prepare(call, key, body, await self._database.read(body.load_rows, key))
        result = await self._database.write(
            lambda c: once(c, call.request, TableChanged, lambda: change.apply(c))
        )
        await self._filler.sync_jobs(call.firm)
        return result

    async def read(self, call: Call, options: TableOptions, page_token: str) -> Page:
        if not re.fullmatch("[0-9]{0,9}", page_token):
            raise Invalid(_BAD_PAGE_TOKEN)
        table, rows = await self._database.read(_load, TableKey.of(call.firm, call.path))
        filters = [(find_column(table.columns, name), value) for name, value in options.where.items()]
        wanted = {column.name: text_view.parse_filter(column, value) for column, value in filters}
        named = {find_column(table.columns, name).name for name in options.columns}
        columns = [each for each in table.columns if not named or each.name in {*named, *wanted}]
        passages, size, checked, shown, last = [text_view.render_heading(table, columns)], 0, 0, 0, 0
        if not rows:
            return Page.of([*passages, text_view.render_totals(0, 0, hidden=0)], version=table.version)
        checker = await self._open_checker(call)
        # A later page checks too few of the rows to be worth a listing of all.
        listed: dict[str, Entry] = {}
        if not page_token:
            listed, missing = await list_roots(checker.vfs, {row.source for row in rows})
            passages += text_view.render_missing(missing)
        rows = [row for row in rows if row.number > int(page_token or 0)]
        async with aclosing(checker.filter_batches(rows, listed)) as batches:
            async for row in (row async for batch in batches for row in batch):
                if size > PAGE_BYTES:
                    rows = [each for each in rows if each.number <= last]
                    break
                checked, last = checked + 1, row.number
                if text_view.may_match(row, wanted):
                    passages += (lines := list(text_view.render_row(row, columns)))
                    size, shown = size + len(rendered(lines).encode()), shown + 1
            else:
                last = 0
        passages.append(text_view.render_totals(shown, checked - shown, hidden=len(rows) - checked))
        return Page.of(passages, version=table.version, next_page_token=str(last or ""))

    async def stat(self, call: Call) -> Entry:
        return _to_entry(await self._database.read(store.get_table, TableKey.of(call.firm, call.path)))

    async def download(self, call: Call) -> File:
        """`<table>` gives the workbook, and `<table>/csv` the CSV file."""
        if (kind := "/".join(call.path.rest[1:]) or "xlsx") not in _FORMATS:
            raise NotFound("A table has no such format; choose xlsx or csv.")
        key = TableKey.of(call.firm, Path(TABLES, call.path.scope_ref, call.path.rest[:1]))
        table, rows = await self._database.read(_load, key)
        visible = await (await self._open_checker(call)).filter(rows) if rows else []
        return await _to_file(table, visible, kind, text_view.describe_hidden(len(rows) - len(visible)))

    async def export(self, call: MatterCall) -> AsyncIterator[File]:
        for key, _ in await self._database.read(store.list_tables, call.firm, call.matter):
            table, rows = await self._database.read(_load, key)
            content = {
                "title": table.title,
                "author": table.author,
                "columns": [column.model_dump() for column in table.columns],
                "rows": [_describe_row(row) for row in rows],
            }
            yield File.of_json(f"{key.id}.json", content)
            yield replace(await _to_file(table, rows, "csv"), name=f"{key.id}.csv")

    async def erase(self, call: MatterCall) -> None:
        await self._database.erase(store.erase_matter, call.firm, call.matter)

    async def delete(self, call: Write) -> Deletion:
        key = TableKey.of(call.firm, call.path)
        if earlier := await self._database.read(find_result, call.request, Deletion):
            return earlier
        await self._database.read(store.get_table, key)
        await self._database.write(store.cancel_tasks, firm=key.firm, table_id=key.id)
        await self._filler.sync_jobs(call.firm)

        def delete(connection: sa.Connection) -> Deletion:
            store.delete_table(connection, key)
            return Deletion()

        return await self._database.erase(lambda c: once(c, call.request, Deletion, lambda: delete(c)))

    async def forget(self, call: ForgetCall) -> Sequence[Path]:
        deleted = call.firm, call.path.scope_ref, call.sources
        await self._database.write(store.delete_sources, *deleted)
        await self._filler.sync_jobs(call.firm)
        # This comes last, so that it also clears the cancelled runs out of SQLite's files.
        await self._database.erase(store.delete_sources, *deleted)
        return []

    async def list(self, call: Call, query: str, page_token: str) -> Listing:
        if call.path.rest:
            raise NotFound(f"Nothing lies under that path; list {TABLES}://{call.path.scope_ref}.")
        found = await self._database.read(store.list_tables, call.firm, call.path.scope_ref)
        keys = [
            key for key, title in found if all(word in title.casefold() for word in query.casefold().split())
        ]
        if page_token and page_token not in (ids := [key.id for key in keys]):
            raise Invalid(_BAD_PAGE_TOKEN)
        keys = keys[ids.index(page_token) + 1 :] if page_token else keys
        page = await self._database.read(
            lambda c: [store.get_table(c, key) for key in keys[:TABLES_PER_PAGE]]
        )
        token = page[-1].key.id if len(keys) > len(page) else ""
        return Listing(entries=[_to_entry(table) for table in page], next_page_token=token)

    async def _prepare(
        self, call: Call, key: TableKey, edit: TableEdit, rows: Sequence[ReviewRow]
    ) -> TableChange:
        limits = await self._launcher.load_limits(call.caller)
        parent = BackgroundParent(
            person=call.caller.person,
            grant_id=uuid.uuid4().hex,
            first_run_id=limits.first_run_id,
            token_budget=limits.token_budget,
        )
        # Another call may add a row before this edit is applied, so new columns always need a grant.
        if not (edit.sources or edit.rerun or edit.review or (edit.columns and call.path.rest)):
            return TableChange(key, edit, parent, titles={}, versions={}, vetoed={})
        checker = await self._open_grant(call, parent.grant_id, limits)
        titles = await find_sources(checker.vfs, key.matter, edit.sources)
        named = [row for row in rows if edit.rerun or (edit.review and edit.review.source == row.source)]
        versions = {row.source: row.source_version or "" for row in await checker.filter(named)}
        sources = dict.fromkeys([*titles, *(row.source for row in rows if edit.columns)])
        vetoed = {each: why for each in sources if (why := await checker.find_veto(each)) is not None}
        return TableChange(key, edit, parent, titles, versions, vetoed)

    async def _open_checker(self, call: Call) -> RowChecker:
        return await self._open_grant(call, uuid.uuid4().hex, await self._launcher.load_limits(call.caller))

    async def _open_grant(self, call: Call, grant_id: str, limits: CallerLimits) -> RowChecker:
        """The grant can read in the matter only what the caller can."""
        grants, agent = self._launcher.grants, self._launcher.registry.get(AGENT, call.caller.person)
        # Nobody is there to approve a read in the background, so one that needs approval is not made.
        access = {
            name: ops - limits.needs_approval.get(name, frozenset())
            for name, ops in agent.access(await grants.catalogue()).items()
        }
        named = Agent(slug=agent.slug, name=agent.name)
        granted = await grants.open_for_ticket(call.ticket, run_id=grant_id, agent=named, access=access)
        return RowChecker(granted.vfs, limits.vetoes)


def _load(connection: sa.Connection, key: TableKey) -> tuple[ReviewTable, list[ReviewRow]]:
    return store.get_table(connection, key), store.get_rows(connection, key)


def _to_entry(table: ReviewTable) -> Entry:
    details = {
        "columns": [column.name for column in table.columns],
        "rows": table.row_count,
        "pending_cells": table.pending_cells,
        "paused": table.paused,
    }
    return Entry(path=table.key.path, title=table.title, version=table.version, details=details)


def _describe_row(row: ReviewRow) -> dict[str, object]:
    cells = {name: cell.model_dump(exclude={"grant_id"}) for name, cell in row.cells.items()}
    return {"source": row.source, "title": row.title, "cells": cells}


async def _to_file(table: ReviewTable, rows: Sequence[ReviewRow], kind: str, notice: str = "") -> File:
    write, media_type = _FORMATS[kind]
    name = re.sub(r'[\\/:*?"<>|%]', "-", table.title)[:60].strip(". ") or "table"
    return File(f"{name}.{kind}", media_type, await asyncio.to_thread(write, table.columns, rows, notice))
