"""The runtime's tables. What a person or a model wrote is kept as bytes, since text columns refuse NUL."""

from pathlib import Path

import sqlalchemy as sa

MIGRATIONS = Path(__file__).with_name("migrations")


def _table(name: str, columns: str) -> sa.TableClause:
    return sa.table(name, *map(sa.column, columns.split()))


threads = _table(
    "threads",
    "firm id person agent scope scope_ref title prompt matters from_inbox "
    "last_run turns updated_at expires_at",
)
runs = _table(
    "runs",
    "firm id thread number person search_row turn start access opening "
    "state epoch lease_until cancel_asked watched_at position progress",
)
saves = _table("saves", "firm thread number run position restarts entries events readings said")


def matching(table: sa.TableClause, columns: str) -> list[sa.ColumnElement[bool]]:
    """For a statement that is built once: each column equals the parameter of its name."""
    return [table.c[name] == sa.bindparam(name) for name in columns.split()]
