"""What differs between SQLite and PostgreSQL: connecting, beginning transactions and purging deleted rows."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import get_ident

import sqlalchemy as sa
from sqlalchemy.engine.interfaces import DBAPICursor

from chambers_core import search
from chambers_core.errors import Invalid, Unavailable

READERS = 4
_POSTGRES_WRITERS = 4
_CHECKPOINT_TIMEOUT_SECONDS = 5


@dataclass(frozen=True)
class DatabaseBackend:
    """A connection pool, and the SQL that begins each kind of transaction."""

    engine: sa.Engine
    writers: int
    begin_migration: str
    begin_read: str
    begin_write: str
    begin_exclusive_write: str
    """Used to retry a write that conflicted with another. Nothing can conflict with this one."""
    thread_connections: dict[int, sa.Connection] | None = None
    """One for each thread, if connections cannot go stale. A pool checkout costs a fifth of a small write."""

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        if (connections := self.thread_connections) is None:
            with self.engine.begin() as connection:
                yield connection
            return
        thread = get_ident()
        connection = connections.pop(thread) if thread in connections else self.engine.connect()
        try:
            with connection.begin():
                yield connection
        except BaseException:
            # A failed commit leaves its transaction open, and the pool rolls that back.
            connection.close()
            raise
        connections[thread] = connection

    def purge_deleted_rows(self) -> None:
        """Rewrite SQLite's files. PostgreSQL could do that only by locking out every firm, so it does not."""
        if self.engine.dialect.name != "sqlite":
            return
        try:
            with closing(self.engine.raw_connection()) as connection, closing(connection.cursor()) as cursor:
                cursor.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [search.TABLE])
                if cursor.fetchall():
                    cursor.execute(f"INSERT INTO {search.TABLE} ({search.TABLE}) VALUES ('optimize')")
                # `secure_delete` would miss the copies that a row leaves behind when it moves between pages.
                cursor.execute("VACUUM")
                _truncate_wal(cursor)
        except sqlite3.OperationalError as error:
            raise Unavailable(
                f"The database cannot be rewritten ({error}); fix that, and erase again."
            ) from None

    def close(self) -> None:
        for connection in (self.thread_connections or {}).values():
            connection.close()
        self.engine.dispose()


def create_backend(url: sa.URL) -> DatabaseBackend:
    match url.get_backend_name():
        case "sqlite":
            return _create_sqlite(url)
        case "postgresql":
            return _create_postgres(url)
    raise Invalid("That kind of database is not supported; give a postgresql:// URL.")


def _create_sqlite(url: sa.URL) -> DatabaseBackend:
    file = Path(url.database or "")
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not file.exists():
            # SQLite gives its log files the same mode as the database.
            file.touch(mode=0o600)
    except OSError as error:
        raise Unavailable(
            f"Cannot make the database {file} ({error.strerror}); choose another folder."
        ) from None
    engine = sa.create_engine(url, pool_size=READERS + 1, hide_parameters=True)
    sa.event.listen(engine, "connect", _configure_sqlite)
    return DatabaseBackend(
        engine,
        # SQLite has one writer at a time, and a queue is fairer and quicker than its sleep-and-retry.
        writers=1,
        begin_migration="BEGIN IMMEDIATE",
        begin_read="BEGIN",
        begin_write="BEGIN IMMEDIATE",
        begin_exclusive_write="BEGIN IMMEDIATE",
        thread_connections={},
    )


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # By default the driver begins a transaction only at the first write, after the reads that led to it.
    connection.isolation_level = None
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _truncate_wal(cursor: DBAPICursor) -> None:
    # SQLite waits for readers and writers, but gives up at once if another connection is checkpointing.
    deadline = time.monotonic() + _CHECKPOINT_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        [(is_busy, *_)] = cursor.fetchall()
        if not is_busy:
            return
        time.sleep(0.01)
    raise Unavailable("A backup or another reader holds the database's log; erase again when it is done.")


def _create_postgres(url: sa.URL) -> DatabaseBackend:
    """The URL's `schema` parameter separates one service's tables from another's in the same database."""
    schema = '"{}"'.format(str(url.query.get("schema", "public")).replace('"', '""'))
    engine = sa.create_engine(
        url.set(drivername="postgresql+psycopg").difference_update_query(["schema"]),
        pool_size=READERS + _POSTGRES_WRITERS,
        pool_pre_ping=True,
        hide_parameters=True,
        # A prepared statement would keep the plan that suited its table when that was nearly empty.
        connect_args={"connect_timeout": 10, "prepare_threshold": None},
    )
    use_schema = f"SET LOCAL search_path TO {schema}"
    # Every service has this table. LOCK takes no snapshot, so a write sees everything that it waited for.
    lock = f"SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; {use_schema}; LOCK alembic_version IN"
    return DatabaseBackend(
        engine,
        writers=_POSTGRES_WRITERS,
        begin_migration=(
            "SELECT pg_advisory_xact_lock(hashtext('chambers migrations')); "
            f"CREATE SCHEMA IF NOT EXISTS {schema}; {use_schema}"
        ),
        begin_read=f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; {use_schema}",
        begin_write=f"{lock} ROW SHARE MODE",
        begin_exclusive_write=f"{lock} EXCLUSIVE MODE",
    )
