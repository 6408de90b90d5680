"""Connects the runtime to Langfuse, if a host is configured."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from chambers_core.errors import ChambersError
from chambers_runtime.framework.definition import AgentDefinition
from chambers_runtime.framework.hooks import Tracer
from chambers_runtime.framework.langfuse.config import LangfuseSettings
from chambers_runtime.framework.prompts import LangfusePrompt, PromptCache

_FIRST_FETCH_SECONDS = 3
_log = logging.getLogger(__name__)


def managed_prompts(agents: Iterable[AgentDefinition]) -> list[tuple[AgentDefinition, LangfusePrompt]]:
    return [(agent, agent.prompt) for agent in agents if isinstance(agent.prompt, LangfusePrompt)]


@asynccontextmanager
async def connect_langfuse(
    settings: LangfuseSettings, agents: Iterable[AgentDefinition]
) -> AsyncIterator[tuple[Tracer, PromptCache]]:
    """Waits briefly for the prompts, so that runs never have to, then refreshes them in the background."""
    managed = managed_prompts(agents)
    prompts = PromptCache({agent.slug: prompt.read_fallback(agent.folder) for agent, prompt in managed})
    if settings.langfuse_base_url is None:
        yield Tracer(), prompts
        return

    from chambers_runtime.framework.langfuse.client import LangfuseTracer, open_langfuse_client

    fallbacks, fetched = dict(prompts), asyncio.Event()

    async def refresh(slug: str, prompt: LangfusePrompt) -> None:
        try:
            prompts[slug] = await client.fetch(prompt) or fallbacks[slug]
        except ChambersError as error:
            _log.warning("The prompt of %s was not refreshed. %s", slug, error.message)

    async def refresh_periodically() -> None:
        while True:
            await asyncio.gather(*(refresh(agent.slug, prompt) for agent, prompt in managed))
            fetched.set()
            await asyncio.sleep(settings.langfuse_refresh_seconds)

    async with AsyncExitStack() as stack:
        tracer = LangfuseTracer(settings)
        stack.push_async_callback(asyncio.to_thread, tracer.close)
        client = await stack.enter_async_context(open_langfuse_client(settings))
        task = asyncio.create_task(refresh_periodically())
        stack.push_async_callback(asyncio.wait, [task])
        stack.callback(task.cancel)
        with suppress(TimeoutError):
            await asyncio.wait_for(fetched.wait(), _FIRST_FETCH_SECONDS)
        yield tracer, prompts
