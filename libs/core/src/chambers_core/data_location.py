"""Records which database a service's data is in, so that nothing opens the other one by mistake.

A data folder has either `<name>.sqlite`, or `<name>.postgresql`, which names a server and a database.
"""

import os
from pathlib import Path

from chambers_core.errors import Conflict, Invalid


def check_location(folder: Path, database: str, *names: str) -> None:
    """Raise if any of the named data is in another database. A name may be a glob pattern.

    `database` is a PostgreSQL URL, or empty for SQLite.
    """
    given = database and _describe(database)
    for record in (file for name in names for file in folder.glob(f"{name}.postgresql")):
        if (used := record.read_text()) != given:
            problem = f"names {given}" if given else "is not set"
            raise Conflict(
                f"The data of {folder} is in PostgreSQL ({used}), but CHAMBERS_DATABASE {problem}. "
                "Set it to that database or, if the data has moved, delete the folder's .postgresql files."
            )
    if database and any(any(folder.glob(f"{name}.sqlite")) for name in names):
        raise Conflict(
            f"The data of {folder} is in SQLite files, but CHAMBERS_DATABASE is set. Unset it or, to use "
            "PostgreSQL, choose another folder or move each .sqlite file out of that one."
        )


def record_location(folder: Path, database: str, name: str) -> None:
    """Call this once the database has opened, so that a mistyped URL is not recorded."""
    if not (record := folder / f"{name}.postgresql").exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (staged := record.with_suffix(f".{os.getpid()}")).write_text(_describe(database))
        staged.replace(record)


def _describe(database: str) -> str:
    """Leave out the user, the password and the options, which may change while the data stays."""
    # Imported late, since most commands need no database.
    import sqlalchemy as sa

    try:
        url = sa.make_url(database)
    except (sa.exc.ArgumentError, ValueError):
        raise Invalid("The database URL is malformed; give it as postgresql://user@host/name.") from None
    parts = {"dbname": url.database, "host": url.host or "localhost", "port": url.port or 5432, **url.query}
    return "{dbname} at {host}:{port}".format_map(parts)
