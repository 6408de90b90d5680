"""Threads, their runs, and what each run saved."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from chambers_core import search

revision = "runtime_1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "threads",
        *_columns(sa.Text, "firm id person agent scope scope_ref title matters last_run"),
        *_columns(sa.LargeBinary, "prompt"),
        *_columns(sa.Boolean, "from_inbox"),
        *_columns(sa.Integer, "turns"),
        *_columns(sa.Double, "updated_at"),
        sa.Column("expires_at", sa.Double),
        sa.PrimaryKeyConstraint("firm", "id"),
        sa.Index("threads_by_person", "firm", "person", "updated_at"),
        sa.Index("threads_by_expiry", "expires_at"),
    )
    op.create_table(
        "runs",
        *_columns(sa.Text, "firm id thread person state"),
        *_columns(sa.Integer, "number epoch"),
        *_columns(sa.BigInteger, "search_row position"),
        *_columns(sa.Double, "lease_until watched_at"),
        *_columns(sa.Boolean, "cancel_asked"),
        *_columns(sa.LargeBinary, "turn start access opening progress"),
        sa.PrimaryKeyConstraint("firm", "id"),
        sa.UniqueConstraint("firm", "thread", "number"),
        sa.Index("runs_by_search_row", "search_row"),
        _of_a_thread(),
    )
    op.create_table(
        "saves",
        *_columns(sa.Text, "firm thread run"),
        *_columns(sa.Integer, "number"),
        *_columns(sa.BigInteger, "position"),
        *_columns(sa.Boolean, "restarts"),
        *_columns(sa.LargeBinary, "said readings entries events"),
        sa.PrimaryKeyConstraint("firm", "thread", "number"),
        sa.Index("saves_by_run", "firm", "run", "position"),
        _of_a_thread(),
    )
    search.create_index(op.get_bind())


def _columns(kind: Any, names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names.split()]


def _of_a_thread() -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(["firm", "thread"], ["threads.firm", "threads.id"], ondelete="CASCADE")
