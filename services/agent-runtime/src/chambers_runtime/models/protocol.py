"""What the loop asks of a model. Both directions are in the Messages API's own JSON shapes."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Protocol

from pydantic import BaseModel

from chambers_core.errors import Unavailable
from chambers_core.patterns import TextPattern

Json = dict[str, Any]

ATTACHED = "Attached to this message:"
"""In a turn's context, heads the list of its attachments."""
CONTEXT_TAG = "<context>"
"""Opens the first block of each turn."""

ModelName = Annotated[str, TextPattern(r"^anthropic/[\w.-]+$", "write it as anthropic/claude-sonnet-4.6")]
"""Such as `anthropic/claude-sonnet-4.6`."""

DELTA_TEXT = {"text_delta": "text", "thinking_delta": "thinking", "input_json_delta": "partial_json"}
"""The field in which each kind of delta carries its text."""


def api_name(model: str) -> str:
    return model.removeprefix("anthropic/").replace(".", "-")


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


@dataclass(frozen=True)
class ModelRequest:
    system: str
    tools: Sequence[Json]
    messages: Sequence[bytes]
    """Each as JSON. They are written once, so a step costs little more in a long thread than in a short."""
    output: type[BaseModel] | None = None
    """The shape of the answer, for a model that can be held to it."""
    summarising: bool = False
    """The runtime wants a summary with which to shorten the thread, and no calls."""


class RequestRefused(Unavailable):
    """The fault may lie in the request's content, so the same messages would fail again."""


class Model(Protocol):
    @property
    def name(self) -> str:
        """What clients are told is answering."""

    def stream(self, request: ModelRequest) -> AsyncGenerator[Sequence[Json], None]:
        """Yields one reply's stream events, batched as they arrived, or raises a `ChambersError`.

        Closing the generator ends the request.
        """
