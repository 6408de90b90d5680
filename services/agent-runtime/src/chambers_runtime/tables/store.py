"""The SQL of review tables. Each function is one transaction, or part of one."""

import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter

from chambers_core import requests
from chambers_core.errors import NotFound
from chambers_runtime.runs.children import BackgroundParent
from chambers_runtime.runs.storage.tables import table_of
from chambers_runtime.tables.model import Cell, CellState, Column, ReviewRow, ReviewTable, TableKey
from chambers_vfs.namespaces import TABLES
from chambers_vfs.paths import Path

_COLUMNS = TypeAdapter(list[Column])
_CELLS = TypeAdapter(dict[str, Cell])
_CANCELLED: dict[str, Any] = {"columns": "[]", "paused": False}

tables = table_of("review_tables", "firm matter id title author columns revision updated_at")
rows = table_of("review_rows", "firm table_id id source title number revision pending_cells cells")
tasks = table_of("review_tasks", "firm table_id row_id grant_id parent columns parts paused")

PENDING_TASKS = sa.select(*tasks.c["firm", "table_id", "row_id", "grant_id"]).filter_by(paused=False)


@dataclass(frozen=True)
class RowTask:
    """The cells of one row that one request asked for."""

    firm: str
    table_id: str
    row_id: str
    grant_id: str
    parent: BackgroundParent
    columns: list[Column]
    """Empty once it is done or cancelled. All that is then left to do is to delete its runs."""
    parts: int
    """How many runs it has started."""

    @property
    def key(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in ("firm", "table_id", "row_id", "grant_id")}

    @property
    def run_keys(self) -> list[str]:
        return [f"{self.row_id}-{part}" for part in range(1, self.parts + 1)]


def _of(key: TableKey) -> dict[str, str]:
    return {"firm": key.firm, "table_id": key.id}


def add_table(connection: sa.Connection, key: TableKey, author: str) -> None:
    empty = {"title": "", "columns": "[]", "revision": 0, "updated_at": time.time()}
    connection.execute(tables.insert(), vars(key) | empty | {"author": author})


def get_table(connection: sa.Connection, key: TableKey) -> ReviewTable:
    if (found := connection.execute(sa.select(tables).filter_by(**vars(key))).first()) is None:
        raise NotFound(f"There is no such table; list {TABLES}://{key.matter} for those that exist.")
    counts = sa.select(sa.func.count(), sa.func.sum(rows.c.pending_cells)).select_from(rows)
    row_count, pending = connection.execute(counts.filter_by(**_of(key))).one()
    paused = connection.scalar(sa.select(tasks.c.row_id).filter_by(**_of(key), paused=True).limit(1))
    return ReviewTable(
        key=key,
        title=found.title,
        columns=_COLUMNS.validate_json(found.columns),
        author=found.author,
        revision=found.revision,
        updated_at=found.updated_at,
        row_count=row_count,
        pending_cells=pending or 0,
        paused=bool(paused),
    )


def list_tables(connection: sa.Connection, firm: str, matter: str) -> list[tuple[TableKey, str]]:
    """Each table's key and title, the latest change first."""
    query = sa.select(tables.c.id, tables.c.title).filter_by(firm=firm, matter=matter)
    found = connection.execute(query.order_by(tables.c.updated_at.desc(), tables.c.id))
    return [(TableKey(firm, matter, each.id), each.title) for each in found]


def set_definition(connection: sa.Connection, key: TableKey, title: str, columns: list[Column]) -> None:
    values = {"title": title, "columns": _COLUMNS.dump_json(columns).decode()}
    connection.execute(tables.update().filter_by(**vars(key)).values(values))


def get_rows(
    connection: sa.Connection, /, key: TableKey, after_revision: int = 0, **equal: str
) -> list[ReviewRow]:
    query = sa.select(rows).filter_by(**_of(key), **equal).where(rows.c.revision > after_revision)
    return [
        ReviewRow(each.id, each.source, each.title, each.number, _CELLS.validate_json(each.cells))
        for each in connection.execute(query.order_by(rows.c.number))
    ]


def get_sources(connection: sa.Connection, key: TableKey) -> set[str]:
    return set(connection.scalars(sa.select(rows.c.source).filter_by(**_of(key))))


def save_rows(connection: sa.Connection, key: TableKey, changed: Sequence[ReviewRow]) -> None:
    """Adds or replaces the rows, under a new revision of the table."""
    update = (
        tables.update().filter_by(**vars(key)).values(revision=tables.c.revision + 1, updated_at=time.time())
    )
    revision = connection.scalar(update.returning(tables.c.revision))
    if not changed:
        return
    connection.execute(rows.delete().filter_by(**_of(key)).where(rows.c.id.in_([row.id for row in changed])))
    values = [
        _of(key)
        | {"id": row.id, "source": row.source, "title": row.title, "number": row.number, "revision": revision}
        | {"pending_cells": sum(cell.state is CellState.PENDING for cell in row.cells.values())}
        | {"cells": _CELLS.dump_json(row.cells, exclude_defaults=True).decode()}
        for row in changed
    ]
    connection.execute(rows.insert(), values)


