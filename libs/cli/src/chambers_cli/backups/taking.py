"""Taking a backup."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from chambers_cli.backups import postgres
from chambers_cli.backups.layout import (
    DUMP,
    MANIFEST,
    SCHEMAS,
    Manifest,
    copy_privately,
    digests_in,
    new_folder,
    sqlite_file,
)
from chambers_core.errors import Invalid, Unavailable


def take(data: Path, database: str, out: Path) -> Manifest:
    taken = datetime.now(UTC)
    with new_folder(out) as draft:
        if database:
            # One snapshot of every schema, a team's own adapters' included.
            postgres.run("pg_dump", database, "--format=custom", f"--file={draft / DUMP}")
        else:
            for name in map(sqlite_file, SCHEMAS):
                _copy_database(data / name, draft / name)
        for file in (*data.glob("keys/*"), *data.glob("adapters.toml")):
            copy_privately(file, draft / file.relative_to(data))
        manifest = Manifest(taken=taken, sha256=digests_in(draft))
        (draft / MANIFEST).write_text(manifest.model_dump_json(indent=2))
    return manifest


def _copy_database(source: Path, target: Path) -> None:
    if not source.exists():
        raise Invalid(
            f"There is no {source}; name the services' folder with --data, or set CHAMBERS_DATABASE."
        )
    target.parent.mkdir(mode=0o700)
    target.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(source)) as connection:
            # It reads one snapshot, and writers do not wait for it.
            connection.execute("VACUUM INTO ?", [str(target)])
    except sqlite3.Error as error:
        raise Unavailable(f"Cannot copy {source} ({error}); check it, and the disk of the backup.") from None
