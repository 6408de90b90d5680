"""What differs between SQLite and PostgreSQL: how to connect, and how each kind of transaction begins."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import get_ident

import sqlalchemy as sa

from chambers_core.errors import Invalid, Unavailable

READERS = 4
_POSTGRES_WRITERS = 4


@dataclass(frozen=True)
class Engine:
    pool: sa.Engine
    writers: int
    migrate: str
    read: str
    write: str
    write_alone: str
    """For a write that collided with another. Nothing can collide with this one."""
    kept: dict[int, sa.Connection] | None = None
    """Each thread's connection, where none can go stale. Borrowing one costs a fifth of a small write."""

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        if self.kept is None:
            with self.pool.begin() as connection:
                yield connection
            return
        thread = get_ident()
        connection = self.kept.pop(thread) if thread in self.kept else self.pool.connect()
        try:
            with connection.begin():
                yield connection
        except BaseException:
            # A commit that failed leaves its transaction open, and the pool rolls that back.
            connection.close()
            raise
        self.kept[thread] = connection

    def close(self) -> None:
        for connection in (self.kept or {}).values():
            connection.close()
        self.pool.dispose()


def engine_for(url: sa.URL) -> Engine:
    match url.get_backend_name():
        case "sqlite":
            return _sqlite(url)
        case "postgresql":
            return _postgres(url)
    raise Invalid("That kind of database is not supported; give a postgresql:// URL.")


def _sqlite(url: sa.URL) -> Engine:
    file = Path(url.database or "")
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not file.exists():
            # SQLite gives its log files the mode of the database.
            file.touch(mode=0o600)
    except OSError as error:
        raise Unavailable(
            f"Cannot make the database {file} ({error.strerror}); choose another folder."
        ) from None
    pool = sa.create_engine(url, pool_size=READERS + 1, hide_parameters=True)
    sa.event.listen(pool, "connect", _configure_sqlite)
    alone = "BEGIN IMMEDIATE"
    # SQLite has one writer at a time, and a queue is fairer and quicker than its sleep-and-retry.
    return Engine(pool, writers=1, migrate=alone, read="BEGIN", write=alone, write_alone=alone, kept={})


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # Left to itself, the driver begins a transaction only at the first write, after the reads that led to it.
    connection.isolation_level = None
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _postgres(url: sa.URL) -> Engine:
    """The URL's `schema` keeps one service's tables apart from another's in the same database."""
    schema = '"{}"'.format(str(url.query.get("schema", "public")).replace('"', '""'))
    pool = sa.create_engine(
        url.set(drivername="postgresql+psycopg").difference_update_query(["schema"]),
        pool_size=READERS + _POSTGRES_WRITERS,
        pool_pre_ping=True,
        hide_parameters=True,
        # A prepared statement keeps the plan that suited its table when that was nearly empty.
        connect_args={"connect_timeout": 10, "prepare_threshold": None},
    )
    own = f"SET LOCAL search_path TO {schema}"
    # Every service has this table. LOCK takes no snapshot, so a write sees all that it waited for.
    writing = f"SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; {own}; LOCK alembic_version IN"
    return Engine(
        pool,
        writers=_POSTGRES_WRITERS,
        migrate=(
            "SELECT pg_advisory_xact_lock(hashtext('chambers migrations')); "
            f"CREATE SCHEMA IF NOT EXISTS {schema}; {own}"
        ),
        read=f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; {own}",
        write=f"{writing} ROW SHARE MODE",
        write_alone=f"{writing} EXCLUSIVE MODE",
    )
