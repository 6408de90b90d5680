"""Fills the framework's seams: Langfuse, citations, and what the shared tools search."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, closing

from chambers_runtime.citations.citing import CITING
from chambers_runtime.citations.evidence import AgentNames
from chambers_runtime.framework.definition import AgentDefinition
from chambers_runtime.framework.seams import Seams
from chambers_runtime.langfuse.connection import connected
from chambers_runtime.settings import RuntimeSettings
from chambers_runtime.shared.authorities.sources import Authorities


@asynccontextmanager
async def seams_for(settings: RuntimeSettings, agents: Sequence[AgentDefinition]) -> AsyncIterator[Seams]:
    with closing(Authorities(settings)) as authorities:
        async with connected(settings, agents) as (tracer, prompts):
            resources = (authorities, prompts, AgentNames(agent.name for agent in agents))
            yield Seams(tracer, CITING, {type(each): each for each in resources})
