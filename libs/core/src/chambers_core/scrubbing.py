"""Gets deleted rows out of a database's files."""

import sqlite3
from contextlib import closing

import sqlalchemy as sa

from chambers_core import search
from chambers_core.errors import Unavailable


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
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            [(is_busy, *_)] = cursor.fetchall()
    except sqlite3.OperationalError as error:
        raise Unavailable(
            f"The database cannot be rewritten ({error}); mend that, and erase again."
        ) from None
    if is_busy:
        raise Unavailable("A backup or another reader holds the database's log; erase again when it is done.")
