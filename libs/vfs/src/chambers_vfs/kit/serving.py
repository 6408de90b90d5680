"""Serving adapters."""

import pathlib
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from pydantic import PositiveInt

from chambers.adapter.v1.adapter_pb2_grpc import add_AdapterServiceServicer_to_server
from chambers_core.concurrency.background import CLEANUP_SECONDS, background_tasks, run_periodically
from chambers_core.concurrency.limits import ConcurrencyLimiter
from chambers_core.database import Database
from chambers_core.serving import Api, grpc_server
from chambers_core.settings import ServiceSettings
from chambers_vfs.kit.adapter import Adapter
from chambers_vfs.kit.pieces import MIGRATIONS
from chambers_vfs.kit.servicer import AdapterServicer
from chambers_vfs.kit.uploads import Spool


class AdapterSettings(ServiceSettings):
    gateway_public_key: pathlib.Path
    """Checks the gateway's tickets, and cannot make one."""
    uploads_per_person: PositiveInt = 64
    """How many uploads one person may have begun and not finished, over all replicas."""
    uploads_per_firm: PositiveInt = 256


@asynccontextmanager
async def serve(
    settings: AdapterSettings, adapters: Sequence[Adapter], *others: Api, database: Database | None = None
) -> AsyncIterator[str]:
    """Serve the adapters, and any other APIs on the same port, and yield the address.

    Give their `database`, if they have one, so that health checks reflect it and old requests are forgotten.
    """
    allowance = ConcurrencyLimiter(
        "unfinished uploads", settings.uploads_per_person, settings.uploads_per_firm
    )
    # Apart from the adapters' own, so that a large upload holds up none of their writes.
    with Database(settings.database_url("uploads"), MIGRATIONS) as pieces:
        spool = Spool(pieces, settings.data / "uploads", allowance)
        servicer = AdapterServicer(adapters, settings.gateway_public_key, settings.data, spool)
        api = Api("chambers.adapter.v1.AdapterService", add_AdapterServiceServicer_to_server, servicer)
        async with (
            background_tasks(run_periodically(CLEANUP_SECONDS, spool.sweep)),
            grpc_server(settings, api, *others, database=database) as address,
        ):
            yield address
