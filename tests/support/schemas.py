"""Checks that a service's migrations build the tables that its code expects."""

from pathlib import Path

import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from chambers_core import search
from chambers_core.database import Database
from chambers_core.requests import requests


async def schema_drift(
    metadata: sa.MetaData | list[sa.MetaData], migrations: Path, folder: Path
) -> list[object]:
    def compare(connection: sa.Connection) -> list[object]:
        # The search index is built differently in each database, so no metadata describes it.
        options = {"include_name": lambda name, *_: not (name or "").startswith(search.TABLE)}
        return compare_metadata(
            MigrationContext.configure(connection, opts=options),
            [*sa.util.to_list(metadata), requests.metadata],
        )

    with Database(f"sqlite:///{folder / 'drift.sqlite'}", migrations) as database:
        return await database.read(compare)
