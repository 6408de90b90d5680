"""Setting a run going on this replica: a new one, or one that nobody holds."""

import asyncio
from dataclasses import dataclass, replace
from functools import partial

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.auth.people import Person
from chambers_runtime.framework.context import RunContext
from chambers_runtime.framework.definition import AgentDefinition
from chambers_runtime.framework.opening import opening_of
from chambers_runtime.framework.plugins import Plugins
from chambers_runtime.framework.prompts import PromptText
from chambers_runtime.framework.run_vfs import RunVfs, VfsActivity
from chambers_runtime.framework.verbs import verb_tools
from chambers_runtime.models.protocol import Model
from chambers_runtime.models.provider import ModelProvider
from chambers_runtime.runs.active import ActiveRuns
from chambers_runtime.runs.briefing import as_offered, system_of
from chambers_runtime.runs.dependencies import RunDependencies
from chambers_runtime.runs.run import Run
from chambers_runtime.runs.state import Leases, RunState
from chambers_runtime.runs.storage.records import (
    RunProgress,
    RunRecord,
    SavedThread,
    ThreadMemory,
    ThreadRecord,
)
from chambers_runtime.runs.threads.walls import check_open
from chambers_runtime.runs.turns import params_of
from chambers_vfs.callers import Agent
from chambers_vfs.grants import GrantedRun, Grants
from chambers_vfs.namespaces import INBOX, Catalogue


@dataclass(frozen=True)
class Requester:
    person: Person
    token: str


@dataclass(frozen=True)
class _Terms:
    agent: AgentDefinition
    person: Person
    thread: ThreadRecord
    model: Model
    catalogue: Catalogue


@dataclass(frozen=True)
class RunLauncher:
    grants: Grants
    models: ModelProvider
    seams: Plugins
    leases: Leases
    held: ActiveRuns
    compact_at_tokens: int

    async def begin(
        self,
        agent: AgentDefinition,
        asker: Requester,
        turn: pb.Turn,
        run_id: str,
        thread: ThreadRecord,
        earlier: tuple[ThreadMemory, SavedThread] | None,
    ) -> None:
        memory, past = earlier or (
            ThreadMemory(footprint=VfsActivity(matters=set(thread.matters))),
            SavedThread(),
        )
        terms = await self._terms(agent, asker, thread)
        shown_thread = thread.id if agent.thread else ""
        start = pb.Start(run_id=run_id, agent_name=agent.name, model=terms.model.name, thread_id=shown_thread)
        record = RunRecord(
            firm=thread.firm,
            id=run_id,
            thread=thread.id,
            number=thread.turns + 1,
            person=thread.person,
            turn=turn,
            start=start,
            access=agent.access(terms.catalogue),
            progress=RunProgress(memory=memory),
        )
        granted = await self._grant(terms, asker, record)
        ledger = RunState(self.leases, record, past)
        context = self._context(terms, granted, ledger)
        prompt = past.prompt or await agent.prompt.resolve(context)
        opening = await opening_of(context, agent.hooks, terms.catalogue.pending)
        # The roots have the attachments of an earlier turn that was refused after its grant, too.
        given = (*turn.attachments, *map(str, granted.roots))
        from_inbox = thread.from_inbox or any(f"://{INBOX}/" in path for path in given)

        async def launch() -> None:
            with self.held.admitting(record):
                await ledger.begin(replace(thread, from_inbox=from_inbox), prompt, opening)
                self._launch(terms, context, prompt, ledger)

        # A client that leaves now must not leave the thread busy with a run that nobody holds.
        await asyncio.shield(launch())

    async def resume(
        self, agent: AgentDefinition, asker: Requester, thread: ThreadRecord, record: RunRecord
    ) -> None:
        """Does nothing if somebody else gets there first."""
        terms = await self._terms(agent, asker, thread)
        granted = await self._grant(terms, asker, record)
        # What can fail must do so before the lease is taken.
        params_of(agent, record.turn)
        agent.needs_approval(terms.catalogue)

        async def launch() -> None:
            if (ledger := await RunState.claim(self.leases, asker.person, record.id)) and ledger.prompt:
                self._launch(terms, self._context(terms, granted, ledger), ledger.prompt, ledger)

        await asyncio.shield(launch())

    async def _terms(self, agent: AgentDefinition, asker: Requester, thread: ThreadRecord) -> _Terms:
        self.held.check_serving()
        model = await self.models.named(agent.model)
        return _Terms(agent, asker.person, thread, model, await self.grants.catalogue())

    async def _grant(self, terms: _Terms, asker: Requester, record: RunRecord) -> GrantedRun:
        return await self.grants.open(
            asker.person,
            asker.token,
            run_id=record.id,
            thread_id=record.thread,
            agent=Agent(slug=terms.agent.slug, name=record.start.agent_name),
            scope=terms.thread.scope,
            scope_ref=terms.thread.scope_ref,
            direct_structure=record.turn.direct_structure,
            access=record.access,
            # The gateway keeps them for the thread, and they may have been filed elsewhere since.
            attachments=() if record.position else record.turn.attachments,
        )

    def _context(self, terms: _Terms, granted: GrantedRun, ledger: RunState) -> RunContext:
        agent, record, footprint = terms.agent, ledger.run, ledger.progress.memory.footprint
        return RunContext(
            run_id=record.id,
            thread_id=record.start.thread_id,
            agent=agent.slug,
            folder=agent.folder,
            person=terms.person,
            scope_ref=terms.thread.scope_ref,
            message=record.turn.message,
            params=params_of(agent, record.turn),
            attachments=tuple(record.turn.attachments),
            roots=granted.roots,
            vfs=RunVfs(granted.vfs, footprint, agent.needs_approval(terms.catalogue)),
            readings=ledger.readings,
            created=footprint.created,
            resources=self.seams.resources,
        )

    def _launch(self, terms: _Terms, context: RunContext, prompt: PromptText, ledger: RunState) -> None:
        agent, record = terms.agent, ledger.run
        verbs, idle_verbs = verb_tools(record.access, terms.catalogue)
        offered = [*verbs, *agent.tools]

        async def check() -> None:
            thread = replace(terms.thread, matters=frozenset(ledger.progress.memory.footprint.matters))
            await check_open(thread, partial(self.grants.matters_of_run, record.firm, record.id))

        outfit = RunDependencies(
            agent=agent,
            context=context,
            model=terms.model,
            system=system_of(agent, prompt, self.seams),
            tools={tool.name: tool for tool in [*offered, *idle_verbs]},
            offered=as_offered(offered),
            needs_approval=agent.needs_approval(terms.catalogue),
            text_filter=partial(self.seams.citing.filter, context) if agent.citations else None,
            trace=self.seams.tracer.run(context, prompt),
            check_open=check,
            compact_at_tokens=self.compact_at_tokens,
        )
        self.held.add(run := Run(outfit, ledger))
        if record.cancel_asked:
            run.cancel()
