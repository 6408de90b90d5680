"""Publishes agents' prompt files to Langfuse."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from chambers_core.errors import Invalid
from chambers_runtime.framework.langfuse.client import open_langfuse_client
from chambers_runtime.framework.langfuse.config import LangfuseSettings
from chambers_runtime.framework.langfuse.connection import managed_prompts
from chambers_runtime.framework.registry import load_agents


class PushedPrompt(NamedTuple):
    name: str
    label: str
    version: int | None
    status: Literal["unchanged", "pushed"]


async def push_prompts(agents_folder: Path | None, slugs: Sequence[str]) -> list[PushedPrompt]:
    """Publishes each prompt that differs from Langfuse's. With no slugs, that covers every agent."""
    settings = LangfuseSettings.required()
    agents = {agent.slug: agent for agent, _ in managed_prompts(load_agents(agents_folder))}
    if unknown := set(slugs) - agents.keys():
        raise Invalid(
            f"No agent called {min(unknown)!r} has a Langfuse prompt; choose from {', '.join(agents)}."
        )
    chosen = managed_prompts([agents[slug] for slug in slugs or agents])
    # Read every file first, so that a missing one stops the push before any label has moved.
    files = [(prompt, prompt.read_fallback(agent.folder).text) for agent, prompt in chosen]
    pushed = []
    async with open_langfuse_client(settings) as langfuse:
        for prompt, text in files:
            current = await langfuse.fetch(prompt)
            if current and current.text == text:
                pushed.append(PushedPrompt(prompt.name, prompt.label, current.version, "unchanged"))
            else:
                version = await langfuse.publish(prompt, text)
                pushed.append(PushedPrompt(prompt.name, prompt.label, version, "pushed"))
    return pushed
