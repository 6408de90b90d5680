"""What the loop asks of a model. Both directions are in the Messages API's own JSON shapes."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Protocol

from pydantic import Field

Json = dict[str, Any]

ModelName = Annotated[str, Field(pattern=r"^anthropic/[\w.-]+$")]
"""Such as `anthropic/claude-sonnet-4.6`."""


@dataclass(frozen=True)
class ModelRequest:
    system: str
    tools: Sequence[Json]
    messages: Sequence[Json]


class Model(Protocol):
    @property
    def name(self) -> str:
        """What clients are told is answering."""

    def stream(self, request: ModelRequest) -> AsyncGenerator[Sequence[Json], None]:
        """Yields one reply's stream events, batched as they arrived, or raises a `ChambersError`.

        Closing the generator ends the request.
        """
