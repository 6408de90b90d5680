"""The reference adapters, served together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from chambers.adapter.v1.membership_pb2_grpc import add_MembershipServiceServicer_to_server
from chambers_adapters.matters.adapter import Matters
from chambers_adapters.matters.membership import MembershipServicer
from chambers_core.database import Database
from chambers_core.serving import Api
from chambers_vfs.kit import AdapterSettings, serve

MIGRATIONS = Path(__file__).with_name("migrations")


@asynccontextmanager
async def start(settings: AdapterSettings) -> AsyncIterator[str]:
    """Serve until the block ends, and yield the address."""
    with Database(settings.database_url("adapters"), MIGRATIONS) as database:
        membership = Api(
            "chambers.adapter.v1.MembershipService",
            add_MembershipServiceServicer_to_server,
            MembershipServicer(database, settings.gateway_public_key),
        )
        async with serve(settings, [Matters(database)], membership) as address:
            yield address
