"""Starts a new run on this replica or resumes one that no replica holds."""

import asyncio
from collections.abc import Awaitable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import grpc
import sqlalchemy as sa

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.auth.people import Person
from chambers_core.concurrency.background import prefetch
from chambers_core.database import Database
from chambers_core.errors import Denied, Unauthenticated
from chambers_runtime.citations.attribution import ATTRIBUTION_ACCESS, DOCUMENTS_NAMESPACE, Attributor
from chambers_runtime.framework.children import AgentFailed
from chambers_runtime.framework.context import Access, RunContext, RunVfs
from chambers_runtime.framework.definition import AgentDefinition
from chambers_runtime.framework.hooks import Tracer
from chambers_runtime.framework.prompts import PromptText
from chambers_runtime.framework.registry import Registry
from chambers_runtime.framework.verbs import verb_tools
from chambers_runtime.models.provider import ModelProvider
from chambers_runtime.runs.active import ActiveRun, ActiveRuns
from chambers_runtime.runs.fan_out import ChildQueues, FanOut
from chambers_runtime.runs.loop import parse_output
from chambers_runtime.runs.prompting import build_opening, build_system_prompt, describe_tools
from chambers_runtime.runs.setup import CallerLimits, Requester, RunSetup
from chambers_runtime.runs.state import RunDependencies, RunState, Veto
from chambers_runtime.runs.storage import child_store, store
from chambers_runtime.runs.storage.child_store import Inheritance
from chambers_runtime.runs.storage.records import RunProgress, RunRecord, SavedThread, ThreadRecord
from chambers_runtime.runs.threads import check_thread_access
from chambers_runtime.runs.turns import new_thread, parse_params, to_request_key
from chambers_runtime.settings import RuntimeSettings
from chambers_runtime.usage.meter import RunMeter, UsageOwner, UsageRecorder
from chambers_vfs.client import Vfs
from chambers_vfs.grants import GrantedRun, Grants
from chambers_vfs.namespaces import INBOX, Catalogue
from chambers_vfs.ops import Op, Scope
from chambers_vfs.paths import Path
from chambers_vfs.tickets import Agent, Caller


