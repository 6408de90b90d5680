"""Where an agent's system prompt comes from."""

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
    """With `name`, which managed prompt this is. None for text and files."""

    async def resolve(self, run: RunContext) -> "PromptText":
        return self

    def template(self, slug: str, resources: Mapping[type, object]) -> "PromptText":
        return self


@runtime_checkable
class Prompt(Protocol):
    async def resolve(self, run: RunContext) -> PromptText:
        """Called as a thread begins. A `ChambersError` stops the run from starting."""

    def template(self, slug: str, resources: Mapping[type, object]) -> PromptText:
        """The agent's prompt as it stands now, before a run fills it in."""
