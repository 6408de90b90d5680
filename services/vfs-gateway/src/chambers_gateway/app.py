"""The gateway, put together."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from chambers.vfs.v1.vfs_pb2_grpc import add_VfsServiceServicer_to_server
from chambers_core.channels import connect
from chambers_core.database import Database
from chambers_core.serving import Api, listening
from chambers_core.tokens import Signer
from chambers_gateway.audit import AuditLog
from chambers_gateway.catalogue import Endpoint, LiveCatalogue
from chambers_gateway.courier import Courier
from chambers_gateway.credentials import Credentials
from chambers_gateway.gate import Gate
from chambers_gateway.grants import GrantOffice
from chambers_gateway.membership import Membership
from chambers_gateway.runs import Runs
from chambers_gateway.servicer import VfsServicer
from chambers_gateway.settings import GatewaySettings

MIGRATIONS = Path(__file__).with_name("migrations")


@asynccontextmanager
async def start(settings: GatewaySettings) -> AsyncIterator[str]:
    """Serve until the block ends, and yield the address. No adapter needs to be up."""
    signer = Signer(settings.gateway_key)
    async with AsyncExitStack() as stack:
        database = stack.enter_context(Database(settings.database_url("gateway"), MIGRATIONS))
        endpoints = [
            Endpoint(address, await stack.enter_async_context(connect(address, settings)), names)
            for address, names in settings.adapters.items()
        ]
        audit, runs, catalogue = AuditLog(database), Runs(database), LiveCatalogue(endpoints)
        membership = Membership(catalogue, signer)
        gate = Gate(catalogue, membership, runs, audit)
        servicer = VfsServicer(
            credentials=Credentials(settings, runs, audit),
            gate=gate,
            courier=Courier(catalogue, signer),
            grants=GrantOffice(gate, runs, catalogue, membership, audit, signer),
            catalogue=catalogue,
            runs=runs,
            signer=signer,
        )
        api = Api("chambers.vfs.v1.VfsService", add_VfsServiceServicer_to_server, servicer)
        async with audit.writing(), catalogue.following(signer), listening(settings, api) as address:
            yield address
