"""Limits that stop one person or firm from using up a replica. They are not thread-safe.

`ConcurrencyLimiter` refuses work, `FairSemaphore` queues it, and `Pacer` spreads out its start.
"""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable
from contextlib import asynccontextmanager
from typing import Self, TypeVar
from weakref import WeakValueDictionary

from chambers_core.auth.people import Person
from chambers_core.errors import TooLarge, Unavailable
from chambers_core.rpc.channels import Context
from chambers_core.settings import ServiceSettings

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

SLOT_TIMEOUT_SECONDS = 10.0
PACING_SLOTS = 4
PACING_HOLD_SECONDS = 0.01
"""A call that takes longer is waiting rather than using the CPU, so it lets the next one start."""


class ConcurrencyLimiter:
    """Limits how many of something a person, and their whole firm, may have at once."""

    def __init__(self, noun: str, per_person: int, per_firm: int) -> None:
        self._noun = noun
        self._per_person = per_person
        self._per_firm = per_firm
        self._open_calls: Counter[tuple[str, str] | str] = Counter()

    @classmethod
    def for_calls(cls, settings: ServiceSettings) -> Self:
        return cls("calls and streams open", settings.calls_per_person, settings.calls_per_firm)

    def check_room(self, person_count: int, firm_count: int) -> None:
        """Raise `TooLarge` if one more would pass a limit. For callers that keep their own counts."""
        if person_count >= self._per_person:
            raise TooLarge(f"You already have {self._per_person:,} {self._noun}; let one end and try again.")
        if firm_count >= self._per_firm:
            raise TooLarge(f"Your firm already has {self._per_firm:,} {self._noun}; try again shortly.")

    def track(self, context: Context, person: Person) -> None:
        """Count a gRPC call until it ends, or refuse it."""
        counts, firm, own = self._open_calls, person.firm, (person.firm, person.id)
        self.check_room(counts[own], counts[firm])
        counts.update((own, firm))

        def release(_: object) -> None:
            _decrement(counts, own)
            _decrement(counts, firm)

        context.add_done_callback(release)  # type: ignore[arg-type]


class FairSemaphore:
    """A semaphore that serves firms in turn, so that one firm's backlog does not delay another's call.

    No firm holds more than three quarters of the slots, in case it never releases them.
    """

    def __init__(self, slots: int) -> None:
        self._free = slots
        self._max_per_firm = slots - slots // 4
        self._held: Counter[str] = Counter()
        self._waiters: dict[str, deque[asyncio.Future[None]]] = {}

    @asynccontextmanager
    async def slot(self, firm: str, peer: str) -> AsyncIterator[None]:
        """Hold a slot for a call to `peer`. A burst waits, but calls to a peer that hangs are refused."""
        try:
            await self.acquire(firm, SLOT_TIMEOUT_SECONDS)
        except TimeoutError:
            raise Unavailable(f"Too many calls are waiting on {peer}; try again shortly.") from None
        try:
            yield
        finally:
            self.release(firm)

    async def run(self, firm: str, work: Callable[[], Awaitable[T]]) -> T:
        """Run work that uses a thread or process. It keeps its slot even if the caller is cancelled."""
        await self.acquire(firm)
        job = asyncio.ensure_future(work())
        job.add_done_callback(lambda _: self.release(firm))
        return await asyncio.shield(job)

    async def acquire(self, firm: str, max_wait: float | None = None) -> None:
        """Raises `TimeoutError` if no slot is free within `max_wait` seconds."""
        if self._has_room(firm):
            self._take_slot(firm)
            return
        waiter = asyncio.Future[None]()
        self._waiters.setdefault(firm, deque()).append(waiter)
        try:
            async with asyncio.timeout(max_wait):
                await asyncio.shield(waiter)
        except BaseException:
            if waiter.done():
                self.release(firm)
            else:
                self._waiters[firm].remove(waiter)
                if not self._waiters[firm]:
                    del self._waiters[firm]
            raise

    def release(self, firm: str) -> None:
        self._free += 1
        _decrement(self._held, firm)
        if self._waiters and (eligible := list(filter(self._has_room, self._waiters))):
            # Of the firms with fewest slots, choose the one that has waited longest. It then goes last.
            chosen = min(eligible, key=self._held.__getitem__)
            queue = self._waiters.pop(chosen)
            self._take_slot(chosen)
            queue.popleft().set_result(None)
            if queue:
                self._waiters[chosen] = queue

    def _has_room(self, firm: str) -> bool:
        return self._free > 0 and self._held[firm] < self._max_per_firm

    def _take_slot(self, firm: str) -> None:
        self._free -= 1
        self._held[firm] += 1


class Pacer:
    """Stops one firm's flood of calls from queueing ahead of another firm's. It refuses nothing.

    `grpc.aio` dispatches each method's calls one at a time, in order of arrival. When the CPU is saturated, a
    flood waits in that queue, where firms cannot be told apart. So each firm's calls start a few at a time.
    The rest wait here, before any work is done for them, and gRPC's queue stays short.
    """

    def __init__(self) -> None:
        self._firms: set[str] = set()
        self._semaphores: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()

    async def wait(self, context: Context, firm: str, kind: Hashable) -> None:
        """Wait behind the firm's other calls of this kind. Nothing waits until a second firm has called."""
        if len(self._firms) < 2:
            self._firms.add(firm)
            return
        if (semaphore := self._semaphores.get((firm, kind))) is None:
            semaphore = self._semaphores[firm, kind] = asyncio.Semaphore(PACING_SLOTS)
        await semaphore.acquire()

        def release_once(_: object = None) -> None:
            if not timer.cancelled():
                timer.cancel()
                semaphore.release()

        timer = asyncio.get_running_loop().call_later(PACING_HOLD_SECONDS, release_once)
        context.add_done_callback(release_once)  # type: ignore[arg-type]


def _decrement(counts: Counter[K], key: K) -> None:
    if left := counts.pop(key) - 1:
        counts[key] = left
