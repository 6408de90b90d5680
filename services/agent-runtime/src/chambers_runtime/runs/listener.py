"""One listener's way through a run: from memory if this replica holds it, and otherwise from the database."""

import asyncio
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from dataclasses import dataclass

import sqlalchemy as sa

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.auth.people import Person
from chambers_core.database import Database
from chambers_core.errors import ChambersError
from chambers_runtime.runs.active import POLL_SECONDS, ActiveRuns
from chambers_runtime.runs.feed import is_idle_rewind, unseen
from chambers_runtime.runs.run import Run
from chambers_runtime.runs.storage import runs as store
from chambers_runtime.runs.storage.records import RunRecord, RunStatus
from chambers_runtime.settings import RuntimeSettings


@dataclass
class RunListener:
    database: Database
    held: ActiveRuns
    settings: RuntimeSettings
    person: Person
    run_id: str
    take_over: Callable[[RunRecord], Awaitable[None]]
    position: int
    _sent_at: float = 0
    _noted_at: float = 0

    async def batches(self, gone: asyncio.Event) -> AsyncGenerator[list[pb.StreamResponse], None]:
        """Ends with `finish`. `gone` is set when the client has left, which this generator may learn late."""
        self._sent_at = time.monotonic()
        while not (run := self.held.get(self.run_id)):
            record, events = await self.database.read(self._saved)
            if events:
                yield self._passing(events)
                self._sent_at = time.monotonic()
            elif record.state is not RunStatus.RUNNING:
                yield [pb.StreamResponse(position=self.position, finish=record.progress.finish())]
                return
            elif await self._wait_for(record):
                yield self._heartbeat()
        run.listeners.add(gone)
        async for batch in self._live(run):
            yield batch

    async def _live(self, run: Run) -> AsyncGenerator[list[pb.StreamResponse], None]:
        feed, is_fresh = run.feed, True
        while True:
            if isinstance(feed.outcome, ChambersError):
                raise type(feed.outcome)(feed.outcome.message)
            if (events := feed.after(self.position)) is None:
                yield self._passing((await self.database.read(self._saved))[1])
            elif events:
                # A rewind is the first thing in a feed, so later batches need no sifting.
                yield self._passing(events) if is_fresh else events
                self.position, is_fresh = events[-1].position, False
            elif feed.outcome is not None:
                yield [pb.StreamResponse(position=self.position, finish=feed.outcome)]
                return
            else:
                position = feed.position
                await feed.changed()
                if feed.position == position and feed.outcome is None:
                    yield self._heartbeat()

    def _saved(self, connection: sa.Connection) -> tuple[RunRecord, list[pb.StreamResponse]]:
        record = store.get(connection, self.person, self.run_id)
        return record, unseen(store.events(connection, record, self.position), self.position)

    async def _wait_for(self, record: RunRecord) -> bool:
        """Waits a little for a run that this replica does not hold. Says whether a heartbeat is due."""
        self.held.check_serving()
        if record.is_unheld:
            await self.take_over(record)
            return False
        if time.monotonic() - self._noted_at > self.settings.unheard_seconds / 6:
            self._noted_at = time.monotonic()
            await self.database.write(store.note_watched, record)
        await asyncio.sleep(POLL_SECONDS)
        return time.monotonic() - self._sent_at >= self.settings.heartbeat_seconds

    def _passing(self, events: list[pb.StreamResponse]) -> list[pb.StreamResponse]:
        passing = []
        for event in events:
            if not is_idle_rewind(event, self.position):
                passing.append(event)
            self.position = event.position
        return passing

    def _heartbeat(self) -> list[pb.StreamResponse]:
        self._sent_at = time.monotonic()
        return [pb.StreamResponse(position=self.position, data_heartbeat=pb.Heartbeat())]
