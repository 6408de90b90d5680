"""What the runtime plugs into every run: tracing, citations, and the resources that tools share.

The tracing classes here do nothing, and a tracer overrides them. None of their methods may block or raise.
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
        """The model has begun its reply."""

    def end(self, content: Iterable[Json], stop_reason: str | None, usage: Mapping[str, int]) -> None:
        """`content` is the reply's blocks. There is no stop reason if it failed or was cancelled."""


class ToolSpan:
    def end(self, output: str, *, failed: bool) -> None:
        """`output` is what the model is given."""


class RunTrace:
    """One stretch of a run. After a pause or a crash, the run goes on in another, under the same `run_id`."""

    def generation(self, model: str, request: ModelRequest) -> GenerationSpan:
        return GenerationSpan()

    def tool(self, call: ToolCall) -> ToolSpan:
        return ToolSpan()

    def end(self, ending: Ending | None) -> None:
        """None if the run has paused, or has left this runtime unfinished."""


class Tracer:
    def run(self, run: RunContext, prompt: PromptText) -> RunTrace:
        return RunTrace()


class TextFilter(Protocol):
    """Stands between one stretch of the model's text and the client. The model's own history is unfiltered.

    It gives text to show and citations, in order. The run fills in a citation's id, media type and place.
    """

    def feed(self, chunk: str) -> Iterable[str | SourceDocument]: ...

    def close(self) -> str:
        """The stretch has ended. Gives whatever text was held back."""


@dataclass(frozen=True)
class CitationPlugin:
    """What an agent gets from `citations=True`."""

    guidance: str
    """Follows the agent's prompt."""
    filter: Callable[[RunContext], TextFilter]


@dataclass(frozen=True)
class Plugins:
    tracer: Tracer
    citing: CitationPlugin
    resources: Mapping[type, object]
    """What `RunContext.resource` gives."""
