"""Streams a run to one client: from memory if this replica holds the run, otherwise from the database."""

import asyncio
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from dataclasses import dataclass

import sqlalchemy as sa

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.auth.people import Person
from chambers_core.database import Database
from chambers_core.errors import ChambersError
from chambers_runtime.runs.active import ActiveRuns
from chambers_runtime.runs.events import EventBuffer, trim_first_delta
from chambers_runtime.runs.storage import run_store
from chambers_runtime.runs.storage.records import RunRecord, RunStatus
from chambers_runtime.settings import RuntimeSettings

POLL_SECONDS = 0.2
"""How often the database is read for a run that another replica holds."""


@dataclass
class RunListener:
    database: Database
    active: ActiveRuns
    settings: RuntimeSettings
    person: Person
    run_id: str
    take_over: Callable[[RunRecord], Awaitable[None]]
    position: int
    _sent_at: float = 0
    _marked_at: float = 0

    async def batches(self, disconnected: asyncio.Event) -> AsyncGenerator[list[pb.StreamResponse], None]:
        """Yields events as soon as they are ready, ending with `finish`.

        `disconnected` is set when the client leaves, because this generator may be closed much later.
        """
        self._sent_at = time.monotonic()
        while not (run := self.active.get(self.run_id)):
            record, events = await self.database.read(self._load_saved)
            if events:
                yield self._advance(events)
                self._sent_at = time.monotonic()
            elif record.state is not RunStatus.RUNNING:
                yield [pb.StreamResponse(position=self.position, finish=record.progress.to_finish())]
                return
            elif await self._wait_for_other_replica(record):
                yield self._heartbeat()
        run.listeners.add(disconnected)
        async for batch in self._follow_buffer(run.events):
            yield batch

    async def _follow_buffer(self, buffer: EventBuffer) -> AsyncGenerator[list[pb.StreamResponse], None]:
        while True:
            if isinstance(buffer.outcome, ChambersError):
                raise type(buffer.outcome)(buffer.outcome.message)
            if (events := buffer.after(self.position)) is None:
                _, events = await self.database.read(self._load_saved)
                yield self._advance(events)
            elif events:
                yield self._advance(events)
            elif buffer.outcome is not None:
                yield [pb.StreamResponse(position=self.position, finish=buffer.outcome)]
                return
            else:
                position = buffer.position
                await buffer.wait()
                if buffer.position == position and buffer.outcome is None:
                    yield self._heartbeat()

    def _load_saved(self, connection: sa.Connection) -> tuple[RunRecord, list[pb.StreamResponse]]:
        record = run_store.get(connection, self.person, self.run_id)
        return record, trim_first_delta(
            run_store.get_events(connection, record, self.position), self.position
        )

    async def _wait_for_other_replica(self, record: RunRecord) -> bool:
        """Sleeps for one poll, or takes over an orphaned run. Returns whether a heartbeat is due."""
        self.active.check_serving()
        if record.is_orphaned:
            await self.take_over(record)
            return False
        if time.monotonic() - self._marked_at > self.settings.unheard_seconds / 6:
            self._marked_at = time.monotonic()
            await self.database.write(run_store.mark_watched, record)
        await asyncio.sleep(POLL_SECONDS)
        return time.monotonic() - self._sent_at >= self.settings.heartbeat_seconds

    def _advance(self, events: list[pb.StreamResponse]) -> list[pb.StreamResponse]:
        """Moves past the events and returns them, without any rewind that takes back nothing already sent."""
        to_send = []
        for event in events:
            if not event.HasField("data_rewind") or event.data_rewind.position < self.position:
                to_send.append(event)
            self.position = event.position
        return to_send

    def _heartbeat(self) -> list[pb.StreamResponse]:
        self._sent_at = time.monotonic()
        return [pb.StreamResponse(position=self.position, data_heartbeat=pb.Heartbeat())]
