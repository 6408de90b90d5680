"""What a person can do to a run, on any replica: start it, attach to it, approve its calls and cancel it."""

import asyncio
import time
import uuid
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import grpc
import sqlalchemy as sa

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.auth.leases import LEASE_SECONDS, Lease, hold_lease
from chambers_core.auth.people import Person
from chambers_core.concurrency.background import prefetch
from chambers_core.database import Database
from chambers_core.errors import ChambersError, Conflict, Invalid, TooLarge, Unauthenticated
from chambers_runtime.framework.definition import AgentDefinition
from chambers_runtime.framework.registry import Registry
from chambers_runtime.runs.active import ActiveRuns
from chambers_runtime.runs.events import EventBuffer, trim_first_delta
from chambers_runtime.runs.launcher import RunLauncher
from chambers_runtime.runs.setup import Requester
from chambers_runtime.runs.state import RunState
from chambers_runtime.runs.storage import store
from chambers_runtime.runs.storage.records import (
    ApprovalDecision,
    RunRecord,
    RunStatus,
    SavedThread,
    ThreadMemory,
    ThreadRecord,
)
from chambers_runtime.runs.threads import check_thread_access
from chambers_runtime.runs.turns import new_thread, to_request_key, validate_turn
from chambers_runtime.settings import RuntimeSettings
from chambers_vfs.client import Vfs

_POLL_SECONDS = 0.2
"""How often the database is read for a run that another replica holds."""
_MAX_REASON_LENGTH = 4000


@dataclass(frozen=True)
class RunService:
    registry: Registry
    launcher: RunLauncher
    active: ActiveRuns
    database: Database
    gateway: grpc.aio.Channel
    settings: RuntimeSettings

    async def start(self, requester: Requester, turn: pb.Turn) -> "RunListener":
        person = requester.person
        agent = self.registry.get(turn.agent, person)
        validate_turn(agent, turn)
        with prefetch(self.launcher.grants.catalogue()) as catalogue:
            key = to_request_key(person, turn)
            if key and (existing := await self.database.read(store.find_by_request, person.firm, key)):
                if existing.turn != turn:
                    raise Conflict("This request_id was used for a different turn; send a fresh one.")
                return await self.attach(requester, existing.id, 0)
            # Always new. If a restore has lost this request's run, its clients must not take this one for it.
            run_id = uuid.uuid4().hex
            if turn.thread_id:
                thread, saved = await self._load_idle_thread(agent, requester, turn)
            else:
                thread, saved = new_thread(agent, person, turn, run_id), SavedThread(ThreadMemory())
                saved.memory.footprint.matters.update(thread.matters)
            setup = await self.launcher.prepare(agent, requester, thread, catalogue)
        await self.launcher.start(setup, turn, run_id, saved)
        return RunListener(self, requester, thread, run_id, 0)

    async def attach(self, requester: Requester, run_id: str, after: int) -> "RunListener":
        if after < 0:
            raise Invalid("The position is negative; give that of your last event, or 0.")
        thread = await self._get_accessible_thread(requester, run_id)
        return RunListener(self, requester, thread, run_id, after)

    async def approve(
        self, requester: Requester, run_id: str, call_id: str, decision: ApprovalDecision
    ) -> list[str]:
        """Records a decision, and returns the ids of the calls that still need one."""
        if len(decision.reason) > _MAX_REASON_LENGTH:
            raise TooLarge(f"The reason is over {_MAX_REASON_LENGTH} characters; shorten it.")
        thread = await self._get_accessible_thread(requester, run_id)
        self.registry.get(thread.agent, requester.person)
        record = await self.database.write(store.decide, requester.person, run_id, call_id, decision)
        if record.is_orphaned:
            await self.take_over(requester, thread, record)
        return record.progress.asked

    async def cancel(self, requester: Requester, run_id: str) -> None:
        """Returns once the run has ended. It needs no grant, so it works after a matter's access is lost."""
        while True:
            record = await self.database.read(store.get_run, requester.person, run_id)
            if record.state is RunStatus.FINISHED:
                return
            if run := self.active.get(run_id):
                run.cancel()
                await run.wait()
            elif record.is_orphaned or record.state is RunStatus.PAUSED:
                await asyncio.shield(self._cancel_inactive(requester, record))
            elif record.cancel_asked:
                await asyncio.sleep(_POLL_SECONDS / 4)
            else:
                await self.database.write(store.update_run, record, cancel_asked=True)

    async def _cancel_inactive(self, requester: Requester, record: RunRecord) -> None:
        """An agent with hooks is resumed only to run `at_end`. If it can get no grant, it ends without."""
        person, seconds = requester.person, self.settings.lease_seconds
        with suppress(ChambersError):
            thread = await self._get_accessible_thread(requester, record.id)
            if self.registry.get(thread.agent, person).hooks and not thread.parent_thread:
                await self.database.write(store.update_run, record, cancel_asked=True)
                record.cancel_asked = True
                await self.take_over(requester, thread, record)
                return
        if state := await RunState.claim(self.database, seconds, person, record.id, even_paused=True):
            state.progress.ending = pb.FINISH_REASON_CANCELLED
            await state.finish()

    async def _load_idle_thread(
        self, agent: AgentDefinition, requester: Requester, turn: pb.Turn
    ) -> tuple[ThreadRecord, SavedThread]:
        """Loads the thread that a turn continues. Raises `Conflict` if its last run has not finished."""
        thread, last, saved = await self.database.read(_load_thread, requester.person, turn.thread_id)
        await check_thread_access(thread, Vfs(self.gateway, requester.token).matters)
        if (thread.agent, thread.scope) != (agent.slug, agent.scope):
            raise Invalid(f"The thread is with {thread.agent!r}, in {thread.scope} scope; begin a new one.")
        if turn.scope_ref not in ("", thread.scope_ref):
            raise Invalid(f"The thread belongs to another {thread.scope}; begin a new one.")
        if last.state is RunStatus.FINISHED:
            return thread, saved
        idle_seconds = time.time() - max(last.lease_until, last.watched_at)
        if last.is_orphaned and not last.turn.detached and idle_seconds > self.settings.unheard_seconds:
            # Its replica died. Otherwise it would have been cancelled by now, for lack of a listener.
            await self.cancel(requester, last.id)
            return await self._load_idle_thread(agent, requester, turn)
        is_paused = last.state is RunStatus.PAUSED
        advice = "approve or deny its calls" if is_paused else "attach to it until it ends"
        raise Conflict(f"The thread is busy with the run {last.id}; {advice}, or cancel it.")

    async def _get_accessible_thread(self, requester: Requester, run_id: str) -> ThreadRecord:
        thread = await self.database.read(_get_thread_of_run, requester.person, run_id)
        await check_thread_access(thread, Vfs(self.gateway, requester.token).matters)
        return thread

    async def take_over(self, requester: Requester, thread: ThreadRecord, record: RunRecord) -> None:
        agent = self.registry.get(thread.agent, requester.person)
        await self.launcher.resume(await self.launcher.prepare(agent, requester, thread), record)


