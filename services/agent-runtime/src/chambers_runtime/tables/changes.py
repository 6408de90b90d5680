"""The bodies that make and change a table, and the transactions that apply them."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

import sqlalchemy as sa
from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

from chambers_core.errors import Conflict, Invalid, NotFound, TooLarge
from chambers_runtime.runs.children import BackgroundParent
from chambers_runtime.tables import store
from chambers_runtime.tables.model import (
    MAX_COLUMNS,
    MAX_ROWS,
    Cell,
    CellState,
    Column,
    ReviewRow,
    TableKey,
    find_column,
    one_line,
)

_DEFAULT_TITLE = "Review table"
_STOPPED = "The work was stopped before this cell was answered."

# Plain text, because the gateway would send a `Path`'s bytes with the call.
Sources = Annotated[
    list[str],
    Field(
        max_length=MAX_ROWS, description="Such as files://<matter>, files://<matter>/<folder> or one item."
    ),
]
Title = Annotated[str, Field(max_length=200), AfterValidator(one_line)]


class NewTable(BaseModel):
    model_config = ConfigDict(extra="forbid")

    title: Title = ""
    sources: Sources
    columns: list[Column] = Field(min_length=1, max_length=MAX_COLUMNS)


class CellReview(BaseModel):
    model_config = ConfigDict(extra="forbid")

    source: str
    column: str
    value: str
    meets: bool | None = None


class TableEdit(BaseModel):
    model_config = ConfigDict(extra="forbid")

    title: Title = ""
    sources: Sources = []
    columns: list[Column] = Field([], max_length=MAX_COLUMNS)
    rerun: bool = Field(False, description="Redo the cells that failed, or are unverified, stale or paused.")
    stop: bool = False
    review: SkipJsonSchema[CellReview | None] = None
    """For people only, so agents are not shown it."""
    remove_columns: SkipJsonSchema[list[str]] = Field([], max_length=MAX_COLUMNS)
    """Also for people only, since it deletes their corrections."""

    def load_rows(self, connection: sa.Connection, key: TableKey) -> list[ReviewRow]:
        """The rows that it may change. A correction alone changes one."""
        if self.review and self == TableEdit(review=self.review):
            return store.get_rows(connection, key, source=self.review.source)
        return store.get_rows(connection, key)


class TableChanged(BaseModel):
    added_rows: int = 0
    started_cells: int = 0


@dataclass(frozen=True)
class TableChange:
    """An edit, with all that had to be fetched before its transaction."""

    key: TableKey
    edit: TableEdit
    parent: BackgroundParent
    titles: Mapping[str, str]
    """The title of each item under the edit's sources, by path."""
    versions: Mapping[str, str]
    """The current version of each source that the edit reruns or reviews, if the caller may read it."""
    vetoed: Mapping[str, str]
    """Why the calling agent's hooks refuse a read, by source."""

    def apply(self, connection: sa.Connection) -> TableChanged:
        table, rows = store.get_table(connection, self.key), self.edit.load_rows(connection, self.key)
        removed = {find_column(table.columns, name).name for name in self.edit.remove_columns}
        kept = [column for column in table.columns if column.name not in removed]
        columns = _merge_columns(kept, self.edit.columns)
        store.set_definition(connection, self.key, self.edit.title or table.title or _DEFAULT_TITLE, columns)
        before = {row.id: dict(row.cells) for row in rows}
        for row in rows:
            row.source_version = self.versions.get(row.source)
            row.cells = {name: cell for name, cell in row.cells.items() if name not in removed}
        if removed:
            store.remove_task_columns(connection, self.key, removed)
        if self.edit.review:
            self._review(self.edit.review, rows, columns)
        if self.edit.stop or self.edit.rerun:
            self._cancel_work(connection, rows)
        rows += (added := self._new_rows(rows))

        wanted = {row.id: due for row in rows if (due := [c for c in columns if self._is_due(row, c)])}
        for row in rows:
            due, cell = wanted.get(row.id, []), Cell(state=CellState.PENDING, grant_id=self.parent.grant_id)
            if due and row.source in self.vetoed:
                cell = Cell(state=CellState.FAILED, reason=self.vetoed[row.source])
                del wanted[row.id]
            row.cells |= {column.name: cell for column in due}
        store.save_rows(connection, self.key, [row for row in rows if row.cells != before.get(row.id)])
        store.add_tasks(connection, self.key, self.parent, wanted)
        return TableChanged(added_rows=len(added), started_cells=sum(map(len, wanted.values())))

    def _new_rows(self, rows: Sequence[ReviewRow]) -> list[ReviewRow]:
        new = self.titles.keys() - {row.source for row in rows}
        if len(rows) + len(new) > MAX_ROWS:
            raise TooLarge(f"A table has at most {MAX_ROWS:,} rows; make one for each folder.")
        ordered = sorted(new, key=lambda source: (self.titles[source].casefold(), source))
        return [
            ReviewRow(uuid.uuid4().hex, source, self.titles[source], number)
            for number, source in enumerate(ordered, rows[-1].number + 1 if rows else 1)
        ]

    def _is_due(self, row: ReviewRow, column: Column) -> bool:
        if (cell := row.cells.get(column.name)) is None:
            return True
        if not self.edit.rerun or cell.reviewed_by or row.source_version is None:
            return False
        return cell.state in (CellState.FAILED, CellState.UNVERIFIED) or row.is_stale(cell)

    def _cancel_work(self, connection: sa.Connection, rows: Sequence[ReviewRow]) -> None:
        """A rerun cancels only the paused tasks, whose cells it then starts under its own grant."""
        which = {} if self.edit.stop else {"paused": True}
        cancelled = store.cancel_tasks(connection, firm=self.key.firm, table_id=self.key.id, **which)
        grants, stopped = {task.grant_id for task in cancelled}, Cell(state=CellState.FAILED, reason=_STOPPED)
        for row in rows:
            row.cells |= {name: stopped for name, cell in row.cells.items() if cell.grant_id in grants}

    def _review(self, review: CellReview, rows: Sequence[ReviewRow], columns: list[Column]) -> None:
        row = next((each for each in rows if each.source == review.source), None)
        if row is None or row.source_version is None:
            raise NotFound("The table has no row for that source that you may read; check its path.")
        column = find_column(columns, review.column)
        if review.meets is not None and not column.position:
            raise Invalid("That column has no position; leave `meets` out.")
        value = column.parse_value(review.value) if review.value.strip() else ""
        old = row.cells.get(column.name, Cell(state=CellState.PENDING))
        is_same = value == old.value and old.state not in (CellState.PENDING, CellState.FAILED)
        meets = old.meets if review.meets is None and is_same else review.meets
        # A quote that supported the model's value, or an older version, is no evidence for the person's.
        is_supported = is_same and not row.is_stale(old)
        row.cells[column.name] = Cell(
            state=CellState.ANSWERED if value else CellState.NOT_FOUND,
            value=value,
            citations=old.citations if is_supported else [],
            meets=meets,
            reason=old.reason if is_supported and old.state is not CellState.UNVERIFIED else "",
            version=row.source_version,
            reviewed_by=self.parent.person.name,
            is_corrected=old.is_corrected or not is_same or meets != old.meets,
        )


def _merge_columns(old: Sequence[Column], new: Sequence[Column]) -> list[Column]:
    merged = {column.name.casefold(): column for column in old}
    for number, column in enumerate(new, 1):
        if merged.setdefault(column.name.casefold(), column) != column:
            raise Conflict(
                f"Column {number} has the name of a different column; rename it, or remove the old one."
            )
    if not merged:
        raise Invalid("A table needs at least one column; add another, or delete the table.")
    if len(merged) > MAX_COLUMNS:
        raise TooLarge(f"A table has at most {MAX_COLUMNS} columns; put the rest in another table.")
    return list(merged.values())
