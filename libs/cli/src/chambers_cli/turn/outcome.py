"""What came of a turn."""

from dataclasses import dataclass

from chambers.agent.v1 import agent_pb2 as pb


@dataclass(frozen=True)
class Outcome:
    run: pb.RunResponse
    changed: bool
    """Whether the document's version moved, whatever the model says that it did."""
    redline: bytes | None
    """None if the run fell short and changed nothing, so that it cannot replace an earlier run's file."""
