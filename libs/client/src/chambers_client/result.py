"""The result of a run."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic_core import from_json

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.errors import ChambersError

T = TypeVar("T")

_UNFINISHED_MESSAGES = {
    "step_cap": "The agent ran out of steps before finishing; ask for less at a time.",
    "budget": "The agent used up its token budget before finishing; ask for less at a time.",
    "refusal": "The model declined to go on; reword the instruction.",
    "cut_off": "The model’s reply was cut off at its limit; ask for less at a time.",
    "cancelled": "The run was cancelled before it finished; start it again.",
    "awaiting_approval": "The run waits for a person’s approval; approve or deny its calls, or cancel it.",
}


@dataclass(frozen=True)
class Result(Generic[T]):
    text: str
    output: T
    citations: list[pb.SourceDocument]
    finish_reason: str
    """`done`, or the reason why the run stopped."""
    steps: int
    usage: dict[str, int]
    thread_id: str
    run_id: str
    approvals: list[pb.PendingApproval]
    """The calls that wait for a decision."""
    shortfall: str
    """Why the run did not finish its work, and what to do. Empty if it did."""


class Unfinished(ChambersError):
    """The run started, and ended or paused before it was done. Its changes so far are not undone."""

    def __init__(self, result: Result[Any]) -> None:
        super().__init__(result.shortfall)
        self.result = result


def to_result(response: pb.RunResponse) -> Result[Any]:
    """The result's `output` is parsed JSON, or None."""
    finish = response.finish
    reason = pb.FinishReason.Name(finish.finish_reason).removeprefix("FINISH_REASON_").lower()
    return Result(
        text=response.text,
        output=from_json(response.output_json or "null"),
        citations=list(response.citations),
        finish_reason=reason,
        steps=finish.steps,
        usage={name: getattr(finish.usage, name) for name in pb.Usage.DESCRIPTOR.fields_by_name},
        thread_id=response.start.thread_id,
        run_id=response.start.run_id,
        approvals=list(response.approvals),
        shortfall=response.error_text or _UNFINISHED_MESSAGES.get(reason, ""),
    )
