"""The gateway, put together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from chambers.vfs.v1.vfs_pb2_grpc import add_VfsServiceServicer_to_server
from chambers_core.auth.tokens import Signer
from chambers_core.concurrency.background import CLEANUP_SECONDS, background_tasks, run_periodically
from chambers_core.concurrency.limits import Pacer
from chambers_core.database import Database
from chambers_core.serving import Api, grpc_server
from chambers_gateway.audit import AuditLog
from chambers_gateway.audit_search import AuditSearch
from chambers_gateway.catalogue import LiveCatalogue
from chambers_gateway.courier import Courier
from chambers_gateway.credentials import Credentials
from chambers_gateway.custody import Custody
from chambers_gateway.explaining import Explainer
from chambers_gateway.gate import Gate
from chambers_gateway.grants import GrantOffice
from chambers_gateway.inboxes import Inboxes
from chambers_gateway.membership import Membership
from chambers_gateway.runs import Runs
from chambers_gateway.servicer import VfsServicer
from chambers_gateway.settings import GatewaySettings
from chambers_gateway.staffing import Staffing
from chambers_gateway.thread_matters import ThreadMatters

MIGRATIONS = Path(__file__).with_name("migrations")


@asynccontextmanager
async def start(settings: GatewaySettings) -> AsyncIterator[str]:
    """Serve until the block ends, and yield the address. No adapter needs to be up."""
    signer = Signer(settings.gateway_key)
    with Database(settings.database_url("gateway"), MIGRATIONS) as database:
        audit, runs, catalogue = AuditLog(database), Runs(database), LiveCatalogue(settings, signer)
        membership = Membership(catalogue, signer, settings.calls_per_adapter)
        inboxes = Inboxes(database, catalogue, membership)
        gate = Gate(catalogue, membership, inboxes, runs, audit)
        grants = GrantOffice(gate, runs, catalogue, membership, audit, signer)
        audit_search = AuditSearch(database, audit, membership)
        servicer = VfsServicer(
            credentials=Credentials(settings, catalogue, runs, audit),
            pacing=Pacer(),
            gate=gate,
            courier=Courier(catalogue),
            inboxes=inboxes,
            grants=grants,
            staffing=Staffing(catalogue, membership, inboxes, audit, signer),
            explainer=Explainer(gate, grants, runs, membership, audit),
            audit_search=audit_search,
            custody=Custody(database, catalogue, membership, inboxes, runs, audit, audit_search, signer),
            thread_matters=ThreadMatters(database, runs, membership, audit),
            audit=audit,
            catalogue=catalogue,
            runs=runs,
            signer=signer,
        )
        api = Api("chambers.vfs.v1.VfsService", add_VfsServiceServicer_to_server, servicer)
        async with (
            audit.writing(),
            catalogue.following(),
            background_tasks(run_periodically(CLEANUP_SECONDS, runs.forget_old)),
            grpc_server(settings, api, database=database) as address,
        ):
            yield address
