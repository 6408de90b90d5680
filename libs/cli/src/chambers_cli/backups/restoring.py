"""Putting a backup back."""

import asyncio
import time
from contextlib import ExitStack
from pathlib import Path

from pydantic import SecretStr

from chambers_cli.backups import postgres
from chambers_cli.backups.layout import DUMP, SCHEMAS, Manifest, copy_privately, new_folder
from chambers_cli.local.services import Service
from chambers_core.database import Database
from chambers_core.errors import Invalid
from chambers_core.settings import ServiceSettings
from chambers_docedit.app import MIGRATIONS
from chambers_docedit.storage.store import mark_restored


def put_back(backup: Path, data: Path, database: str) -> Manifest:
    manifest = Manifest.checked(backup)
    if (DUMP in manifest.sha256) != bool(database):
        advice = (
            "SQLite; unset CHAMBERS_DATABASE"
            if database
            else "PostgreSQL; set CHAMBERS_DATABASE to a new one"
        )
        raise Invalid(f"The backup is of {advice}.")
    with ExitStack() as stack:
        if files := manifest.sha256.keys() - {DUMP}:
            data = stack.enter_context(new_folder(data))
        for name in files:
            copy_privately(backup / name, data / name)
        if database:
            options = ("--single-transaction", "--no-owner", "--no-privileges")
            postgres.run("pg_restore", database, *options, str(backup.resolve() / DUMP))
        settings = ServiceSettings(
            listen="", data=data / Service.DOC_EDIT, database=SecretStr(database) if database else None
        )
        with Database(settings.database_url(SCHEMAS[Service.DOC_EDIT]), MIGRATIONS) as documents:
            asyncio.run(documents.write(mark_restored, max(0, int(time.time() - manifest.taken.timestamp()))))
    return manifest
