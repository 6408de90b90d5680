"""The parent's side of child runs: it queues them, waits for them, meters them and cancels them."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import sqlalchemy as sa

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.auth.people import Person
from chambers_core.database import Database
from chambers_core.errors import (
    Denied,
    DeniedForNow,
    NotFound,
    TooLarge,
    Unauthenticated,
    Unavailable,
    as_chambers_error,
)
from chambers_core.jobs import JobQueue
from chambers_core.telemetry.propagation import traceparent
from chambers_runtime.framework.children import AgentInput, AgentResult, CallPermissions, ParentRun
from chambers_runtime.framework.context import Access
from chambers_runtime.framework.definition import AgentDefinition
from chambers_runtime.framework.registry import Registry
from chambers_runtime.runs.active import ActiveRuns
from chambers_runtime.runs.model_calls import ACCESS_CHECK_SECONDS
from chambers_runtime.runs.state import RunState
from chambers_runtime.runs.storage import background_usage, child_store, store
from chambers_runtime.runs.storage.child_store import MAX_CHILDREN, Ancestor, ChildState, Inheritance
from chambers_runtime.runs.storage.records import RunRecord, ThreadRecord
from chambers_runtime.runs.turns import build_child_turn, derive_id
from chambers_vfs.grants import RUN_EXPIRED
from chambers_vfs.namespaces import TABLES

MAX_DEPTH = 3
_POLL_SECONDS = 0.25
_CANCELLED = "The run was cancelled with its parent."
_ERASED = "The run was erased with its matter; begin a new thread."
_OVER_BUDGET = "The run was stopped, because its parent has used its token budget."


class ChildQueues:
    """Each depth has a queue of its own, since a parent keeps its place while it waits for its children."""

    def __init__(self) -> None:
        self.by_depth: dict[int, JobQueue] = {}
        self._changes = WeakValueDictionary[str, asyncio.Event]()

    def watch(self, parent: str) -> asyncio.Event:
        """The event is set when this replica ends one of the parent's children."""
        return self._changes.setdefault(parent, asyncio.Event())

    def notify(self, parent: str) -> None:
        if changed := self._changes.pop(parent, None):
            changed.set()


