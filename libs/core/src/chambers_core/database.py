"""A service's database: SQLAlchemy Core, called synchronously, with one thread hop per transaction."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path
from typing import Concatenate, ParamSpec, Self, TypeVar

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from chambers_core.engines import READERS, engine_for
from chambers_core.errors import Conflict, Invalid, Unavailable
from chambers_core.scrubbing import scrub

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

_ALEMBIC = Path(__file__).with_name("migrations")
# PostgreSQL's serialization failure and deadlock, and a key that another transaction has just taken.
_COLLISIONS = {"40001", "40P01", "23505"}
_DISK_FULL = "53100"
# All that PostgreSQL says of a disk quota, or of a limit on a file's size.
_UNCLASSIFIED = "XX000"


class Database:
    """Opens a database and brings its schema up to date.

    `migrations` is a folder of Alembic revisions, each a module with `revision`, `down_revision` and
    `upgrade()`. Nothing else is needed: no `env.py` and no `alembic.ini`.
    """

    def __init__(self, url: str, migrations: Path) -> None:
        self._engine = engine_for(sa.make_url(url))
        self._readers = ThreadPoolExecutor(READERS, "database-read")
        self._writers = ThreadPoolExecutor(self._engine.writers, "database-write")
        self._erasures = self._scrubbed = 0
        try:
            self._transact(self._engine.migrate, lambda connection: _migrate(connection, migrations))
        except BaseException:
            self.close()
            raise

    async def read(
        self, work: Callable[Concatenate[sa.Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `work(connection, …)` against one consistent view."""
        return await asyncio.get_running_loop().run_in_executor(
            self._readers,
            copy_context().run,
            self._transact,
            self._engine.read,
            lambda connection: work(connection, *args, **kwargs),
        )

    async def write(
        self, work: Callable[Concatenate[sa.Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `work(connection, …)`, and return once it is on disk. If it raises, nothing is kept.

        Writes behave as if they ran one at a time. To that end PostgreSQL may undo `work` and run it
        once more, so it must change nothing but the database.

        Cancelling the caller does not stop a transaction that has begun, so it may still commit.
        """
        return await asyncio.get_running_loop().run_in_executor(
            self._writers,
            copy_context().run,
            self._transact,
            self._engine.write,
            lambda connection: work(connection, *args, **kwargs),
        )

    async def erase(
        self, work: Callable[Concatenate[sa.Connection, P], None], *args: P.args, **kwargs: P.kwargs
    ) -> None:
        """As `write`, for work that deletes. With SQLite, no trace of the rows stays in the files."""
        await self.write(work, *args, **kwargs)
        self._erasures += 1
        await asyncio.get_running_loop().run_in_executor(self._writers, self._scrub, self._erasures)

    def _scrub(self, erasure: int) -> None:
        # A matter is erased in all namespaces at once, and one rewriting serves all that came before it.
        if self._scrubbed < erasure:
            covered = self._erasures
            scrub(self._engine.pool)
            self._scrubbed = covered

    def close(self) -> None:
        self._readers.shutdown()
        self._writers.shutdown()
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _transact(self, begin: str, work: Callable[[sa.Connection], T]) -> T:
        try:
            with self._engine.transaction() as connection:
                connection.exec_driver_sql(begin)
                return work(connection)
        except sa.exc.DatabaseError as error:
            state = getattr(error.orig, "sqlstate", None)
            if state in _COLLISIONS and begin == self._engine.write:
                return self._transact(self._engine.write_alone, work)
            if state == _DISK_FULL or getattr(error.orig, "sqlite_errorname", None) == "SQLITE_FULL":
                log.error("The database's disk is full.")
                raise Unavailable(
                    "The disk of the service's database is full; ask its operator to make room."
                ) from None
            if type(error) in (sa.exc.OperationalError, sa.exc.DatabaseError) or state == _UNCLASSIFIED:
                # The first line names the trouble, such as a failing disk, and quotes no data.
                log.error("The database failed: %s", str(error.orig).partition("\n")[0])
                raise Unavailable(
                    "The service cannot use its database; ask its operator to check it and its disk."
                ) from None
            if isinstance(error, sa.exc.DataError) and "NUL" in str(error.orig):
                raise Invalid("The request holds a NUL character; remove it.") from None
            if state:
                # PostgreSQL's own words quote the row.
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
