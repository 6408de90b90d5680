"""A service's database. Each transaction is a synchronous SQLAlchemy Core function, run on a thread."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager
from contextvars import copy_context
from functools import partial
from pathlib import Path
from typing import Concatenate, ParamSpec, Self, TypeVar

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from chambers_core import requests
from chambers_core.concurrency import background
from chambers_core.db.backends import READERS, create_backend
from chambers_core.errors import Conflict, Invalid, Unavailable

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

CHECK_SECONDS = 2.0
_CHECK_TIMEOUT_SECONDS = 5
_CHECK_QUERY = sa.text("SELECT count(*) FROM alembic_version")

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
        self._backend = create_backend(sa.make_url(url))
        self._readers = ThreadPoolExecutor(READERS, "database-read")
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
        return await asyncio.get_running_loop().run_in_executor(
            self._readers,
            copy_context().run,
            self._transact,
            self._backend.begin_read,
            lambda connection: work(connection, *args, **kwargs),
        )

    async def write(
        self, work: Callable[Concatenate[sa.Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `work(connection, …)`, and return once it is on disk. If it raises, it is rolled back.

        Writes are serializable. PostgreSQL may roll `work` back and run it once more, so it must change
        nothing but the database.

        Cancelling the caller does not stop a transaction that has begun, so it may still commit.
        """
        return await asyncio.get_running_loop().run_in_executor(
            self._writers,
            copy_context().run,
            self._transact,
            self._backend.begin_write,
            lambda connection: work(connection, *args, **kwargs),
        )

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

        return background.background_tasks(
            background.run_periodically(CHECK_SECONDS, check_health),
            background.run_periodically(
                background.CLEANUP_SECONDS, partial(self.write, requests.delete_expired)
            ),
        )

    def close(self) -> None:
        self._readers.shutdown()
        self._writers.shutdown()
        self._backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _purge(self, erasure: int) -> None:
        # A matter is erased in all namespaces at once, and one purge covers every erasure before it.
        if self._purged_erasures < erasure:
            covered = self._erasures
            self._backend.purge_deleted_rows()
            self._purged_erasures = covered

    def _transact(self, begin: str, work: Callable[[sa.Connection], T]) -> T:
        try:
            with self._backend.transaction() as connection:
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
