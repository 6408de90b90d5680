"""Writes this release's stored-data fixtures: a backup of each database, with what the APIs returned for it.

Run it as `python -m tests.ops.stored`, just before a release. Earlier releases' fixtures are never changed.
"""

import asyncio
import json
import shutil
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

from chambers_ops.backups import create_backup
from tests.ops.databases import read_all_rows
from tests.ops.firm import running_firm
from tests.ops.sample_matter import observe, populate
from tests.ops.stored import held_matter
from tests.support.postgres import new_database, postgres_programs, running_postgres

NEVER_WRITTEN = {("vfs-gateway", "requests")}
EMPTY_WHEN_IDLE = {
    *(("vfs-gateway", f"pending_{each}") for each in ("deletions", "filings", "openings")),
    *(("agent-runtime", each) for each in ("child_batches", "children", "review_tasks")),
}


async def fill_database(data, database):
    held = await held_matter.populate(data, database)
    async with running_firm(data, database) as firm:
        erased = await populate(firm, "Quillfeather")
        await firm.vfs().erase_matter(erased["matter"])
        created = await populate(firm, "Marchbanks")
        return {
            "made": created,
            "erased": erased["matter"],
            "seen": await observe(firm, created),
            "held": {"made": held, "seen": await held_matter.observe(firm, held)},
        }


def write(kind, database):
    with tempfile.TemporaryDirectory() as temporary:
        data, fixture = Path(temporary, "data"), Path(temporary, "fixture")
        expected = asyncio.run(fill_database(data, database))
        if (
            empty := {table for table, rows in read_all_rows(data, database).items() if not rows}
            - NEVER_WRITTEN
            - EMPTY_WHEN_IDLE
        ):
            raise SystemExit(f"Nothing is in {empty}; have `populate` put something there.")
        shutil.rmtree(data / "keys")
        create_backup(data, database or "", fixture / "backup")
        (fixture / "expected.json").write_text(json.dumps(expected, indent=1))
        target = Path(__file__).with_name(f"{version('chambers')}-{kind}.tar.xz")
        with tarfile.open(target, "w:xz") as archive:
            archive.add(fixture, ".")
    print(f"Wrote {target} ({target.stat().st_size:,} bytes).")


if __name__ == "__main__":
    write("sqlite", None)
    with running_postgres(postgres_programs()) as postgres:
        write("postgresql", new_database(postgres))
