"""Builds and starts the runtime."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from chambers.agent.v1.agent_pb2 import GetAddressesResponse
from chambers.agent.v1.agent_pb2_grpc import add_AgentServiceServicer_to_server
from chambers.agent.v1.tables_pb2_grpc import add_TableServiceServicer_to_server
from chambers.agent.v1.usage_pb2_grpc import add_UsageServiceServicer_to_server
from chambers_core.auth.people import PersonVerifier
from chambers_core.concurrency.limits import ConcurrencyLimiter
from chambers_core.database import Database
from chambers_core.jobs import Jobs
from chambers_core.rpc.channels import connect
from chambers_core.serving import Api, open_telemetry
from chambers_runtime.citations.verifier import AgentNames
from chambers_runtime.framework.langfuse.connection import connect_langfuse
from chambers_runtime.framework.prompts import PromptCache
from chambers_runtime.framework.registry import Registry, load_agents
from chambers_runtime.models.provider import ModelProvider
from chambers_runtime.runs.active import ActiveRuns
from chambers_runtime.runs.children import ChildRuns
from chambers_runtime.runs.launcher import RunLauncher
from chambers_runtime.runs.service import RunService
from chambers_runtime.runs.storage.records import MIGRATIONS
from chambers_runtime.runs.threads import ThreadsAdapter
from chambers_runtime.servicer import AgentServicer
from chambers_runtime.settings import RuntimeSettings
from chambers_runtime.shared.authorities.sources import Authorities
from chambers_runtime.tables.adapter import TablesAdapter
from chambers_runtime.tables.filling import TableFiller
from chambers_runtime.tables.servicer import TableServicer
from chambers_runtime.usage.meter import UsageRecorder
from chambers_runtime.usage.servicer import UsageServicer
from chambers_vfs.grants import Grants
from chambers_vfs.kit import serve
from chambers_vfs.tickets import MCP_CLIENT


@asynccontextmanager
async def start(settings: RuntimeSettings) -> AsyncIterator[str]:
    """Serves until the block ends, and yields the address. The gateway does not have to be up."""
    agents = load_agents(settings.agents)
    registry, people = Registry(agents), PersonVerifier(settings.issuers)
    async with AsyncExitStack() as stack:
        models = await stack.enter_async_context(ModelProvider(settings))
        database = stack.enter_context(Database(settings.database_url("runtime"), MIGRATIONS))
        gateway = await stack.enter_async_context(connect(settings.gateway, settings))
        tracer, prompts = await stack.enter_async_context(connect_langfuse(settings, agents))
        if telemetry := await stack.enter_async_context(open_telemetry(settings)):
            from chambers_runtime.framework.otel import OtelTracer

            tracer = OtelTracer(telemetry, tracer)
        usage = await stack.enter_async_context(UsageRecorder(database))
        resources: dict[type, object] = {
            PromptCache: prompts,
            Authorities: await stack.enter_async_context(Authorities(settings)),
            AgentNames: AgentNames([MCP_CLIENT, *(agent.name for agent in agents)]),
        }
        grants = Grants(gateway, settings.runtime_key)
        active, calls = ActiveRuns(database, settings), ConcurrencyLimiter.for_calls(settings)
        launcher = RunLauncher(
            grants, gateway, models, tracer, resources, database, active, settings, registry, usage
        )
        jobs = Jobs(database)
        filler = TableFiller(launcher, jobs, ChildRuns(launcher, jobs))
        adapters = [ThreadsAdapter(database, grants), TablesAdapter(launcher, filler)]
        runs = RunService(registry, launcher, active, database, gateway, settings)
        peers = GetAddressesResponse(gateway=settings.gateway, doc_edit=settings.doc_edit)
        servicer = AgentServicer(people, registry, runs, grants, database, gateway, resources, calls, peers)
        api = Api("chambers.agent.v1.AgentService", add_AgentServiceServicer_to_server, servicer)
        tables = TableServicer(people, database, gateway, calls)
        tables_api = Api("chambers.agent.v1.TableService", add_TableServiceServicer_to_server, tables)
        reports = UsageServicer(people, database, gateway, grants, calls)
        usage_api = Api("chambers.agent.v1.UsageService", add_UsageServiceServicer_to_server, reports)
        # The active runs are released first. Otherwise their streams would delay the server's shutdown.
        async with (
            serve(settings, adapters, api, tables_api, usage_api, database=database) as address,
            active,
            jobs,
        ):
            yield address
