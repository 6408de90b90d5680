"""Gets deleted rows out of a database's files."""

import sqlite3
import time
from contextlib import closing

import sqlalchemy as sa
from sqlalchemy.engine.interfaces import DBAPICursor

from chambers_core import search
from chambers_core.errors import Unavailable

_PATIENCE_SECONDS = 5


def scrub(pool: sa.Engine) -> None:
    """SQLite is written afresh. PostgreSQL could do that only by shutting every firm out, so it is not."""
    if pool.dialect.name != "sqlite":
        return
    try:
        with closing(pool.raw_connection()) as connection, closing(connection.cursor()) as cursor:
            cursor.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [search.TABLE])
            if cursor.fetchall():
                cursor.execute(f"INSERT INTO {search.TABLE} ({search.TABLE}) VALUES ('optimize')")
            # `secure_delete` would miss the copies that a row leaves behind when it moves between pages.
            cursor.execute("VACUUM")
            is_emptied = _empty_log(cursor)
    except sqlite3.OperationalError as error:
        raise Unavailable(
            f"The database cannot be rewritten ({error}); mend that, and erase again."
        ) from None
    if not is_emptied:
        raise Unavailable("A backup or another reader holds the database's log; erase again when it is done.")


def _empty_log(cursor: DBAPICursor) -> bool:
    """SQLite waits for readers and writers, but gives up at once if another connection is checkpointing."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        [(is_busy, *_)] = cursor.fetchall()
        if not is_busy:
            return True
        time.sleep(0.01)
    return False
