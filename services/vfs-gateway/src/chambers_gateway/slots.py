"""A bound on calls in flight, so that an adapter that hangs cannot use up the gateway."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from chambers_core.errors import Unavailable
from chambers_core.shares import Turns

WAIT_SECONDS = 10.0


class Slots:
    """A burst waits its turn. Behind an adapter that has stopped answering, the wait ends in a refusal."""

    def __init__(self, count: int) -> None:
        self._turns = Turns(count)

    @asynccontextmanager
    async def one(self, peer: str, firm: str) -> AsyncIterator[None]:
        try:
            await self._turns.enter(firm, WAIT_SECONDS)
        except TimeoutError:
            raise Unavailable(f"Too many calls are waiting on {peer}; try again shortly.") from None
        try:
            yield
        finally:
            self._turns.leave(firm)
