"""AgentService."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass

from chambers.agent.v1 import agent_pb2 as pb
from chambers.agent.v1.agent_pb2_grpc import AgentServiceServicer
from chambers_core.channels import Context, bearer_of
from chambers_core.errors import Invalid
from chambers_core.people import PersonVerifier
from chambers_runtime.framework.definition import AgentDefinition
from chambers_runtime.framework.registry import Registry
from chambers_runtime.framework.runs import Runs
from chambers_runtime.summary import RunSummary
from chambers_vfs.grants import Grants
from chambers_vfs.namespaces import Catalogue


@dataclass(frozen=True)
class AgentServicer(AgentServiceServicer):
    people: PersonVerifier
    registry: Registry
    runs: Runs
    grants: Grants

    async def Stream(
        self, request: pb.StreamRequest, context: Context
    ) -> AsyncGenerator[pb.StreamResponse, None]:
        token, turn = bearer_of(context), request.turn
        person = self.people.verify(token)
        agent = self.registry.get(turn.agent, person)
        run = await self.runs.start(agent, person, token, turn)
        # When the client goes, gRPC may drop this generator unclosed, so `finally` would come late.
        context.add_done_callback(lambda _: run.cancel())  # type: ignore[arg-type]
        async for event in run.feed:
            yield event

    async def Run(self, request: pb.RunRequest, context: Context) -> pb.RunResponse:
        summary = RunSummary()
        async with aclosing(self.Stream(pb.StreamRequest(turn=request.turn), context)) as events:
            async for event in events:
                summary.take(event)
        return summary.response()

    async def Cancel(self, request: pb.CancelRequest, context: Context) -> pb.CancelResponse:
        await self.runs.cancel(request.run_id, self.people.verify(bearer_of(context)))
        return pb.CancelResponse()

    async def ListAgents(self, request: pb.ListAgentsRequest, context: Context) -> pb.ListAgentsResponse:
        agents = self.registry.open_to(self.people.verify(bearer_of(context)))
        catalogue = await self.grants.catalogue()
        return pb.ListAgentsResponse(agents=[_listed(agent, catalogue) for agent in agents])


def _listed(agent: AgentDefinition, catalogue: Catalogue) -> pb.Agent:
    listed = pb.Agent(slug=agent.slug, name=agent.name, scope=agent.scope)
    try:
        agent.access(catalogue)
    except Invalid as mistake:
        listed.disabled_reason = mistake.message
    return listed
