"""Records which database a data folder goes with, so that nothing opens the other one by mistake."""

import os
from collections.abc import Iterable
from pathlib import Path

from chambers_core.errors import Conflict, Invalid

_RECORD = "postgresql.location"


def check_location(folder: Path, database: str, subfolders: Iterable[str] = ()) -> None:
    """Raise if the services whose data is in the folder, or in those subfolders, use another database.

    `database` is a PostgreSQL URL, or empty for SQLite.
    """
    given, folders = database and _describe(database), [folder, *map(folder.joinpath, subfolders)]
    for record in _find(folders, _RECORD):
        if (used := record.read_text()) != given:
            problem = f"names {given}" if given else "is not set"
            raise Conflict(
                f"The data of {folder} is in PostgreSQL ({used}), but CHAMBERS_DATABASE {problem}. "
                f"Set it to that database or, if the data has moved, delete each {_RECORD} in that folder."
            )
    if database and _find(folders, "*.sqlite"):
        raise Conflict(
            f"The data of {folder} is in SQLite files, but CHAMBERS_DATABASE is set. Unset it or, to use "
            "PostgreSQL, choose another folder or move each .sqlite file out of that one."
        )


def record_location(folder: Path, database: str) -> None:
    """Call this once the database has opened, so that a mistyped URL is not recorded."""
    if not (folder / _RECORD).exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (staged := folder / f"{_RECORD}.{os.getpid()}").write_text(_describe(database))
        staged.replace(folder / _RECORD)


def _find(folders: Iterable[Path], pattern: str) -> list[Path]:
    return [file for folder in folders for file in folder.glob(pattern)]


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
