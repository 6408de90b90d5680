"""What came of a turn."""

from dataclasses import dataclass

from chambers.agent.v1 import agent_pb2 as pb

_SHORTFALLS = {
    pb.FINISH_REASON_STEP_CAP: "Lawrence ran out of steps before finishing; ask for less at a time.",
    pb.FINISH_REASON_REFUSAL: "The model declined to go on; reword the instruction.",
    pb.FINISH_REASON_CUT_OFF: "The model’s reply was cut off at its limit; ask for less at a time.",
    pb.FINISH_REASON_CANCELLED: "The run was cancelled before it finished; start it again.",
}


@dataclass(frozen=True)
class Outcome:
    run: pb.RunResponse
    changed: bool
    """Whether the document's version moved, whatever the model says that it did."""
    redline: bytes | None
    """None if the run fell short and changed nothing, so that it cannot replace an earlier run's file."""

    @property
    def shortfall(self) -> str:
        """Why the run did not finish its work, and what to do. Empty if it did."""
        return self.run.error_text or _SHORTFALLS.get(self.run.finish.finish_reason, "")
