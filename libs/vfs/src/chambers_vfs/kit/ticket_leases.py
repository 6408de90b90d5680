"""Asks the gateway whether the person who brings a ticket still has the access that it was issued for."""

import time
from functools import partial

import grpc
from cachetools import TTLCache

from chambers.vfs.v1.vfs_pb2 import CheckTicketRequest
from chambers.vfs.v1.vfs_pb2_grpc import VfsServiceStub
from chambers_core.auth.leases import Lease
from chambers_core.auth.tokens import Verifier
from chambers_core.errors import DeniedForNow, Invalid, Unauthenticated, Unavailable
from chambers_core.rpc.channels import bearer_metadata, connect
from chambers_core.rpc.statuses import translate_errors
from chambers_core.settings import ServiceSettings
from chambers_vfs.tickets import UNCHECKED_TICKET_SECONDS, Ticket

_CACHE_SIZE = 4096
_TIMEOUT_SECONDS = 5


class TicketLeases:
    def __init__(
        self, verifier: Verifier[Ticket], gateway: grpc.aio.Channel | None, settings: ServiceSettings
    ) -> None:
        self._verifier = verifier
        self._gateway = gateway
        self._settings = settings
        self._leases: TTLCache[str, Lease] = TTLCache(_CACHE_SIZE, Ticket.LIFETIME_SECONDS)

    def find(self, token: str) -> Lease | None:
        """Only a ticket that a person holds needs a lease. The gateway guards the calls that it forwards."""
        try:
            ticket = self._verifier.verify(token)
        except Unauthenticated:
            return None
        if not ticket.claims.direct:
            return None
        if self._gateway:
            return self._leases.setdefault(token, Lease(partial(_check, self._gateway, token)))
        seconds_left = ticket.expires_at - time.time()
        # A short ticket is its own first lease. One second is allowed for the clocks.
        is_short = seconds_left <= UNCHECKED_TICKET_SECONDS + 1
        check = partial(self._check_with_issuer, ticket.claims.gateway, token)
        return Lease(check, time.monotonic() + seconds_left if is_short else 0)

    async def _check_with_issuer(self, address: str, token: str) -> None:
        """Lets a long call outlast its ticket. The issuer's own address may not be reachable from here."""
        try:
            async with connect(address, self._settings) as channel:
                await _check(channel, token)
        except (Unavailable, Invalid):
            raise DeniedForNow(
                "This service cannot check that the ticket still holds; "
                "ask its operator to set CHAMBERS_GATEWAY."
            ) from None


async def _check(gateway: grpc.aio.Channel, token: str) -> None:
    with translate_errors("the gateway"):
        await VfsServiceStub(gateway).CheckTicket(
            CheckTicketRequest(), metadata=bearer_metadata(token), timeout=_TIMEOUT_SECONDS
        )
