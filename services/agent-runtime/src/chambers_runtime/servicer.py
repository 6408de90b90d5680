"""AgentService."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import dataclass

import grpc
from pydantic import BaseModel
from pydantic_core import to_json

from chambers.agent.v1 import agent_pb2 as pb
from chambers.agent.v1.agent_pb2_grpc import AgentServiceServicer
from chambers_core.auth.people import PersonVerifier
from chambers_core.concurrency.limits import ConcurrencyLimiter
from chambers_core.database import Database
from chambers_core.errors import Invalid
from chambers_core.rpc.channels import Context, bearer_token
from chambers_runtime.framework.definition import AgentDefinition
from chambers_runtime.framework.plugins import Plugins
from chambers_runtime.framework.registry import Registry
from chambers_runtime.runs.briefing import briefing_of
from chambers_runtime.runs.launcher import Requester
from chambers_runtime.runs.service import RunService
from chambers_runtime.runs.storage.records import ApprovalDecision
from chambers_runtime.runs.storage.threads import ThreadFilter
from chambers_runtime.runs.summary import RunSummary
from chambers_runtime.runs.threads.access import VisibleThreads
from chambers_runtime.runs.threads.messages import described, page_of
from chambers_vfs.client import Vfs
from chambers_vfs.grants import Grants
from chambers_vfs.namespaces import Catalogue

Events = AsyncGenerator[pb.StreamResponse, None]

_LARGEST_BUNDLE_BYTES = 2 * 2**20


@dataclass(frozen=True)
class AgentServicer(AgentServiceServicer):
    people: PersonVerifier
    registry: Registry
    runs: RunService
    grants: Grants
    database: Database
    gateway: grpc.aio.Channel
    seams: Plugins
    calls: ConcurrencyLimiter

    async def Stream(self, request: pb.StreamRequest, context: Context) -> Events:
        gone = _when_gone(context)
        listener = await self.runs.start(await self._asker(context), request.turn)
        async for batch in listener.batches(gone):
            for message in _bundled(batch) if request.bundled else batch:
                yield message

    async def Run(self, request: pb.RunRequest, context: Context) -> pb.RunResponse:
        summary = RunSummary()
        async for event in self.Stream(pb.StreamRequest(turn=request.turn), context):
            summary.add(event)
        return summary.response()

    async def Attach(self, request: pb.AttachRequest, context: Context) -> Events:
        gone = _when_gone(context)
        listener = await self.runs.attach(await self._asker(context), request.run_id, request.after)
        async for batch in listener.batches(gone):
            for message in _bundled(batch) if request.bundled else batch:
                yield message

    async def Cancel(self, request: pb.CancelRequest, context: Context) -> pb.CancelResponse:
        await self.runs.cancel((await self._asker(context)).person, request.run_id)
        return pb.CancelResponse()

    async def Approve(self, request: pb.ApproveRequest, context: Context) -> pb.ApproveResponse:
        decision = ApprovalDecision(approved=request.approved, reason=request.reason)
        waiting = await self.runs.approve(
            await self._asker(context), request.run_id, request.approval_id, decision
        )
        return pb.ApproveResponse(waiting=waiting)

    async def ListAgents(self, request: pb.ListAgentsRequest, context: Context) -> pb.ListAgentsResponse:
        agents = self.registry.open_to((await self._asker(context)).person)
        catalogue = await self.grants.catalogue()
        return pb.ListAgentsResponse(agents=[_listed(agent, catalogue) for agent in agents])

    async def DescribeAgent(
        self, request: pb.DescribeAgentRequest, context: Context
    ) -> pb.DescribeAgentResponse:
        agent = self.registry.get(request.agent, (await self._asker(context)).person)
        catalogue = await self.grants.catalogue()
        response = briefing_of(agent, catalogue, self.seams)
        response.agent.CopyFrom(_listed(agent, catalogue))
        return response

    async def ListThreads(self, request: pb.ListThreadsRequest, context: Context) -> pb.ListThreadsResponse:
        wanted = ThreadFilter(request.agent, request.scope_ref, request.query)
        threads, token = await (await self._shelf(context)).page(wanted, request.page_token)
        return pb.ListThreadsResponse(threads=map(described, threads), next_page_token=token)

    async def GetThread(self, request: pb.GetThreadRequest, context: Context) -> pb.GetThreadResponse:
        thread = await (await self._shelf(context)).get(request.thread_id)
        return await self.database.read(page_of, thread, request.page_token)

    async def _asker(self, context: Context) -> Requester:
        token = bearer_token(context)
        self.calls.track(context, person := await self.people.verify(token))
        return Requester(person, token)

    async def _shelf(self, context: Context) -> VisibleThreads:
        asker = await self._asker(context)
        return VisibleThreads(self.database, asker.person, Vfs(self.gateway, asker.token).matters)


def _bundled(events: list[pb.StreamResponse]) -> list[pb.StreamResponse]:
    if len(events) > 1 and (bundle := pb.StreamResponse(bundle=events)).ByteSize() <= _LARGEST_BUNDLE_BYTES:
        return [bundle]
    return events


def _when_gone(context: Context) -> asyncio.Event:
    # When the client goes, gRPC may drop the call's generator unclosed, so `finally` would come late.
    gone = asyncio.Event()
    context.add_done_callback(lambda _: gone.set())  # type: ignore[arg-type]
    return gone


def _listed(agent: AgentDefinition, catalogue: Catalogue) -> pb.Agent:
    listed = pb.Agent(slug=agent.slug, name=agent.name, scope=agent.scope)
    listed.params_schema_json, listed.output_schema_json = _schema(agent.params), _schema(agent.output)
    try:
        agent.access(catalogue)
    except Invalid as mistake:
        listed.disabled_reason = mistake.message
    return listed


def _schema(model: type[BaseModel] | None) -> str:
    return to_json(model.model_json_schema()).decode() if model else ""
