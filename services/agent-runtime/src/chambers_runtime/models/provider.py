"""Which model answers a run."""

import asyncio
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Self

from chambers_core.errors import Unavailable
from chambers_runtime.models.protocol import Model
from chambers_runtime.models.scripted import ScriptedModel
from chambers_runtime.settings import RuntimeSettings

if TYPE_CHECKING:
    from chambers_runtime.models.claude import Anthropic

_START_SECONDS = 2
"""The SDK takes seconds to import. That waits this long for the services to start, unless a run needs it."""


class ModelProvider:
    def __init__(self, settings: RuntimeSettings) -> None:
        self._settings = settings
        self._anthropic: asyncio.Task[Anthropic] | None = None
        self._wanted = asyncio.Event()

    async def __aenter__(self) -> Self:
        if self._settings.script is None and (key := self._settings.anthropic_api_key):
            self._anthropic = asyncio.create_task(self._connect(key.get_secret_value()))
        return self

    async def __aexit__(self, *_: object) -> None:
        # A client that no run has used has no connections.
        if self._anthropic and self._wanted.is_set():
            await (await self._anthropic).close()
        elif self._anthropic:
            self._anthropic.cancel()

    async def named(self, name: str | None) -> Model:
        """The model that an agent names, or else the default. A script stands in for every model."""
        if self._settings.script:
            return ScriptedModel(self._settings.script)
        if self._anthropic is None:
            raise Unavailable("The runtime has no model to call; set ANTHROPIC_API_KEY and start it again.")
        self._wanted.set()
        return (await asyncio.shield(self._anthropic)).model(name or self._settings.model)

    async def _connect(self, api_key: str) -> "Anthropic":
        with suppress(TimeoutError):
            await asyncio.wait_for(self._wanted.wait(), _START_SECONDS)
        # A key that was read from a file often ends in a newline, which no header may hold.
        return await asyncio.to_thread(lambda: _load()(api_key.strip(), self._settings.anthropic_base_url))


@cache
def _load() -> "type[Anthropic]":
    from chambers_runtime.models.claude import Anthropic

    return Anthropic
