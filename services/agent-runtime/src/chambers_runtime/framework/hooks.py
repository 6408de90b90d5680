"""Hooks, which call an agent's own code at fixed points in a run."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from chambers_runtime.framework.context import RunContext
from chambers_runtime.framework.tools import ToolCall


@dataclass(frozen=True)
class Ending:
    """How a run ended."""

    reason: str
    """`done`, `step_cap`, `budget`, `refusal`, `cut_off`, `cancelled` or `error`."""
    output: Any
    """If the run is done: an instance of the agent's `output` model, or else its last reply's text."""
    error: str
    """If it failed, the message that the person sees."""
    steps: int
    usage: Mapping[str, int]


class Hook:
    """Override the methods that you need. One instance serves every run, so keep per-run state out of it."""

    async def context(self, run: RunContext) -> str | None:
        """Returns text to add to the context that comes with each turn."""
        return None

    async def before_call(self, run: RunContext, call: ToolCall) -> None:
        """Called before each tool call. Raise `Denied` to veto it; the model gets the error's message."""

    async def check_output(self, run: RunContext, output: Any) -> None:
        """Called with the validated output, or the last reply's text. Raise `Invalid` to send it back."""

    async def at_end(self, run: RunContext, ending: Ending) -> None:
        """Called before the client is told of the end. If it raises, a run that was done ends in error."""
