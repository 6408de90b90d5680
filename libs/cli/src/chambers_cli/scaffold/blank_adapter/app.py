"""Starts the adapter with its database."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from chambers_core.database import Database
from chambers_vfs.kit import AdapterSettings, serve

from .adapter import BlankAdapter

MIGRATIONS = Path(__file__).with_name("migrations")


@asynccontextmanager
async def start(settings: AdapterSettings) -> AsyncIterator[str]:
    """The database is SQLite in CHAMBERS_DATA, or PostgreSQL if CHAMBERS_DATABASE gives its URL."""
    with Database(settings.database_url("blank"), MIGRATIONS) as database:
        async with serve(settings, [BlankAdapter(database)], database=database) as address:
            yield address
