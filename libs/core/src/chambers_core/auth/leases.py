"""Keeps checking a call's access while it runs, so that a wall also stops calls that began before it.

A handler calls `hold_lease`. From then on the server sends nothing for that call unless the lease is current.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field

from chambers_core.errors import DeniedForNow, Unavailable

LEASE_SECONDS = 2.5
"""The gateway's answer may already be 2 seconds old, so access ends within 5 seconds of a wall."""
OUTAGE_SECONDS = 10.0
"""How long a call waits, sending nothing, while its access cannot be checked."""
_RETRY_SECONDS = 0.5
# A stream that ends by itself when its lease does must not be aborted first.
_ABORT_DELAY_SECONDS = 0.1


@dataclass
class Lease:
    """Access that must be checked again when it expires. Several calls may share one."""

    check: Callable[[], Awaitable[object]]
    """Raises if the access has ended."""
    expires_at: float = 0
    """By `time.monotonic`."""
    _lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def confirm(self, *, retry: bool = False) -> None:
        """Return only while the lease is current, renewing it if necessary."""
        if time.monotonic() < self.expires_at:
            return
        failure: Exception = Unavailable("Your access could not be checked in time; try again.")
        with suppress(TimeoutError):
            async with asyncio.timeout(OUTAGE_SECONDS):
                while time.monotonic() >= self.expires_at:
                    try:
                        await self._renew()
                    except (DeniedForNow, Unavailable) as error:
                        if not retry:
                            raise
                        failure = error
                        await asyncio.sleep(_RETRY_SECONDS)
                return
        raise failure

    async def _renew(self) -> None:
        async with self._lock:
            if (asked_at := time.monotonic()) >= self.expires_at:
                await self.check()
                # Counted from the request, since the answer may be out of date when it arrives.
                self.expires_at = asked_at + LEASE_SECONDS


LeaseFinder = Callable[[str], Lease | None]
"""Returns the lease that a bearer token needs, if it needs one."""


@dataclass
class CallGuard:
    """The leases of one call."""

    find_lease: LeaseFinder | None
    leases: list[Lease] = field(default_factory=list)

    async def admit(self, token: str) -> None:
        """Call this before the handler, in its task."""
        _guard.set(self)
        await hold_token_lease(token)

    async def confirm(self) -> None:
        """Call this before sending each message."""
        for lease in self.leases:
            await lease.confirm(retry=True)

    async def watch(self) -> None:
        """Renew the leases until one is refused, so that a stream with nothing to send ends too."""
        while True:
            waits = (each.expires_at - time.monotonic() for each in self.leases)
            await asyncio.sleep(min(waits, default=LEASE_SECONDS) + _ABORT_DELAY_SECONDS)
            await self.confirm()


_guard: ContextVar[CallGuard | None] = ContextVar("guard", default=None)


def hold_lease(lease: Lease) -> None:
    """Make the rest of the current call depend on the lease."""
    if guard := _guard.get():
        guard.leases.append(lease)


async def hold_token_lease(token: str) -> None:
    """Confirm and hold the token's lease. The server does this itself for a call's bearer token."""
    if (guard := _guard.get()) and guard.find_lease and (lease := guard.find_lease(token)):
        await lease.confirm()
        guard.leases.append(lease)