@dataclass
class RunListener:
    """Streams a run to one client: from memory if this replica holds it, otherwise from the database."""

    service: RunService
    requester: Requester
    thread: ThreadRecord
    run_id: str
    position: int
    _sent_at: float = 0
    _marked_at: float = 0

    async def batches(self, disconnected: asyncio.Event) -> AsyncGenerator[list[pb.StreamResponse], None]:
        """Yields events as soon as they are ready, ending with `finish`.

        `disconnected` is set when the client leaves, because this generator may be closed much later.
        """
        self._sent_at = time.monotonic()
        hold_lease(Lease(self._check_access, self.requester.arrived_at + LEASE_SECONDS))
        while not (run := self.service.active.get(self.run_id)):
            record, events = await self.service.database.read(self._load_saved)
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

    async def _check_access(self) -> None:
        service, person = self.service, self.requester.person
        thread = await service.database.read(_get_thread_of_run, person, self.run_id)
        if run := service.active.get(self.run_id):
            thread = replace(thread, matters=thread.matters | run.record.progress.memory.footprint.matters)
        try:
            await check_thread_access(thread, Vfs(service.gateway, self.requester.token).matters)
        except Unauthenticated:
            # A stream may outlast the token that opened it.
            check = partial(service.launcher.grants.matters_of_run, person.firm, self.run_id)
            await check_thread_access(thread, check)

    async def _follow_buffer(self, buffer: EventBuffer) -> AsyncGenerator[list[pb.StreamResponse], None]:
        while True:
            if isinstance(buffer.outcome, ChambersError):
                raise type(buffer.outcome)(buffer.outcome.message)
            if (events := buffer.after(self.position)) is None:
                _, events = await self.service.database.read(self._load_saved)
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
        record = store.get_run(connection, self.requester.person, self.run_id)
        return record, trim_first_delta(store.get_events(connection, record, self.position), self.position)

    async def _wait_for_other_replica(self, record: RunRecord) -> bool:
        """Sleeps for one poll, or takes over an orphaned run. Returns whether a heartbeat is due."""
        self.service.active.check_serving()
        # A child is resumed by its job.
        if record.is_orphaned and not self.thread.parent_thread:
            await self.service.take_over(self.requester, self.thread, record)
            return False
        if time.monotonic() - self._marked_at > self.service.settings.unheard_seconds / 6:
            self._marked_at = time.monotonic()
            await self.service.database.write(store.update_run, record, watched_at=time.time())
        await asyncio.sleep(_POLL_SECONDS)
        return time.monotonic() - self._sent_at >= self.service.settings.heartbeat_seconds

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


def _load_thread(
    connection: sa.Connection, person: Person, thread_id: str
) -> tuple[ThreadRecord, RunRecord, SavedThread]:
    thread = store.get_thread(connection, person, thread_id)
    last_run = store.get_run(connection, person, thread.last_run)
    return thread, last_run, store.load_saved_thread(connection, last_run)


def _get_thread_of_run(connection: sa.Connection, person: Person, run_id: str) -> ThreadRecord:
    run = store.get_run(connection, person, run_id)
    return store.get_thread(connection, person, run.thread, include_temporary=True)
