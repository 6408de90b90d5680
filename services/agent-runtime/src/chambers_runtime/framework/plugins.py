"""What the runtime plugs into every run: tracing, citations, and the resources that tools share.

The tracing classes here do nothing. A tracer subclasses them, and its methods must not block or raise.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol

from chambers.agent.v1.agent_pb2 import SourceDocument
from chambers_runtime.framework.context import RunContext
from chambers_runtime.framework.hooks import Ending
from chambers_runtime.framework.prompts import PromptText
from chambers_runtime.framework.tools import ToolCall
from chambers_runtime.models.protocol import Json, ModelRequest


class GenerationSpan:
    def first_token(self) -> None:
        """Called when the model begins its reply."""

    def end(self, content: Iterable[Json], stop_reason: str | None, usage: Mapping[str, int]) -> None:
        """`content` is the reply's blocks. There is no stop reason if it failed or was cancelled."""


class ToolSpan:
    def end(self, output: str, *, failed: bool) -> None:
        """`output` is the text that the model gets."""


class RunTrace:
    """Traces one segment of a run. After a pause or a crash, a new one continues with the same `run_id`."""

    def generation(self, model: str, request: ModelRequest) -> GenerationSpan:
        return GenerationSpan()

    def tool(self, call: ToolCall) -> ToolSpan:
        return ToolSpan()

    def end(self, ending: Ending | None) -> None:
        """`ending` is None if the run has paused, or has left this replica unfinished."""


class Tracer:
    def run(self, run: RunContext, prompt: PromptText) -> RunTrace:
        return RunTrace()


class TextFilter(Protocol):
    """Filters one block of the model's text on its way to the client. The history is not filtered.

    It yields text and citations in order. The run fills in each citation's id, media type and offset.
    """

    def feed(self, chunk: str) -> Iterable[str | SourceDocument]: ...

    def close(self) -> str:
        """Called at the end of the block. Returns any text that was held back."""


@dataclass(frozen=True)
class CitationPlugin:
    """What an agent gets from `citations=True`."""

    guidance: str
    """Appended to the agent's prompt."""
    filter: Callable[[RunContext], TextFilter]


@dataclass(frozen=True)
class Plugins:
    tracer: Tracer
    citations: CitationPlugin
    resources: Mapping[type, object]
    """The objects that `RunContext.resource` returns, by type."""
