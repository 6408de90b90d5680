"""A service's database. Each transaction is a synchronous SQLAlchemy Core function, run on a thread."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, closing
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Concatenate, ParamSpec, Self, TypeVar

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy.engine.interfaces import DBAPICursor

from chambers_core import requests, search
from chambers_core.concurrency import background
from chambers_core.errors import Conflict, Invalid, Unavailable

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

CHECK_SECONDS = 2.0
_CHECK_TIMEOUT_SECONDS = 5
_CHECK_QUERY = sa.text("SELECT count(*) FROM alembic_version")

_READERS = 4
_POSTGRES_WRITERS = 4
_CHECKPOINT_TIMEOUT_SECONDS = 5

_ALEMBIC = Path(__file__).with_name("db") / "migrations"
# PostgreSQL's serialization failure and deadlock, and a key that another transaction has just taken.
_WRITE_CONFLICTS = {"40001", "40P01", "23505"}
_DISK_FULL = "53100"
# PostgreSQL has no more specific code for a disk quota or a file size limit.
_UNCLASSIFIED = "XX000"


class Database:
    """Opens a database and brings its schema up to date.

    `migrations` is a folder of Alembic revisions, each a module with `revision`, `down_revision` and
    `upgrade()`. Nothing else is needed: no `env.py` and no `alembic.ini`.
    """

    def __init__(self, url: str, migrations: Path) -> None:
        self._backend = _create_backend(sa.make_url(url))
        self._readers = ThreadPoolExecutor(_READERS, "database-read")
        self._writers = ThreadPoolExecutor(self._backend.writers, "database-write")
        self._erasures = self._purged_erasures = 0
        try:
            self._transact(self._backend.begin_migration, lambda connection: _migrate(connection, migrations))
        except BaseException:
            self.close()
            raise

    async def read(
        self, work: Callable[Concatenate[sa.Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `work(connection, …)` against one consistent snapshot."""
        begin = self._backend.begin_read
        return await self._run(self._readers, begin, lambda connection: work(connection, *args, **kwargs))

    async def write(
        self, work: Callable[Concatenate[sa.Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `work(connection, …)`, and return once it is on disk. If it raises, it is rolled back.

        Writes are serializable. PostgreSQL may roll `work` back and run it once more, so it must change
        nothing but the database.

        Cancelling the caller does not stop a transaction that has begun, so it may still commit.
        """
        begin = self._backend.begin_write
        return await self._run(self._writers, begin, lambda connection: work(connection, *args, **kwargs))

    async def erase(
        self, work: Callable[Concatenate[sa.Connection, P], None], *args: P.args, **kwargs: P.kwargs
    ) -> None:
        """Like `write`, for work that deletes. With SQLite, no trace of the rows stays in the files."""
        await self.write(work, *args, **kwargs)
        self._erasures += 1
        await asyncio.get_running_loop().run_in_executor(self._writers, self._purge, self._erasures)

    def maintenance(
        self, report_health: Callable[[bool], Awaitable[None]]
    ) -> AbstractAsyncContextManager[None]:
        """Until the block ends, report whether the database answers, and delete expired request results."""

        async def check_health() -> None:
            try:
                async with asyncio.timeout(_CHECK_TIMEOUT_SECONDS):
                    await self.read(lambda connection: connection.scalar(_CHECK_QUERY))
            except (Unavailable, TimeoutError):
                await report_health(False)
            else:
                await report_health(True)

        delete_expired = partial(self.write, requests.delete_expired)
        return background.background_tasks(
            background.run_periodically(CHECK_SECONDS, check_health),
            background.run_periodically(background.CLEANUP_SECONDS, delete_expired),
        )

    def close(self) -> None:
        self._readers.shutdown()
        self._writers.shutdown()
        self._backend.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def _run(self, threads: ThreadPoolExecutor, begin: str, work: Callable[[sa.Connection], T]) -> T:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(threads, copy_context().run, self._transact, begin, work)

    def _purge(self, erasure: int) -> None:
        # A matter is erased in all namespaces at once, and one purge covers every erasure before it.
        if self._purged_erasures < erasure:
            covered = self._erasures
            self._backend.purge_deleted_rows()
            self._purged_erasures = covered

    def _transact(self, begin: str, work: Callable[[sa.Connection], T]) -> T:
        try:
            with self._backend.engine.begin() as connection:
                connection.exec_driver_sql(begin)
                return work(connection)
        except sa.exc.DatabaseError as error:
            state = getattr(error.orig, "sqlstate", None)
            if state in _WRITE_CONFLICTS and begin == self._backend.begin_write:
                return self._transact(self._backend.begin_exclusive_write, work)
            if state == _DISK_FULL or getattr(error.orig, "sqlite_errorname", None) == "SQLITE_FULL":
                log.error("The database's disk is full.")
                raise Unavailable(
                    "The disk of the service's database is full; ask its operator to make room."
                ) from None
            if type(error) in (sa.exc.OperationalError, sa.exc.DatabaseError) or state == _UNCLASSIFIED:
                # The first line names the cause, such as a failing disk, and quotes no data.
                log.error("The database failed: %s", str(error.orig).partition("\n")[0])
                raise Unavailable(
                    "The service cannot use its database; ask its operator to check it and its disk."
                ) from None
            if isinstance(error, sa.exc.DataError) and "NUL" in str(error.orig):
                raise Invalid("The request contains a NUL character; remove it.") from None
            if state:
                # PostgreSQL's own message quotes the row.
                raise type(error)(error.statement, None, Exception(f"SQLSTATE {state}")) from None
            raise


def _migrate(connection: sa.Connection, migrations: Path) -> None:
    config = Config(attributes={"connection": connection})
    options = {
        "script_location": str(_ALEMBIC),
        "path_separator": "newline",
        "version_locations": f"{_ALEMBIC / 'versions'}\n{migrations}",
    }
    for name, value in options.items():
        config.set_main_option(name, value.replace("%", "%%"))
    try:
        command.upgrade(config, "heads")
    except CommandError as error:
        raise Conflict(
            f"This release does not know the database's schema ({error}); run a newer one."
        ) from None


@dataclass(frozen=True)
class _Backend:
    """What differs between SQLite and PostgreSQL: the pool, and the SQL that begins each transaction."""

    engine: sa.Engine
    writers: int
    begin_migration: str
    begin_read: str
    begin_write: str
    begin_exclusive_write: str
    """Used to retry a write that conflicted with another. Nothing can conflict with this one."""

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


def _create_backend(url: sa.URL) -> _Backend:
    match url.get_backend_name():
        case "sqlite":
            return _create_sqlite(url)
        case "postgresql":
            return _create_postgres(url)
    raise Invalid("That kind of database is not supported; give a postgresql:// URL.")


def _create_sqlite(url: sa.URL) -> _Backend:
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
    engine = sa.create_engine(url, pool_size=_READERS + 1, hide_parameters=True)
    sa.event.listen(engine, "connect", _configure_sqlite)
    return _Backend(
        engine,
        # SQLite has one writer at a time, and a queue is fairer and quicker than its sleep-and-retry.
        writers=1,
        begin_migration="BEGIN IMMEDIATE",
        begin_read="BEGIN",
        begin_write="BEGIN IMMEDIATE",
        begin_exclusive_write="BEGIN IMMEDIATE",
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


def _create_postgres(url: sa.URL) -> _Backend:
    """The URL's `schema` parameter separates one service's tables from another's in the same database."""
    schema = '"{}"'.format(str(url.query.get("schema", "public")).replace('"', '""'))
    engine = sa.create_engine(
        url.set(drivername="postgresql+psycopg").difference_update_query(["schema"]),
        pool_size=_READERS + _POSTGRES_WRITERS,
        pool_pre_ping=True,
        hide_parameters=True,
        # A prepared statement would keep the plan that suited its table when that was nearly empty.
        connect_args={"connect_timeout": 10, "prepare_threshold": None},
    )
    use_schema = f"SET LOCAL search_path TO {schema}"
    # Every service has this table. LOCK takes no snapshot, so a write sees everything that it waited for.
    lock = f"SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; {use_schema}; LOCK alembic_version IN"
    return _Backend(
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
