"""The interface for an agent's system prompt, and its plain-text form."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from chambers_runtime.framework.context import RunContext


@dataclass(frozen=True)
class PromptText:
    """A prompt as the model gets it. A thread keeps the one that it began with."""

    text: str
    name: str = ""
    version: int | None = None
    """`name` and `version` identify a managed prompt. None for plain text and files."""

    async def resolve(self, run: RunContext) -> "PromptText":
        return self

    def template(self, slug: str, resources: Mapping[type, object]) -> "PromptText":
        return self


@runtime_checkable
class Prompt(Protocol):
    async def resolve(self, run: RunContext) -> PromptText:
        """Called when a thread begins. A `ChambersError` stops the run from starting."""

    def template(self, slug: str, resources: Mapping[type, object]) -> PromptText:
        """Returns the agent's current prompt, with its variables not yet filled in."""
