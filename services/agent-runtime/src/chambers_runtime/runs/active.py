"""The runs that this replica holds: their leases, and what other replicas ask of them."""

import asyncio
import time
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager, suppress
from typing import Self

from chambers_core.concurrency.background import CLEANUP_SECONDS, run_periodically
from chambers_core.concurrency.limits import ConcurrencyLimiter
from chambers_core.errors import ChambersError, Unavailable
from chambers_runtime.runs.run import Run
from chambers_runtime.runs.state import Leases
from chambers_runtime.runs.storage import runs as store
from chambers_runtime.runs.storage import threads as thread_store
from chambers_runtime.runs.storage.records import RunRecord
from chambers_runtime.settings import RuntimeSettings

POLL_SECONDS = 0.2
STOPPING = "The runtime is stopping; try again, or attach to the run again."

# Each round costs as much as several tokens.
_HEED_SECONDS = 0.5


class ActiveRuns:
    """Each chore is one statement for all runs, so nothing here grows with the number of tokens."""

    def __init__(self, leases: Leases, settings: RuntimeSettings) -> None:
        self._leases = leases
        self._database = leases.database
        self._settings = settings
        self._runs: dict[str, Run] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._starting: dict[int, RunRecord] = {}
        self._allowance = ConcurrencyLimiter("runs going", settings.runs_per_person, settings.runs_per_firm)
        self._is_stopping = False

    def get(self, run_id: str) -> Run | None:
        run = self._runs.get(run_id)
        return run if run and run.feed.outcome is None else None

    def check_serving(self) -> None:
        if self._is_stopping:
            raise Unavailable(STOPPING)

    @contextmanager
    def admitting(self, new: RunRecord) -> Iterator[None]:
        """Keep a place for a new run while it is being stored, or refuse it."""
        going = (run.record for run in self._runs.values() if run.feed.outcome is None)
        people = [each.person for each in (*going, *self._starting.values()) if each.firm == new.firm]
        self._allowance.check_room(people.count(new.person), len(people))
        self._starting[id(new)] = new
        try:
            yield
        finally:
            del self._starting[id(new)]

    def add(self, run: Run) -> None:
        if earlier := self._runs.get(run.record.id):
            earlier.abandon(Unavailable(store.MOVED))
        self._runs[run.record.id] = run
        self._spawn(self._hold(run))
        if self._is_stopping:
            run.abandon(Unavailable(STOPPING))

    async def __aenter__(self) -> Self:
        self._spawn(run_periodically(_HEED_SECONDS, self._heed))
        self._spawn(run_periodically(self._leases.seconds / 4, self._renew))
        self._spawn(run_periodically(self._settings.heartbeat_seconds, self._beat))
        self._spawn(run_periodically(CLEANUP_SECONDS, lambda: self._database.write(thread_store.purge)))
        return self

    async def __aexit__(self, *_: object) -> None:
        """Gives up every lease, so that the next `Attach` takes its run over at once."""
        self._is_stopping = True
        runs = list(self._runs.values())
        for task in self._tasks:
            task.cancel()
        for run in runs:
            run.abandon(Unavailable(STOPPING))
        await asyncio.gather(*(run.wait() for run in runs))
        if runs:
            with suppress(ChambersError):
                await self._database.write(store.lease, [run.record for run in runs], time.time())

    def _spawn(self, work: Awaitable[None]) -> None:
        self._tasks.add(task := asyncio.ensure_future(work))
        task.add_done_callback(self._tasks.discard)

    async def _hold(self, run: Run) -> None:
        await run.wait()
        if self._runs.get(run.record.id) is run:
            del self._runs[run.record.id]

    async def _renew(self) -> None:
        if held := [run.record for run in self._runs.values()]:
            await self._database.write(store.lease, held, self._leases.until())

    async def _beat(self) -> None:
        for run in self._runs.values():
            run.feed.wake()

    async def _heed(self) -> None:
        if not (runs := dict(self._runs)):
            return
        for signal in await self._database.read(store.signals, [run.record for run in runs.values()]):
            run, now = runs[signal.id], time.time()
            run.listeners = {gone for gone in run.listeners if not gone.is_set()}
            run.heard_at = now if run.listeners else max(run.heard_at, signal.watched_at)
            is_unheard = now - run.heard_at > self._settings.unheard_seconds and not run.record.turn.detached
            if signal.epoch != run.record.epoch:
                run.abandon(Unavailable(store.MOVED))
            elif signal.cancel_asked or is_unheard:
                run.cancel()
