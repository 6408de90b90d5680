"""A run's state on the replica that holds it, and the saving of it."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from pydantic_core import to_json

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.auth.people import Person
from chambers_core.database import Database
from chambers_runtime.framework.prompts import PromptText
from chambers_runtime.framework.readings import Readings
from chambers_runtime.models.protocol import Json
from chambers_runtime.runs.feed import Feed
from chambers_runtime.runs.history import ASSISTANT, USER, History
from chambers_runtime.runs.results import failure_event, result_block
from chambers_runtime.runs.storage import runs as store
from chambers_runtime.runs.storage.records import RunRecord, RunStatus, SavedThread, SaveRecord, ThreadRecord

NOT_REACHED = "The run ended before this call was made."
INTERRUPTED = "The run ended while this call was under way, so it may have taken effect."

# Each holder's positions lie above all that an earlier one can have sent, saved or not.
_POSITIONS_PER_EPOCH = 2**32


@dataclass(frozen=True)
class Leases:
    database: Database
    seconds: float

    def until(self) -> float:
        return time.time() + self.seconds


class RunState:
    def __init__(self, leases: Leases, run: RunRecord, past: SavedThread) -> None:
        self.run = run
        self.progress = run.progress
        self.prompt = past.prompt
        self.history = History(past.entries, run.progress.memory.tokens)
        self.readings = Readings.load(past.readings)
        self.feed = Feed(run.position, run.epoch * _POSITIONS_PER_EPOCH)
        self.under_way: set[str] = set()
        """The pending calls that may have been made."""
        self._leases = leases
        self._saved_matters = len(run.progress.memory.footprint.matters)
        self._said: list[str] = []
        self._saving: asyncio.Task[None] | None = None

    @classmethod
    async def claim(
        cls, leases: Leases, person: Person, run_id: str, *, even_paused: bool = False
    ) -> Self | None:
        """Takes up a run from its last save, unless somebody holds it."""
        claimed = await leases.database.write(
            store.claim, person, run_id, leases.until(), even_paused=even_paused
        )
        if claimed is None:
            return None
        ledger = cls(leases, *claimed)
        ledger.feed.put(pb.StreamResponse(data_rewind=pb.Rewind(position=ledger.run.position)))
        if not ledger.progress.asked:
            # There is a save before each write, so only the first can have been begun.
            ledger.under_way = {call.id for call in ledger.progress.pending[:1]}
        return ledger

    async def begin(self, thread: ThreadRecord, prompt: PromptText, opening: Sequence[Json]) -> None:
        self.prompt, self.run.opening, self.run.lease_until = prompt, to_json(opening), self._leases.until()
        self.history.add(USER, opening)
        self.feed.put(pb.StreamResponse(start=self.run.start))
        await self._leases.database.write(store.begin, thread, prompt, self.run, self._take_unsaved())

    def add_reply(self, blocks: Sequence[Json]) -> None:
        self.history.add(ASSISTANT, blocks)
        self._said += [block["text"] for block in blocks if block["type"] == "text"]

    def add_results(self, results: Sequence[Json]) -> None:
        self.history.add(USER, results)
        settled = {result["tool_use_id"] for result in results}
        self.progress.pending = [call for call in self.progress.pending if call.id not in settled]

    def begin_step(self) -> None:
        self.progress.steps += 1
        self.progress.in_step = True
        self.feed.put(pb.StreamResponse(start_step=pb.StartStep()))

    def end_step(self) -> None:
        """Any call still pending gets a result here: the API refuses a thread that holds one without."""
        for call in list(self.progress.pending):
            why = INTERRUPTED if call.id in self.under_way else NOT_REACHED
            self.add_results([result_block(call.id, why, failed=True)])
            self.feed.put(failure_event(call.id, why))
        self.progress.asked = []
        if self.progress.in_step:
            self.progress.in_step = False
            self.feed.put(pb.StreamResponse(finish_step=pb.FinishStep()))

    @property
    def is_saved(self) -> bool:
        return self.feed.position == self.run.position

    async def save(self) -> None:
        await self._save(RunStatus.RUNNING, ())

    async def pause(self) -> None:
        asks = [pb.ToolApprovalRequest(approval_id=call, tool_call_id=call) for call in self.progress.asked]
        await self._close(RunStatus.PAUSED, [pb.StreamResponse(tool_approval_request=ask) for ask in asks])

    async def finish(self, output_json: str = "") -> None:
        self.end_step()
        last = []
        if self.progress.ending == pb.FINISH_REASON_CANCELLED:
            last.append(pb.StreamResponse(abort=pb.Abort()))
        elif self.progress.ending == pb.FINISH_REASON_ERROR:
            last.append(pb.StreamResponse(error=pb.Error(error_text=self.progress.error)))
        elif output_json:
            last.append(pb.StreamResponse(data_output=pb.Output(output_json=output_json)))
        await self._close(RunStatus.FINISHED, last)

    async def _close(self, state: RunStatus, last: Sequence[pb.StreamResponse]) -> None:
        # A client acts on these at once, so it gets them only when they are true on every replica.
        await self._save(state, last)
        for event in last:
            self.feed.put(event)
        self.feed.close(self.progress.finish())

    async def _save(self, state: RunStatus, last: Sequence[pb.StreamResponse]) -> None:
        # A save outlives the cancelling of its run. One that failed fails every later one, here.
        if self._saving:
            await asyncio.shield(self._saving)
        added, touched = self._take_unsaved(last), self.progress.memory.footprint.matters
        matters = frozenset(touched) if len(touched) > self._saved_matters else None
        self._saved_matters = len(touched)
        changes = {
            "state": state.value,
            "position": added.position,
            "progress": to_json(self.progress),
            "lease_until": self._leases.until(),
        }
        self._saving = asyncio.create_task(
            self._leases.database.write(store.save, self.run, added, changes, matters)
        )
        await asyncio.shield(self._saving)
        self.feed.forget(added.position)

    def _take_unsaved(self, last: Sequence[pb.StreamResponse] = ()) -> SaveRecord:
        for position, event in enumerate(last, self.feed.position + 1):
            event.position = position
        events = pb.Reply(events=[*(self.feed.after(self.run.position) or ()), *last])
        self.run.position = self.feed.position + len(last)
        memory = self.progress.memory
        memory.saves, memory.tokens = memory.saves + 1, self.history.tokens
        readings, said = self.readings.take_unsaved(), "\n\n".join(self._said).encode()
        self._said = []
        restarts, entries = self.history.take_unsaved()
        return SaveRecord(
            memory.saves, self.run.position, restarts, entries, events.SerializeToString(), readings, said
        )