@dataclass
class FanOut:
    """The children of one run."""

    database: Database
    registry: Registry
    active: ActiveRuns
    queues: ChildQueues
    agent: AgentDefinition
    person: Person
    thread: ThreadRecord
    state: RunState
    inherited: Inheritance | None
    check_access: Callable[[], Awaitable[None]]
    open_attribution_grant: Callable[[], Awaitable[str]]
    load_output: Callable[[AgentDefinition, pb.Turn, str, Inheritance], Awaitable[Any]]
    span_id: str = ""

    async def map(
        self, call: CallPermissions, slug: str, inputs: Sequence[AgentInput], scope_ref: str
    ) -> list[AgentResult]:
        agent = self.registry.get(slug, self.person)
        if len(inputs) > MAX_CHILDREN:
            raise TooLarge(f"A run may have at most {MAX_CHILDREN:,} children; give it fewer inputs.")
        if self.inherited and len(self.inherited.ancestors) >= MAX_DEPTH:
            raise TooLarge(f"Agents may call agents only {MAX_DEPTH} deep; do this work in the run itself.")
        if not inputs:
            return []
        scope_ref = scope_ref or (self.thread.scope_ref if agent.scope is self.thread.scope else "")
        turns = [build_child_turn(agent, each, scope_ref) for each in inputs]
        # Ids follow from what is asked, so that they are the same after a crash whatever the order of calls.
        asked = derive_id(self.state.record.id, call.id, [turn.SerializeToString().hex() for turn in turns])
        call.started[asked] += 1
        batch = derive_id(asked, call.started[asked])
        by_id = {derive_id(batch, index): turn for index, turn in enumerate(turns)}
        inheritance = await self._build_inheritance(call)
        self.state.has_children = True
        await self.database.write(child_store.add_batch, batch, inheritance, by_id)
        for index, run_id in enumerate(by_id):
            # So a short batch is not kept waiting behind the whole of a colleague's long one.
            self.queues.by_depth[len(inheritance.ancestors)].enqueue(self.person.firm, run_id, priority=index)
        errors = await self._wait(batch)
        results = []
        for run_id, turn in by_id.items():
            try:
                output = None if errors[run_id] else await self.load_output(agent, turn, run_id, inheritance)
                results.append(AgentResult(run_id, output, errors[run_id]))
            except Exception as failure:
                results.append(AgentResult(run_id, error=as_chambers_error(failure).message))
        return results

    async def stop(self, reason: str = _CANCELLED) -> None:
        """Cancels the unfinished children, and waits for them so that all their tokens are counted."""
        await self.meter_background()
        # A run that was resumed may have had children before.
        if not (self.state.has_children or self.state.record.epoch):
            return
        ids = await self.database.write(
            child_store.cancel_children, self.person.firm, self.state.record.id, reason
        )
        for run in filter(None, map(self.active.get, ids)):
            run.cancel()
        while await self.database.read(store.count_held, self.person.firm, ids):  # noqa: ASYNC110
            await asyncio.sleep(_POLL_SECONDS / 10)
        await self._meter(ids)

    async def meter_background(self) -> None:
        """Adds the tokens of the table rows that have been filled for this turn since the last call."""
        record, progress = self.state.record, self.state.progress
        if any(op.writes for op in record.access.get(TABLES, ())):
            used = await self.database.read(background_usage.get, record.firm, record.id)
            self._add_usage({name: used[name] - progress.metered_background.get(name, 0) for name in used})
            progress.metered_background = dict(used)

    def _add_usage(self, tokens: Mapping[str, int]) -> None:
        usage = self.state.progress.usage
        usage.update({name: usage.get(name, 0) + count for name, count in tokens.items()})

    async def _build_inheritance(self, call: CallPermissions) -> Inheritance:
        record, inherited = self.state.record, self.inherited
        turn = record.turn
        ancestor = Ancestor(
            agent=self.agent.slug,
            scope_ref=self.thread.scope_ref,
            message=turn.message,
            params_json=turn.params_json,
            attachments=list(turn.attachments),
        )
        gated = {tool.name for tool in self.agent.tools if tool.approval}
        return Inheritance(
            person=self.person,
            parent=ParentRun(
                record.id,
                inherited.parent.first_run_id if inherited else record.id,
                self.span_id,
                traceparent(),
            ),
            thread=self.thread.gateway_id,
            from_inbox=self.thread.from_inbox,
            footprint=self.state.progress.memory.footprint.model_copy(deep=True),
            ancestors=[*(inherited.ancestors if inherited else ()), ancestor],
            access=_without_writes(record.access) if call.read_only else record.access,
            needs_approval=call.needs_approval,
            approval_tools=set()
            if call.approved
            else gated.union(inherited.approval_tools if inherited else ()),
            attribution_run=inherited.attribution_run if inherited else await self.open_attribution_grant(),
            direct_structure=turn.direct_structure,
        )

    async def _wait(self, batch: str) -> dict[str, str]:
        """Returns once all have ended, with the reason for each child that could not run."""
        checked_at = time.monotonic()
        while True:
            changed = self.queues.watch(self.state.record.id)
            with suppress(Unavailable):
                found = await self.database.read(child_store.list_states, self.person.firm, batch)
                if not found:
                    # So was this run, which must send nothing more to the model.
                    await self.active.suspend(self.state.record.id, NotFound(_ERASED))
                await self._meter([run_id for run_id in found if found[run_id][0] is ChildState.ENDED])
                states = {state for state, _ in found.values()}
                if ChildState.PAUSED in states:
                    await self.active.suspend(self.state.record.id, Unauthenticated(RUN_EXPIRED))
                is_done, budget = states == {ChildState.ENDED}, self.agent.token_budget
                if is_done or time.monotonic() - checked_at > ACCESS_CHECK_SECONDS:
                    await self._confirm_access()
                    checked_at = time.monotonic()
                if is_done:
                    return {run_id: error for run_id, (_, error) in found.items()}
                if budget and sum(self.state.progress.usage.values()) >= budget:
                    await self.stop(_OVER_BUDGET)
                    continue
                # Each look reads the whole batch, so a long one is looked at less often.
                await asyncio.sleep(_POLL_SECONDS * len(found) / MAX_CHILDREN)
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), _POLL_SECONDS)

    async def _confirm_access(self) -> None:
        try:
            await self.check_access()
        except DeniedForNow as error:
            raise Unavailable(error.message) from None
        except Denied:
            await self.stop()
            raise

    async def _meter(self, ended: Collection[str]) -> None:
        """Adds each child's tokens to the parent's once, with what the child touched and created."""
        progress = self.state.progress
        if not (new := set(ended) - progress.metered_children):
            return
        for child in await self.database.read(_find_runs, self.person, new):
            if child.id not in progress.metered_children:
                progress.metered_children.add(child.id)
                self._add_usage(child.progress.usage)
                ours, theirs = progress.memory.footprint, child.progress.memory.footprint
                ours.matters |= theirs.matters
                ours.created.extend(path for path in theirs.created if path not in ours.created)


def _find_runs(connection: sa.Connection, person: Person, run_ids: Collection[str]) -> list[RunRecord]:
    return [run for run_id in run_ids if (run := store.find_run(connection, person, run_id))]


def _without_writes(access: Access) -> Access:
    return {name: frozenset(op for op in ops if not op.writes) for name, ops in access.items()}
