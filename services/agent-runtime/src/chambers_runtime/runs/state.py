"""What a run works with: its state, which is saved, and its dependencies, which are not."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

from pydantic_core import to_json

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.auth.people import Person
from chambers_core.database import Database
from chambers_runtime.framework.context import Readings, RunContext
from chambers_runtime.framework.definition import AgentDefinition
from chambers_runtime.framework.hooks import RunTrace
from chambers_runtime.framework.prompts import PromptText
from chambers_runtime.framework.tools import Tool, ToolCall
from chambers_runtime.models.protocol import Json
from chambers_runtime.models.provider import RunModels
from chambers_runtime.runs.events import EventBuffer, tool_error_event
from chambers_runtime.runs.history import MessageHistory, result_block
from chambers_runtime.runs.storage import store
from chambers_runtime.runs.storage.records import RunRecord, RunStatus, SavedThread, SaveRecord, ThreadRecord
from chambers_runtime.usage.meter import RunMeter

_log = logging.getLogger(__name__)

Veto = Callable[[ToolCall], Awaitable[None]]

_NOT_STARTED = "The run ended before this call was made."
_INTERRUPTED = "The run ended while this call was under way, so it may have taken effect."


class Children(Protocol):
    """A run's child runs."""

    async def stop(self) -> None: ...

    async def meter_background(self) -> None: ...


@dataclass(frozen=True)
class RunDependencies:
    """Each replica that takes the run over builds these again."""

    agent: AgentDefinition
    context: RunContext
    model: RunModels
    system: str
    tools: Mapping[str, Tool]
    offered_tools: Sequence[Json]
    """The tools that the model is told about. This is not access control: the gateway decides every call."""
    trace: RunTrace
    meter: RunMeter
    """Every request to a model goes through this."""
    check_access: Callable[[], Awaitable[None]]
    """Raises `Denied` if the person has lost access to one of the thread's matters."""
    compact_at_tokens: int
    model_retry_seconds: float
    vetoes: Sequence[Veto]
    """The `before_call` hooks of its ancestors, and then its own."""
    children: Children
    is_retried: bool
    """Whether an outage of a service other than the model leaves the run to be resumed, and not ended."""


