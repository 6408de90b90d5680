"""A bound on calls in flight, so that an adapter that hangs cannot use up the gateway."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from chambers_core.errors import Unavailable

WAIT_SECONDS = 10.0


class Slots:
    """A burst waits its turn. Behind an adapter that has stopped answering, the wait ends in a refusal."""

    def __init__(self, count: int) -> None:
        self._free = asyncio.Semaphore(count)

    @asynccontextmanager
    async def one(self, peer: str) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(WAIT_SECONDS if self._free.locked() else None):
                await self._free.acquire()
        except TimeoutError:
            raise Unavailable(f"Too many calls are waiting on {peer}; try again shortly.") from None
        try:
            yield
        finally:
            self._free.release()
