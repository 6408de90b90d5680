"""Which model answers a run."""

import asyncio
from typing import TYPE_CHECKING, Self

from chambers_core.errors import Unavailable
from chambers_runtime.models.protocol import Model
from chambers_runtime.models.scripted import ScriptedModel
from chambers_runtime.settings import RuntimeSettings

if TYPE_CHECKING:
    from chambers_runtime.models.claude import Anthropic


class Models:
    def __init__(self, settings: RuntimeSettings) -> None:
        self._settings = settings
        self._anthropic: asyncio.Task[Anthropic] | None = None

    async def __aenter__(self) -> Self:
        if self._settings.script is None and (key := self._settings.anthropic_api_key):
            self._anthropic = asyncio.create_task(asyncio.to_thread(self._connect, key.get_secret_value()))
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._anthropic:
            await (await self._anthropic).close()

    async def named(self, name: str | None) -> Model:
        """The model that an agent names, or else the default. A script stands in for every model."""
        if self._settings.script:
            return ScriptedModel(self._settings.script)
        if self._anthropic is None:
            raise Unavailable("The runtime has no model to call; set ANTHROPIC_API_KEY and start it again.")
        return (await asyncio.shield(self._anthropic)).model(name or self._settings.model)

    def _connect(self, api_key: str) -> "Anthropic":
        # The SDK takes seconds to import. In a thread, it delays only a run that starts at once.
        from chambers_runtime.models.claude import Anthropic

        # A key that was read from a file often ends in a newline, which no header may hold.
        return Anthropic(api_key.strip(), self._settings.anthropic_base_url)
