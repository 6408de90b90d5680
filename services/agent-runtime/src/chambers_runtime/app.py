"""The runtime, put together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from chambers.agent.v1.agent_pb2_grpc import add_AgentServiceServicer_to_server
from chambers_core.channels import connect
from chambers_core.people import PersonVerifier
from chambers_core.serving import Api, listening
from chambers_runtime.framework.registry import SHIPPED, Registry, discover
from chambers_runtime.framework.runs import Runs
from chambers_runtime.framework.seams import Seams
from chambers_runtime.models.choice import Models
from chambers_runtime.servicer import AgentServicer
from chambers_runtime.settings import RuntimeSettings
from chambers_vfs.grants import Grants


@asynccontextmanager
async def start(settings: RuntimeSettings) -> AsyncIterator[str]:
    """Serve until the block ends, and yield the address. The gateway need not be up."""
    folders = [SHIPPED, settings.agents] if settings.agents else [SHIPPED]
    registry = Registry(agent for folder in folders for agent in discover(folder))
    people = PersonVerifier(settings.issuers)
    async with connect(settings.gateway, settings) as channel, Models(settings) as models:
        grants = Grants(channel, settings.runtime_key)
        seams = Seams()
        servicer = AgentServicer(people, registry, Runs(grants, models, seams), grants)
        api = Api("chambers.agent.v1.AgentService", add_AgentServiceServicer_to_server, servicer)
        async with listening(settings, api) as address:
            yield address