def add_tasks(
    connection: sa.Connection, key: TableKey, parent: BackgroundParent, wanted: Mapping[str, list[Column]]
) -> None:
    """`wanted` holds the columns to fill, by row id."""
    common = _of(key) | {
        "grant_id": parent.grant_id,
        "parent": parent.model_dump_json(),
        "parts": 1,
        "paused": False,
    }
    if values := [
        common | {"row_id": row, "columns": _dump_task_columns(columns)} for row, columns in wanted.items()
    ]:
        connection.execute(tasks.insert(), values)


def _dump_task_columns(columns: list[Column]) -> str:
    return _COLUMNS.dump_json(columns, exclude_defaults=True).decode()


def get_tasks(connection: sa.Connection, /, **equal: object) -> list[RowTask]:
    return [
        RowTask(
            each.firm,
            each.table_id,
            each.row_id,
            each.grant_id,
            BackgroundParent.model_validate_json(each.parent),
            _COLUMNS.validate_json(each.columns),
            each.parts,
        )
        for each in connection.execute(sa.select(tasks).filter_by(**equal))
    ]


def update_tasks(connection: sa.Connection, /, equal: Mapping[str, object], **values: Any) -> None:
    connection.execute(tasks.update().filter_by(**equal).values(values))


def cancel_tasks(connection: sa.Connection, /, **equal: object) -> list[RowTask]:
    found = get_tasks(connection, **equal)
    update_tasks(connection, equal, **_CANCELLED)
    return found


def remove_task_columns(connection: sa.Connection, key: TableKey, names: Collection[str]) -> None:
    """A task that has no other column is cancelled. One request's tasks mostly have the same columns."""
    for stored in connection.scalars(sa.select(tasks.c["columns"]).filter_by(**_of(key)).distinct()).all():
        left = [column for column in _COLUMNS.validate_json(stored) if column.name not in names]
        values = {"columns": _dump_task_columns(left)} if left else _CANCELLED
        update_tasks(connection, _of(key) | {"columns": stored}, **values)


def delete_task(connection: sa.Connection, task: RowTask) -> None:
    connection.execute(tasks.delete().filter_by(**task.key))


def get_task_row(connection: sa.Connection, task: RowTask) -> tuple[TableKey, ReviewRow] | None:
    matter = connection.scalar(sa.select(tables.c.matter).filter_by(firm=task.firm, id=task.table_id))
    key = TableKey(task.firm, matter or "", task.table_id)
    return next(((key, row) for row in get_rows(connection, key, id=task.row_id)), None)


def complete_task(connection: sa.Connection, task: RowTask, cells: Mapping[str, Cell]) -> None:
    """Fills only the cells that still wait for this task, so none is written twice or over a person's."""
    if not any(each.columns for each in get_tasks(connection, **task.key)):
        return
    task.parent.add_usage(connection, task.run_keys)
    if found := get_task_row(connection, task):
        key, row = found
        row.cells |= {name: cells[name] for name, cell in row.cells.items() if cell.grant_id == task.grant_id}
        save_rows(connection, key, [row])
    update_tasks(connection, task.key, columns="[]")


def pause_tasks(connection: sa.Connection, task: RowTask) -> None:
    """Pauses all that has the same grant."""
    same_grant = {"firm": task.firm, "table_id": task.table_id, "grant_id": task.grant_id}
    update_tasks(connection, same_grant, paused=True)
    if found := get_task_row(connection, task):
        save_rows(connection, found[0], [])


def delete_sources(connection: sa.Connection, firm: str, matter: str, deleted: Collection[Path]) -> None:
    """Deletes the rows at or under these paths from each of the matter's tables, and cancels their tasks."""
    for key, _ in list_tables(connection, firm, matter):
        found = connection.execute(sa.select(rows.c.id, rows.c.source).filter_by(**_of(key)))
        if ids := [each.id for each in found if _is_under(each.source, deleted)]:
            connection.execute(rows.delete().filter_by(**_of(key)).where(rows.c.id.in_(ids)))
            save_rows(connection, key, [])
        for row_id in ids:
            cancel_tasks(connection, **_of(key), row_id=row_id)


def delete_unanswered_row(connection: sa.Connection, task: RowTask) -> None:
    if found := get_task_row(connection, task):
        key, row = found
        if all(cell.state is CellState.PENDING for cell in row.cells.values()):
            connection.execute(rows.delete().filter_by(**_of(key), id=row.id))
            save_rows(connection, key, [])


def _is_under(source: str, paths: Iterable[Path]) -> bool:
    return any(f"{source}/".startswith(f"{path}/") for path in paths)


def delete_table(connection: sa.Connection, key: TableKey) -> None:
    requests.forget(connection, key.firm, key.path)
    connection.execute(tables.delete().filter_by(**vars(key)))


def erase_matter(connection: sa.Connection, firm: str, matter: str) -> None:
    connection.execute(tables.delete().filter_by(firm=firm, matter=matter))
    requests.forget(connection, firm, Path(TABLES, matter))
