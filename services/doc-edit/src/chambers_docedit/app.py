"""doc-edit, put together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

from chambers.docedit.v1.docedit_pb2_grpc import add_DocEditServiceServicer_to_server
from chambers_core.database import Database
from chambers_core.serving import Api
from chambers_docedit.adapter import Documents
from chambers_docedit.arrivals import Arrivals
from chambers_docedit.library import Library
from chambers_docedit.servicer import DocEditServicer
from chambers_docedit.storage.keys import NAMESPACE
from chambers_docedit.sync.watching import Watchers
from chambers_docedit.workers import Workers
from chambers_vfs.kit import AdapterSettings, TicketCheck, serve

MIGRATIONS = Path(__file__).with_name("storage") / "migrations"


class DocEditSettings(AdapterSettings):
    document_cache_bytes: int = 2**30
    """Roughly how much memory open documents may take."""


@asynccontextmanager
async def start(settings: DocEditSettings) -> AsyncIterator[str]:
    """Serve until the block ends, and yield the address."""
    with Database(settings.database_url("doc-edit"), MIGRATIONS) as database, Workers() as workers:
        watchers = Watchers(database)
        library = Library(database, workers, watchers, settings.document_cache_bytes)
        tickets = TicketCheck(settings.gateway_public_key, [NAMESPACE])
        servicer = DocEditServicer(database, library, watchers, tickets)
        api = Api("chambers.docedit.v1.DocEditService", add_DocEditServiceServicer_to_server, servicer)
        async with serve(
            settings, [Documents(database, library, Arrivals(database, workers, library))], api
        ) as address:
            with closing(watchers):
                yield address