class RunState:
    """A run's state on the replica that holds its lease. Each save writes only what is new."""

    def __init__(
        self, database: Database, lease_seconds: float, record: RunRecord, saved: SavedThread
    ) -> None:
        self.record = record
        self.progress = record.progress
        self.prompt = saved.prompt
        self.history = MessageHistory(saved.entries, record.progress.memory.tokens)
        self.readings = Readings(saved.readings)
        self.events = EventBuffer(record.position, record.epoch * store.POSITIONS_PER_EPOCH)
        self.started_calls: set[str] = set()
        """The ids of the calls that may have been made."""
        self.has_children = False
        """Whether it has queued child runs since this replica took it."""
        self._database = database
        self._lease_seconds = lease_seconds
        self._saved_matter_count = len(record.progress.memory.footprint.matters)
        self._unsaved_texts: list[str] = []
        self._save_task: asyncio.Task[None] | None = None

    @classmethod
    async def claim(
        cls, database: Database, lease_seconds: float, person: Person, run_id: str, even_paused: bool = False
    ) -> Self | None:
        """Takes a run's lease and loads its last save. Returns None if the run cannot be claimed."""
        until = time.time() + lease_seconds
        claimed = await database.write(store.claim_run, person, run_id, until, even_paused=even_paused)
        if claimed is None:
            return None
        state = cls(database, lease_seconds, *claimed)
        state.events.put(pb.StreamResponse(data_rewind=pb.Rewind(position=state.record.position)))
        if not state.progress.asked:
            # There is a save before each write, so only the first pending call can have started.
            state.started_calls = {call.id for call in state.progress.pending[:1]}
        return state

    async def begin(self, thread: ThreadRecord, prompt: PromptText, opening: Sequence[Json]) -> None:
        """Stores the new run with its first save."""
        self.prompt = prompt
        self.record.opening, self.record.lease_until = to_json(opening), time.time() + self._lease_seconds
        self.history.add("user", opening)
        self.events.put(pb.StreamResponse(start=self.record.start))
        await self._database.write(store.create_run, thread, prompt, self.record, self._take_unsaved())

    def begin_step(self) -> None:
        self.progress.steps += 1
        self.progress.in_step = True
        self.events.put(pb.StreamResponse(start_step=pb.StartStep()))

    def add_reply(self, blocks: Sequence[Json]) -> None:
        self.history.add("assistant", blocks)
        self._unsaved_texts += [block["text"] for block in blocks if block["type"] == "text"]

    def add_results(self, results: Sequence[Json]) -> None:
        self.history.add("user", results)
        answered = {result["tool_use_id"] for result in results}
        self.progress.pending = [call for call in self.progress.pending if call.id not in answered]

    def end_step(self) -> None:
        """Fails any call that is still pending, because the API refuses a call that has no result."""
        for call in list(self.progress.pending):
            message = _INTERRUPTED if call.id in self.started_calls else _NOT_STARTED
            self.add_results([result_block(call.id, message, failed=True)])
            self.events.put(tool_error_event(call.id, message))
        self.progress.asked = []
        if self.progress.in_step:
            self.progress.in_step = False
            self.events.put(pb.StreamResponse(finish_step=pb.FinishStep()))

    @property
    def is_saved(self) -> bool:
        return self.events.position == self.record.position

    async def save(self) -> None:
        await self._save(RunStatus.RUNNING, ())

    async def pause(self) -> None:
        asks = [pb.ToolApprovalRequest(approval_id=call, tool_call_id=call) for call in self.progress.asked]
        await self._close(RunStatus.PAUSED, [pb.StreamResponse(tool_approval_request=ask) for ask in asks])

    async def finish(self, output_json: str = "") -> None:
        self.end_step()
        final = []
        if self.progress.ending == pb.FINISH_REASON_CANCELLED:
            final.append(pb.StreamResponse(abort=pb.Abort()))
        elif self.progress.ending == pb.FINISH_REASON_ERROR:
            final.append(pb.StreamResponse(error=pb.Error(error_text=self.progress.error)))
        elif output_json:
            final.append(pb.StreamResponse(data_output=pb.Output(output_json=output_json)))
        await self._close(RunStatus.FINISHED, final)

    async def _close(self, status: RunStatus, final: Sequence[pb.StreamResponse]) -> None:
        # A client acts on the final events at once, so they are sent only when every replica can see them.
        await self._save(status, final)
        for event in final:
            self.events.put(event)
        message = "A run ended." if status is RunStatus.FINISHED else "A run paused."
        self.log(message, self.progress.reason, self.progress.error_type)
        self.events.close(self.progress.to_finish())

    def log(self, message: str, reason: str, error_type: str) -> None:
        record, progress = self.record, self.progress
        fields = {
            "run": record.id,
            "firm": record.firm,
            "person": record.person,
            "agent": record.turn.agent,
            "model": record.start.model,
            "reason": reason,
            "error": error_type,
            "steps": progress.steps,
            # A parent's include its children's.
            **progress.usage,
        }
        _log.log(logging.WARNING if error_type else logging.INFO, message, extra={"fields": fields})

    async def _save(self, status: RunStatus, final: Sequence[pb.StreamResponse]) -> None:
        # A save continues even if its run is cancelled. If one failed, every later one fails here.
        if self._save_task:
            await asyncio.shield(self._save_task)
        added, matters = self._take_unsaved(final), self.progress.memory.footprint.matters
        changed_matters = frozenset(matters) if len(matters) > self._saved_matter_count else None
        self._saved_matter_count = len(matters)
        changes = {
            "state": status.value,
            "position": added.position,
            "progress": to_json(self.progress),
            "lease_until": time.time() + self._lease_seconds,
        }
        self._save_task = asyncio.create_task(
            self._database.write(store.save_run, self.record, added, changes, changed_matters)
        )
        await asyncio.shield(self._save_task)
        self.events.evict(added.position)

    def _take_unsaved(self, final: Sequence[pb.StreamResponse] = ()) -> SaveRecord:
        for position, event in enumerate(final, self.events.position + 1):
            event.position = position
        events = pb.Reply(events=[*(self.events.after(self.record.position) or ()), *final])
        self.record.position = self.events.position + len(final)
        memory = self.progress.memory
        memory.saves, memory.tokens = memory.saves + 1, self.history.tokens
        texts, self._unsaved_texts = self._unsaved_texts, []
        restarts, entries = self.history.take_unsaved()
        return SaveRecord(
            number=memory.saves,
            position=self.record.position,
            restarts=restarts,
            entries=entries,
            events=events.SerializeToString(),
            readings=self.readings.take_unsaved(),
            said="\n\n".join(texts).encode(),
        )