@dataclass(frozen=True)
class RunLauncher:
    grants: Grants
    gateway: grpc.aio.Channel
    models: ModelProvider
    tracer: Tracer
    resources: Mapping[type, object]
    database: Database
    active: ActiveRuns
    settings: RuntimeSettings
    registry: Registry
    usage: UsageRecorder
    child_queues: ChildQueues = field(default_factory=ChildQueues)

    async def prepare(
        self,
        agent: AgentDefinition,
        requester: Requester,
        thread: ThreadRecord,
        catalogue: Awaitable[Catalogue] | None = None,
    ) -> RunSetup:
        self.active.check_serving()
        model = await self.models.get(agent.model, thread.firm)
        return RunSetup(agent, requester, thread, model, await (catalogue or self.grants.catalogue()))

    async def start(self, setup: RunSetup, turn: pb.Turn, run_id: str, saved: SavedThread) -> ActiveRun:
        agent, thread = setup.agent, setup.thread
        thread_id = thread.id if agent.thread and not setup.inherited else ""
        record = RunRecord(
            firm=thread.firm,
            id=run_id,
            thread=thread.id,
            number=thread.turns + 1,
            person=thread.person,
            search_row=int(run_id[:15], 16),
            # A child may be started by two replicas at once, like a turn that is sent twice.
            request_key=run_id if setup.inherited else to_request_key(setup.requester.person, turn),
            turn=turn,
            start=pb.Start(run_id=run_id, agent_name=agent.name, model=setup.model.name, thread_id=thread_id),
            access=setup.access,
            progress=RunProgress(memory=saved.memory),
        )
        with prefetch(self.usage.check_caps(self._find_usage_owner(setup))) as caps_checked:
            granted = await self._open_grant(setup, record)
            # After the grant, so that only a matter's members learn of its cap.
            await caps_checked
        record.progress.roots = list(map(str, granted.roots))
        # The roots also include the attachments of an earlier turn that failed after its grant was opened.
        paths = (*turn.attachments, *map(str, granted.roots))
        from_inbox = thread.from_inbox or any(f"://{INBOX}/" in path for path in paths)
        setup = replace(setup, thread=replace(thread, from_inbox=from_inbox))
        state = RunState(self.database, self.settings.lease_seconds, record, saved)
        context, children = self._build_context(setup, granted, state)
        try:
            prompt = saved.prompt or await agent.prompt.resolve(context)
            opening = await build_opening(context, agent, setup.catalogue.pending)
        except BaseException:
            # A child's start is tried again, with the same id and so the same children.
            if state.has_children and not setup.inherited:
                await asyncio.shield(self.database.write(child_store.delete_children, record.firm, run_id))
            raise
        vetoes = self._list_vetoes(setup, context)

        async def store_and_launch() -> ActiveRun:
            with self.active.reserve(record):
                await state.begin(setup.thread, prompt, opening)
                return self._launch(setup, context, children, prompt, vetoes)

        # A client that disconnects now must not leave the thread busy with a run that no replica holds.
        return await asyncio.shield(store_and_launch())

    async def resume(self, setup: RunSetup, record: RunRecord) -> ActiveRun | None:
        """Does nothing if another request claims the run first."""
        agent, person = setup.agent, setup.requester.person
        granted = await self._open_grant(setup, record)
        # These can fail, and must do so before the lease is taken.
        parse_params(agent, record.turn.params_json)
        agent.needs_approval(setup.catalogue)

        async def claim_and_launch() -> ActiveRun | None:
            state = await RunState.claim(
                self.database, self.settings.lease_seconds, person, record.id, even_paused=record.cancel_asked
            )
            if not (state and state.prompt):
                return None
            context, children = self._build_context(setup, granted, state)
            return self._launch(setup, context, children, state.prompt, self._list_vetoes(setup, context))

        return await asyncio.shield(claim_and_launch())

    async def check_access(self, thread: ThreadRecord, run_id: str) -> None:
        """Raises `Denied` if the run's person has lost access to one of the thread's matters."""
        await check_thread_access(thread, partial(self.grants.matters_of_run, thread.firm, run_id))

    async def load_output(self, setup: RunSetup, run_id: str) -> Any:
        """Returns a finished child's output, validated against what it read. Raises if it has none."""
        record, saved = await self.database.read(_load_run, setup.requester.person, run_id)
        if (progress := record.progress).ending != pb.FINISH_REASON_DONE:
            no_answer = f"The agent {setup.agent.slug!r} gave no answer ({progress.reason})."
            raise AgentFailed(progress.error or no_answer)
        return parse_output(setup.agent.output, progress.answer, self._rebuild_context(setup, record, saved))

    async def load_limits(self, caller: Caller) -> CallerLimits:
        """The caller may be on any replica. A person or an MCP client has no limits."""
        person, run = caller.person, caller.run
        agents = {each.slug: each for each in self.registry.available_to(person)}
        if not (run and (agent := agents.get(run.agent.slug))):
            return CallerLimits()
        record = await self.database.read(store.find_run, person, run.id)
        if record is None:
            # Its `context` hooks run before it is stored. They can only read, and no hook vetoes them.
            return CallerLimits(agent.needs_approval(await self.grants.catalogue()))
        thread, inherited = await self.database.read(_load_origin, person, record)
        setup = replace(await self.prepare(agent, Requester(person, ""), thread), inherited=inherited)
        lineage = [*(agents[each.agent] for each in (inherited.ancestors if inherited else ())), agent]
        vetoes = []
        if any(each.hooks for each in lineage):
            saved = await self.database.read(store.load_saved_thread, record)
            vetoes = self._list_vetoes(setup, self._rebuild_context(setup, record, saved))
        first_run_id = inherited.parent.first_run_id if inherited else run.id
        return CallerLimits(setup.needs_approval, vetoes, first_run_id, lineage[0].token_budget)

    def _rebuild_context(self, setup: RunSetup, record: RunRecord, saved: SavedThread) -> RunContext:
        """The context of a run that this replica need not hold, as of its last save."""
        roots = tuple(map(Path.parse, record.progress.roots))
        granted = GrantedRun(self.grants.resume(record.firm, record.id), roots)
        return self._build_context(setup, granted, RunState(self.database, 0, record, saved))[0]

    async def _open_grant(self, setup: RunSetup, record: RunRecord) -> GrantedRun:
        terms: dict[str, Any] = {
            "run_id": record.id,
            "agent": Agent(slug=setup.agent.slug, name=record.start.agent_name),
            "scope": setup.thread.scope,
            "scope_ref": setup.thread.scope_ref,
            "access": record.access,
        }
        if setup.inherited:
            suspend = partial(self.active.suspend, record.id)
            return await self.grants.derive(
                record.firm, setup.inherited.parent.run_id, **terms, on_expiry=suspend
            )
        return await self.grants.open(
            setup.requester.person,
            setup.requester.token,
            **terms,
            thread_id=record.thread,
            direct_structure=record.turn.direct_structure,
            # On resuming, the gateway already has them, and they may have been filed elsewhere since.
            attachments=() if record.position else record.turn.attachments,
        )

    async def _open_attribution_grant(self, setup: RunSetup, record: RunRecord) -> str:
        """Returns the id of a grant with which children, who have no token, can check who wrote a source."""
        is_enough = all(ops.issubset(record.access.get(name, ())) for name, ops in ATTRIBUTION_ACCESS.items())
        if is_enough or not _has_documents(setup.catalogue):
            return record.id
        run_id = f"{record.id}:attribution"
        # Without this grant, the children's quotes from files and documents do not verify.
        with suppress(Unauthenticated):
            await self._open_grant(setup, replace(record, id=run_id, access=ATTRIBUTION_ACCESS, position=1))
        return run_id

    def _build_context(
        self, setup: RunSetup, granted: GrantedRun, state: RunState
    ) -> tuple[RunContext, FanOut]:
        agent, record, activity = setup.agent, state.record, state.progress.memory.footprint
        attributor = self._build_attributor(setup, granted, record.access)

        async def check_access() -> None:
            try:
                await self.check_access(replace(setup.thread, matters=frozenset(activity.matters)), record.id)
            except Unauthenticated as error:
                if setup.inherited or state.has_children:
                    await self.active.suspend(record.id, error)
                raise

        async def load_output(
            child: AgentDefinition, turn: pb.Turn, run_id: str, inherited: Inheritance
        ) -> Any:
            thread = new_thread(child, setup.requester.person, turn, run_id, inherited.thread)
            return await self.load_output(
                replace(setup, agent=child, thread=thread, inherited=inherited), run_id
            )

        children = FanOut(
            database=self.database,
            registry=self.registry,
            active=self.active,
            queues=self.child_queues,
            agent=agent,
            person=setup.requester.person,
            thread=setup.thread,
            state=state,
            inherited=setup.inherited,
            check_access=check_access,
            open_attribution_grant=partial(self._open_attribution_grant, setup, record),
            load_output=load_output,
        )
        context = RunContext(
            run_id=record.id,
            thread_id=record.start.thread_id,
            agent=agent.slug,
            folder=agent.folder,
            person=setup.requester.person,
            scope_ref=setup.thread.scope_ref,
            message=record.turn.message,
            params=parse_params(agent, record.turn.params_json),
            attachments=tuple(record.turn.attachments),
            roots=granted.roots,
            vfs=RunVfs(granted.vfs, activity, setup.needs_approval, attributor),
            readings=state.readings,
            created=activity.created,
            rejected_answers=state.progress.rejected_answers,
            resources=self.resources,
            parent=setup.inherited.parent if setup.inherited else None,
            _children=children,
        )
        return context, children

    def _build_attributor(self, setup: RunSetup, granted: GrantedRun, access: Access) -> Attributor | None:
        """None if the agent cannot cite, or if there are no documents for its words to come from."""
        if not (_has_documents(setup.catalogue) and (setup.agent.citations or setup.agent.output)):
            return None

        def vfs_for(namespace: str, op: Op) -> Vfs:
            # The check must not depend on the agent's access. The agent sees nothing of what it fetches.
            if op in access.get(namespace, ()):
                return granted.vfs
            if setup.inherited:
                return self.grants.resume(setup.thread.firm, setup.inherited.attribution_run)
            return Vfs(self.gateway, setup.requester.token)

        return Attributor(vfs_for, setup.thread.scope_ref if setup.thread.scope is Scope.MATTER else "")

    def _list_vetoes(self, setup: RunSetup, context: RunContext) -> list[Veto]:
        """An ancestor's hook gets its own run's request, with the child's VFS client and readings."""
        runs = []
        for each in setup.inherited.ancestors if setup.inherited else ():
            agent = self.registry.get(each.agent, context.person)
            fields: dict[str, Any] = each.model_dump(exclude={"params_json"})
            params = parse_params(agent, each.params_json)
            runs.append((agent, replace(context, **fields, folder=agent.folder, params=params)))
        runs.append((setup.agent, context))
        return [partial(hook.before_call, run) for agent, run in runs for hook in agent.hooks]

    def _find_usage_owner(self, setup: RunSetup) -> UsageOwner:
        """A child that is in no matter, such as a search of case law, works for its nearest ancestor's."""
        person, ancestors = setup.requester.person, setup.inherited.ancestors if setup.inherited else ()
        scopes = [(self.registry.get(each.agent, person).scope, each.scope_ref) for each in ancestors]
        matter = dict([*scopes, (setup.thread.scope, setup.thread.scope_ref)]).get(Scope.MATTER, "")
        return UsageOwner(person.firm, matter, person.id, setup.agent.slug)

    def _launch(
        self, setup: RunSetup, context: RunContext, children: FanOut, prompt: PromptText, vetoes: list[Veto]
    ) -> ActiveRun:
        agent, state = setup.agent, children.state
        allowed_verbs, other_verbs = (
            verb_tools(state.record.access, setup.catalogue, agent.on_demand)
            if agent.offer_verbs
            else ([], [])
        )
        gated = setup.inherited.approval_tools if setup.inherited else ()
        own_tools = [tool.with_approval() if tool.name in gated else tool for tool in agent.tools]
        offered = list({tool.name: tool for tool in [*allowed_verbs, *own_tools]}.values())
        trace = self.tracer.run(context, prompt)
        children.span_id = trace.span_id()
        dependencies = RunDependencies(
            agent=agent,
            context=context,
            model=setup.model,
            system=build_system_prompt(agent, prompt),
            tools={tool.name: tool for tool in [*other_verbs, *offered]},
            offered_tools=describe_tools(offered),
            trace=trace,
            meter=RunMeter(self.usage, self._find_usage_owner(setup), context.run_id, trace),
            check_access=children.check_access,
            compact_at_tokens=self.settings.compact_at_tokens,
            model_retry_seconds=self.settings.model_retry_seconds,
            vetoes=vetoes,
            children=children,
            is_retried=setup.is_retried,
        )
        self.active.add(run := ActiveRun(dependencies, state))
        if state.record.cancel_asked:
            run.cancel()
        return run


def _has_documents(catalogue: Catalogue) -> bool:
    return DOCUMENTS_NAMESPACE in (*catalogue.namespaces, *catalogue.pending)


def _load_origin(
    connection: sa.Connection, person: Person, run: RunRecord
) -> tuple[ThreadRecord, Inheritance | None]:
    thread = store.get_thread(connection, person, run.thread, include_temporary=True)
    if not thread.parent_thread:
        return thread, None
    if not (waiting := child_store.find_waiting(connection, run.firm, run.id)):
        raise Denied("The run has ended with its parent; make no more calls.")
    return thread, waiting[0]


def _load_run(connection: sa.Connection, person: Person, run_id: str) -> tuple[RunRecord, SavedThread]:
    record = store.get_run(connection, person, run_id)
    return record, store.load_saved_thread(connection, record)
