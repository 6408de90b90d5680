"""Starts a new run on this replica, or resumes one that no replica holds."""

import asyncio
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pydantic import ValidationError

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.auth.people import Person
from chambers_core.errors import Invalid
from chambers_core.validation import describe_errors
from chambers_runtime.framework.context import RunContext, RunVfs
from chambers_runtime.framework.definition import AgentDefinition
from chambers_runtime.framework.plugins import Plugins
from chambers_runtime.framework.prompts import PromptText
from chambers_runtime.framework.verbs import verb_tools
from chambers_runtime.models.protocol import Model
from chambers_runtime.models.provider import ModelProvider
from chambers_runtime.runs.active import ActiveRun, ActiveRuns
from chambers_runtime.runs.instructions import build_opening, build_system_prompt, describe_tools
from chambers_runtime.runs.state import Leases, RunDependencies, RunState
from chambers_runtime.runs.storage.records import (
    RunProgress,
    RunRecord,
    SavedThread,
    ThreadMemory,
    ThreadRecord,
)
from chambers_runtime.runs.threads import check_thread_access
from chambers_vfs.grants import GrantedRun, Grants
from chambers_vfs.namespaces import INBOX, Catalogue
from chambers_vfs.tickets import Agent


@dataclass(frozen=True)
class Requester:
    """The person who made a request, and their token."""

    person: Person
    token: str


@dataclass(frozen=True)
class _RunSetup:
    agent: AgentDefinition
    requester: Requester
    thread: ThreadRecord
    model: Model
    catalogue: Catalogue


@dataclass(frozen=True)
class RunLauncher:
    grants: Grants
    models: ModelProvider
    plugins: Plugins
    leases: Leases
    active: ActiveRuns
    compact_at_tokens: int

    async def start(
        self,
        agent: AgentDefinition,
        requester: Requester,
        turn: pb.Turn,
        run_id: str,
        thread: ThreadRecord,
        memory: ThreadMemory,
        saved: SavedThread,
    ) -> None:
        setup = await self._prepare(agent, requester, thread)
        thread_id = thread.id if agent.thread else ""
        record = RunRecord(
            firm=thread.firm,
            id=run_id,
            thread=thread.id,
            number=thread.turns + 1,
            person=thread.person,
            turn=turn,
            start=pb.Start(run_id=run_id, agent_name=agent.name, model=setup.model.name, thread_id=thread_id),
            access=agent.access(setup.catalogue),
            progress=RunProgress(memory=memory),
        )
        granted = await self._open_grant(setup, record)
        state = RunState(self.leases, record, saved)
        context = self._build_context(setup, granted, state)
        prompt = saved.prompt or await agent.prompt.resolve(context)
        opening = await build_opening(context, agent.hooks, setup.catalogue.pending)
        # The roots also include the attachments of an earlier turn that failed after its grant was opened.
        paths = (*turn.attachments, *map(str, granted.roots))
        from_inbox = thread.from_inbox or any(f"://{INBOX}/" in path for path in paths)

        async def store_and_launch() -> None:
            with self.active.reserve(record):
                await state.begin(replace(thread, from_inbox=from_inbox), prompt, opening)
                self._launch(setup, context, prompt, state)

        # A client that disconnects now must not leave the thread busy with a run that no replica holds.
        await asyncio.shield(store_and_launch())

    async def resume(
        self, agent: AgentDefinition, requester: Requester, thread: ThreadRecord, record: RunRecord
    ) -> None:
        """Does nothing if another request claims the run first."""
        setup = await self._prepare(agent, requester, thread)
        granted = await self._open_grant(setup, record)
        # These can fail, and must do so before the lease is taken.
        parse_params(agent, record.turn)
        agent.needs_approval(setup.catalogue)

        async def claim_and_launch() -> None:
            if (state := await RunState.claim(self.leases, requester.person, record.id)) and state.prompt:
                self._launch(setup, self._build_context(setup, granted, state), state.prompt, state)

        await asyncio.shield(claim_and_launch())

    async def _prepare(self, agent: AgentDefinition, requester: Requester, thread: ThreadRecord) -> _RunSetup:
        self.active.check_serving()
        model = await self.models.get(agent.model)
        return _RunSetup(agent, requester, thread, model, await self.grants.catalogue())

    async def _open_grant(self, setup: _RunSetup, record: RunRecord) -> GrantedRun:
        return await self.grants.open(
            setup.requester.person,
            setup.requester.token,
            run_id=record.id,
            thread_id=record.thread,
            agent=Agent(slug=setup.agent.slug, name=record.start.agent_name),
            scope=setup.thread.scope,
            scope_ref=setup.thread.scope_ref,
            direct_structure=record.turn.direct_structure,
            access=record.access,
            # On resuming, the gateway already has them, and they may have been filed elsewhere since.
            attachments=() if record.position else record.turn.attachments,
        )

    def _build_context(self, setup: _RunSetup, granted: GrantedRun, state: RunState) -> RunContext:
        agent, record, activity = setup.agent, state.record, state.progress.memory.footprint
        return RunContext(
            run_id=record.id,
            thread_id=record.start.thread_id,
            agent=agent.slug,
            folder=agent.folder,
            person=setup.requester.person,
            scope_ref=setup.thread.scope_ref,
            message=record.turn.message,
            params=parse_params(agent, record.turn),
            attachments=tuple(record.turn.attachments),
            roots=granted.roots,
            vfs=RunVfs(granted.vfs, activity, agent.needs_approval(setup.catalogue)),
            readings=state.readings,
            created=activity.created,
            resources=self.plugins.resources,
        )

    def _launch(self, setup: _RunSetup, context: RunContext, prompt: PromptText, state: RunState) -> None:
        agent, record = setup.agent, state.record
        allowed_verbs, other_verbs = verb_tools(record.access, setup.catalogue)
        offered = [*allowed_verbs, *agent.tools]

        async def check_access() -> None:
            thread = replace(setup.thread, matters=frozenset(state.progress.memory.footprint.matters))
            await check_thread_access(thread, partial(self.grants.matters_of_run, record.firm, record.id))

        dependencies = RunDependencies(
            agent=agent,
            context=context,
            model=setup.model,
            system=build_system_prompt(agent, prompt, self.plugins),
            tools={tool.name: tool for tool in [*offered, *other_verbs]},
            offered_tools=describe_tools(offered),
            make_text_filter=partial(self.plugins.citations.filter, context) if agent.citations else None,
            trace=self.plugins.tracer.run(context, prompt),
            check_access=check_access,
            compact_at_tokens=self.compact_at_tokens,
        )
        self.active.add(run := ActiveRun(dependencies, state))
        if record.cancel_asked:
            run.cancel()


def parse_params(agent: AgentDefinition, turn: pb.Turn) -> Any:
    """Returns an instance of the agent's `params` model, or None if it has none."""
    if agent.params is None:
        if "".join(turn.params_json.split()) not in ("", "{}"):
            raise Invalid(f"The agent {agent.slug!r} takes no params; leave them out.")
        return None
    try:
        return agent.params.model_validate_json(turn.params_json or "{}")
    except ValidationError as error:
        raise Invalid(f"The params are wrong ({describe_errors(error)}); fix them and try again.") from None
