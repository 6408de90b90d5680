"""Sharing a replica, so that no person or firm can use all of it. For one event loop."""

import asyncio
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass
from typing import TypeVar

from chambers_core.channels import Context
from chambers_core.errors import TooLarge
from chambers_core.people import Person
from chambers_core.settings import ServiceSettings

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")


@dataclass(frozen=True)
class Allowance:
    """How many of something a person, and their whole firm, may have at once."""

    noun: str
    per_person: int
    per_firm: int

    def check_room(self, of_person: int, of_firm: int) -> None:
        if of_person >= self.per_person:
            raise TooLarge(f"You already have {self.per_person:,} {self.noun}; let one end and try again.")
        if of_firm >= self.per_firm:
            raise TooLarge(f"Your firm already has {self.per_firm:,} {self.noun}; try again shortly.")


class Tally:
    """Counts the calls that are open in this process against an allowance."""

    def __init__(self, allowance: Allowance) -> None:
        self._allowance = allowance
        self._held: Counter[tuple[str, str] | str] = Counter()

    @classmethod
    def of_calls(cls, settings: ServiceSettings) -> "Tally":
        return cls(Allowance("calls and streams open", settings.calls_per_person, settings.calls_per_firm))

    def count(self, context: Context, person: Person) -> None:
        """Count the call until it ends, or refuse it."""
        held, firm, own = self._held, person.firm, (person.firm, person.id)
        self._allowance.check_room(held.get(own, 0), held.get(firm, 0))
        held[own] = held.get(own, 0) + 1
        held[firm] = held.get(firm, 0) + 1

        def give_back(_: object) -> None:
            _lessen(held, own)
            _lessen(held, firm)

        context.add_done_callback(give_back)  # type: ignore[arg-type]


class Turns:
    """A semaphore at which firms take turns, so that one firm's backlog is not ahead of another's call.

    No firm holds more than three quarters of the places, in case it never gives them back.
    """

    def __init__(self, places: int) -> None:
        self._free = places
        self._most_each = places - places // 4
        self._held: Counter[str] = Counter()
        self._waiting: dict[str, deque[asyncio.Future[None]]] = {}

    async def enter(self, firm: str, patience: float | None = None) -> None:
        """Raises `TimeoutError` if no place comes within `patience` seconds."""
        if self._has_room(firm):
            self._seat(firm)
            return
        turn = asyncio.Future[None]()
        self._waiting.setdefault(firm, deque()).append(turn)
        try:
            async with asyncio.timeout(patience):
                await asyncio.shield(turn)
        except BaseException:
            if turn.done():
                self.leave(firm)
            else:
                self._waiting[firm].remove(turn)
                if not self._waiting[firm]:
                    del self._waiting[firm]
            raise

    def leave(self, firm: str) -> None:
        self._free += 1
        _lessen(self._held, firm)
        if self._waiting and (eligible := list(filter(self._has_room, self._waiting))):
            # Of those who hold fewest, the one that has waited longest; it then goes to the back.
            chosen = min(eligible, key=self._held.__getitem__)
            queue = self._waiting.pop(chosen)
            self._seat(chosen)
            queue.popleft().set_result(None)
            if queue:
                self._waiting[chosen] = queue

    async def run(self, firm: str, work: Callable[[], Awaitable[T]]) -> T:
        """For work in a thread or process, which keeps its place even if the caller gives up."""
        await self.enter(firm)
        job = asyncio.ensure_future(work())
        job.add_done_callback(lambda _: self.leave(firm))
        return await asyncio.shield(job)

    def _has_room(self, firm: str) -> bool:
        return self._free > 0 and self._held.get(firm, 0) < self._most_each

    def _seat(self, firm: str) -> None:
        self._free -= 1
        self._held[firm] = self._held.get(firm, 0) + 1


def _lessen(counts: Counter[K], key: K) -> None:
    if left := counts.pop(key) - 1:
        counts[key] = left
