"""Asks the gateway whether the person who brings a ticket still has the access that it was issued for."""

import time
from functools import partial
from typing import TYPE_CHECKING

import grpc
from cachetools import TTLCache

from chambers.vfs.v1.vfs_pb2 import CheckTicketRequest
from chambers.vfs.v1.vfs_pb2_grpc import VfsServiceStub
from chambers_core.auth.leases import Lease
from chambers_core.auth.tokens import Verifier
from chambers_core.errors import DeniedForNow, Unauthenticated
from chambers_core.rpc.channels import bearer_metadata
from chambers_core.rpc.statuses import translate_errors
from chambers_vfs.tickets import UNCHECKED_TICKET_SECONDS, Ticket

if TYPE_CHECKING:
    from chambers.vfs.v1.vfs_pb2_grpc import VfsServiceAsyncStub

_CACHE_SIZE = 4096
_TIMEOUT_SECONDS = 5


class TicketLeases:
    def __init__(self, verifier: Verifier[Ticket], gateway: grpc.aio.Channel | None) -> None:
        self._verifier = verifier
        self._stub = VfsServiceStub(gateway) if gateway else None
        self._leases: TTLCache[str, Lease] = TTLCache(_CACHE_SIZE, Ticket.LIFETIME_SECONDS)

    def find(self, token: str) -> Lease | None:
        """Only a ticket that a person holds needs a lease. The gateway guards the calls that it forwards."""
        try:
            ticket = self._verifier.verify(token)
        except Unauthenticated:
            return None
        if not ticket.claims.direct:
            return None
        if self._stub:
            return self._leases.setdefault(token, Lease(partial(_check, self._stub, token)))
        seconds_left = ticket.expires_at - time.time()
        # A long ticket was meant for a replica that can check it. One second is allowed for the clocks.
        is_short = seconds_left <= UNCHECKED_TICKET_SECONDS + 1
        return Lease(_refuse, time.monotonic() + seconds_left if is_short else 0)


async def _check(stub: "VfsServiceAsyncStub", token: str) -> None:
    with translate_errors("the gateway"):
        await stub.CheckTicket(
            CheckTicketRequest(), metadata=bearer_metadata(token), timeout=_TIMEOUT_SECONDS
        )


async def _refuse() -> None:
    raise DeniedForNow(
        "This service cannot check that the ticket still holds; ask its operator to set CHAMBERS_GATEWAY."
    )
