"""What a person can do to a run, on any replica: start it, follow it, decide its calls and cancel it."""

import asyncio
import time
from dataclasses import dataclass
from functools import partial

import grpc
import sqlalchemy as sa

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.auth.people import Person
from chambers_core.database import Database
from chambers_core.errors import Conflict, Invalid, TooLarge
from chambers_runtime.framework.definition import AgentDefinition
from chambers_runtime.framework.registry import Registry
from chambers_runtime.runs.active import POLL_SECONDS
from chambers_runtime.runs.launcher import Requester, RunLauncher
from chambers_runtime.runs.listener import RunListener
from chambers_runtime.runs.state import RunState
from chambers_runtime.runs.storage import runs as store
from chambers_runtime.runs.storage import threads as thread_store
from chambers_runtime.runs.storage.records import (
    ApprovalDecision,
    RunRecord,
    RunStatus,
    SavedThread,
    ThreadMemory,
    ThreadRecord,
)
from chambers_runtime.runs.threads.walls import check_open
from chambers_runtime.runs.turns import check_continues, check_turn, new_thread, run_id_of
from chambers_runtime.settings import RuntimeSettings
from chambers_vfs.client import Vfs

_LONGEST_REASON = 4000


@dataclass(frozen=True)
class RunService:
    registry: Registry
    launcher: RunLauncher
    database: Database
    gateway: grpc.aio.Channel
    settings: RuntimeSettings

    async def start(self, asker: Requester, turn: pb.Turn) -> RunListener:
        agent = self.registry.get(turn.agent, asker.person)
        check_turn(agent, turn)
        run_id = run_id_of(asker.person, turn)
        if turn.request_id and (first := await self.database.read(store.find, asker.person, run_id)):
            if first.turn != turn:
                raise Conflict("This request_id was used for a different turn; send a fresh one.")
            return await self.attach(asker, run_id, 0)
        if turn.thread_id:
            thread, earlier = await self._free_thread(agent, asker, turn)
        else:
            thread, earlier = new_thread(agent, asker.person, turn, run_id), None
        await self.launcher.begin(agent, asker, turn, run_id, thread, earlier)
        return self._listener(asker, thread, run_id, 0)

    async def attach(self, asker: Requester, run_id: str, after: int) -> RunListener:
        if after < 0:
            raise Invalid("The position is negative; give that of your last event, or 0.")
        return self._listener(asker, await self._open_thread_of(asker, run_id), run_id, after)

    async def approve(
        self, asker: Requester, run_id: str, call_id: str, decision: ApprovalDecision
    ) -> list[str]:
        """Gives the calls that are still undecided."""
        if len(decision.reason) > _LONGEST_REASON:
            raise TooLarge(f"The reason is over {_LONGEST_REASON} characters; shorten it.")
        thread = await self._open_thread_of(asker, run_id)
        self.registry.get(thread.agent, asker.person)
        record = await self.database.write(store.decide, asker.person, run_id, call_id, decision)
        if record.is_unheld:
            await self._take_over(asker, thread, record)
        return record.progress.asked

    async def cancel(self, person: Person, run_id: str) -> None:
        """Returns when the run is over. It needs no grant, so a person who has lost the matter still can."""
        while (record := await self.database.read(store.get, person, run_id)).state is not RunStatus.FINISHED:
            if run := self.launcher.held.get(run_id):
                run.cancel()
                await run.wait()
            elif record.is_unheld or record.state is RunStatus.PAUSED:
                await asyncio.shield(self._wind_up(person, run_id))
            elif record.cancel_asked:
                await asyncio.sleep(POLL_SECONDS / 4)
            else:
                await self.database.write(store.ask_to_cancel, record)

    async def _wind_up(self, person: Person, run_id: str) -> None:
        if ledger := await RunState.claim(self.launcher.leases, person, run_id, even_paused=True):
            ledger.progress.ending = pb.FINISH_REASON_CANCELLED
            await ledger.finish()

    async def _free_thread(
        self, agent: AgentDefinition, asker: Requester, turn: pb.Turn
    ) -> tuple[ThreadRecord, tuple[ThreadMemory, SavedThread]]:
        thread, last, past = await self.database.read(_as_it_stands, asker.person, turn.thread_id)
        await check_open(thread, Vfs(self.gateway, asker.token).matters)
        check_continues(thread, agent, turn)
        if last.state is RunStatus.FINISHED:
            return thread, (last.progress.memory, past)
        unheard_since = max(last.lease_until, last.watched_at)
        if (
            last.is_unheld
            and not last.turn.detached
            and time.time() - unheard_since > self.settings.unheard_seconds
        ):
            # Its runtime died, or it would have been cancelled by now.
            await self.cancel(asker.person, last.id)
            return await self._free_thread(agent, asker, turn)
        step = "approve or deny its calls" if last.state is RunStatus.PAUSED else "attach to it until it ends"
        raise Conflict(f"The thread is busy with the run {last.id}; {step}, or cancel it.")

    async def _open_thread_of(self, asker: Requester, run_id: str) -> ThreadRecord:
        thread = await self.database.read(_thread_of, asker.person, run_id)
        await check_open(thread, Vfs(self.gateway, asker.token).matters)
        return thread

    def _listener(self, asker: Requester, thread: ThreadRecord, run_id: str, after: int) -> RunListener:
        take_over = partial(self._take_over, asker, thread)
        return RunListener(
            self.database, self.launcher.held, self.settings, asker.person, run_id, take_over, after
        )

    async def _take_over(self, asker: Requester, thread: ThreadRecord, record: RunRecord) -> None:
        await self.launcher.resume(self.registry.get(thread.agent, asker.person), asker, thread, record)


def _as_it_stands(
    connection: sa.Connection, person: Person, thread_id: str
) -> tuple[ThreadRecord, RunRecord, SavedThread]:
    thread = thread_store.get(connection, person, thread_id)
    return (
        thread,
        store.get(connection, person, thread.last_run),
        store.past(connection, thread.firm, thread.id),
    )


def _thread_of(connection: sa.Connection, person: Person, run_id: str) -> ThreadRecord:
    return thread_store.get(connection, person, store.get(connection, person, run_id).thread, kept=False)
