"""What a run works with. None of it is stored: each replica that takes the run up makes it afresh."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

from chambers_runtime.framework.context import RunContext
from chambers_runtime.framework.definition import AgentDefinition
from chambers_runtime.framework.plugins import RunTrace, TextFilter
from chambers_runtime.framework.tools import Tool
from chambers_runtime.framework.vfs_config import Access
from chambers_runtime.models.protocol import Json, Model


@dataclass(frozen=True)
class RunDependencies:
    agent: AgentDefinition
    context: RunContext
    model: Model
    system: str
    tools: Mapping[str, Tool]
    offered: Sequence[Json]
    """Those that the model is told of. That is a courtesy, not a guard: the gateway decides every call."""
    needs_approval: Access
    text_filter: Callable[[], TextFilter] | None
    trace: RunTrace
    check_open: Callable[[], Awaitable[None]]
    """Raises `Denied` if the person has lost one of the thread's matters."""
    compact_at_tokens: int
