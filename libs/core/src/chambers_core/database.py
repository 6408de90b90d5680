"""A service's database: SQLAlchemy Core, called synchronously, with one thread hop per transaction."""

import asyncio
import logging
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Concatenate, ParamSpec, Self, TypeVar

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from chambers_core.errors import Conflict, Unavailable

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

_ALEMBIC = Path(__file__).with_name("migrations")
_READERS = 4


class Database:
    """Opens a database and brings its schema up to date.

    `migrations` is a folder of Alembic revisions, each a module with `revision`, `down_revision` and
    `upgrade()`. Nothing else is needed: no `env.py` and no `alembic.ini`.
    """

    def __init__(self, url: str, migrations: Path) -> None:
        self._engine = _sqlite_engine(sa.make_url(url))
        self._readers = ThreadPoolExecutor(_READERS, "database-read")
        # SQLite has one writer at a time, and a queue is fairer and quicker than its sleep-and-retry.
        self._writer = ThreadPoolExecutor(1, "database-write")
        try:
            self._transact("BEGIN IMMEDIATE", lambda connection: _migrate(connection, migrations))
        except BaseException:
            self.close()
            raise

    async def read(
        self, work: Callable[Concatenate[sa.Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `work(connection, …)` against one consistent view."""
        return await asyncio.get_running_loop().run_in_executor(
            self._readers, self._transact, "BEGIN", lambda connection: work(connection, *args, **kwargs)
        )

    async def write(
        self, work: Callable[Concatenate[sa.Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `work(connection, …)`, and return once it is on disk. If it raises, nothing is kept.

        Cancelling the caller does not stop a transaction that has begun, so it may still commit.
        """
        return await asyncio.get_running_loop().run_in_executor(
            self._writer,
            self._transact,
            "BEGIN IMMEDIATE",
            lambda connection: work(connection, *args, **kwargs),
        )

    def close(self) -> None:
        self._readers.shutdown()
        self._writer.shutdown()
        self._engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _transact(self, begin: str, work: Callable[[sa.Connection], T]) -> T:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(begin)
                return work(connection)
        except sa.exc.DatabaseError as error:
            if type(error) not in (sa.exc.OperationalError, sa.exc.DatabaseError):
                raise
            # The driver's words name the trouble, such as a full disk, and quote no data.
            log.error("The database %s failed: %s", self._engine.url, error.orig)
            raise Unavailable(
                "The service cannot use its database; ask its operator to check the disk."
            ) from None


def _sqlite_engine(url: sa.URL) -> sa.Engine:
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
    engine = sa.create_engine(url, pool_size=_READERS + 1, hide_parameters=True)
    sa.event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # Left to itself, the driver begins a transaction only at the first write, after the reads that led to it.
    connection.isolation_level = None
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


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
