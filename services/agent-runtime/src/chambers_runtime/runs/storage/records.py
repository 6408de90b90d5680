"""What is stored of threads and runs."""

import json
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, Self

import sqlalchemy as sa
from pydantic import BaseModel, Field, TypeAdapter
from pydantic_core import to_json

from chambers.agent.v1 import agent_pb2 as pb
from chambers_runtime.framework.prompts import PromptText
from chambers_runtime.framework.run_vfs import VfsActivity
from chambers_runtime.framework.vfs_config import Access
from chambers_runtime.models.protocol import Json
from chambers_vfs.ops import Scope

_ACCESS: TypeAdapter[Access] = TypeAdapter(Access)


class RunStatus(StrEnum):
    RUNNING = "running"
    PAUSED = "paused"
    FINISHED = "finished"


class PendingCall(BaseModel):
    id: str
    tool: str
    arguments: Json | None
    """None if the model wrote something other than a JSON object."""


class ApprovalDecision(BaseModel):
    approved: bool
    reason: str = ""


class ThreadMemory(BaseModel):
    """What each run of a thread hands to the next."""

    saves: int = 0
    footprint: VfsActivity = Field(default_factory=VfsActivity)
    prefix: str = ""
    """A digest of the prompt and the tools with which the history was last sent."""
    tokens: int = 0
    """Roughly how many the history comes to."""


class RunProgress(BaseModel):
    """Where a run stands. With the history, it is all that another replica needs to go on."""

    memory: ThreadMemory = Field(default_factory=ThreadMemory)
    steps: int = 0
    in_step: bool = False
    usage: dict[str, int] = {}
    pending: list[PendingCall] = []
    """The step's calls that have no result yet, in order."""
    asked: list[str] = []
    """The calls that wait for the person's decision."""
    decisions: dict[str, ApprovalDecision] = {}
    rejected_outputs: int = 0
    answer: str = ""
    ending: pb.FinishReason.ValueType = pb.FINISH_REASON_UNSPECIFIED
    error: str = ""

    def finish(self) -> pb.Finish:
        reason = self.ending or pb.FINISH_REASON_AWAITING_APPROVAL
        return pb.Finish(finish_reason=reason, steps=self.steps, usage=pb.Usage(**self.usage))


@dataclass(frozen=True)
class ThreadRecord:
    firm: str
    id: str
    person: str
    agent: str
    scope: Scope
    scope_ref: str
    title: str
    matters: frozenset[str] = frozenset()
    from_inbox: bool = False
    """It was handed files that belonged to no matter."""
    last_run: str = ""
    turns: int = 0
    updated_at: float = 0
    expires_at: float | None = None
    """Set for the thread of an agent that keeps none. It serves one run, and nobody is shown it."""
    is_busy: bool = False

    @classmethod
    def from_row(cls, row: sa.Row[*tuple[Any, ...]]) -> Self:
        columns = row._asdict()
        state = columns.pop("state")
        parsed: dict[str, Any] = {"scope": Scope(row.scope), "matters": frozenset(json.loads(row.matters))}
        return cls(**columns | parsed, is_busy=state != RunStatus.FINISHED)

    @property
    def updated_iso(self) -> str:
        return datetime.fromtimestamp(self.updated_at, UTC).isoformat(timespec="seconds")


@dataclass
class RunRecord:
    firm: str
    id: str
    thread: str
    number: int
    person: str
    turn: pb.Turn
    start: pb.Start
    access: Access
    """What its grant was opened with. The gateway reopens a grant only on the same terms."""
    progress: RunProgress
    opening: bytes = b""
    """The blocks of its first message, which compaction keeps word for word."""
    state: RunStatus = RunStatus.RUNNING
    epoch: int = 0
    """Counts the times that it was taken up again. Only the holder of the latest can save."""
    lease_until: float = 0
    cancel_asked: bool = False
    watched_at: float = 0
    """When a listener on a replica that does not hold it was last there."""
    position: int = 0

    @property
    def is_unheld(self) -> bool:
        return self.state is RunStatus.RUNNING and self.lease_until < time.time()

    def to_row(self) -> dict[str, object]:
        return vars(self) | {
            "turn": self.turn.SerializeToString(),
            "start": self.start.SerializeToString(),
            "access": to_json(self.access),
            "progress": to_json(self.progress),
            "state": self.state.value,
        }

    @classmethod
    def from_row(cls, row: sa.Row[*tuple[Any, ...]]) -> Self:
        columns: dict[str, Any] = row._asdict() | {
            "turn": pb.Turn.FromString(row.turn),
            "start": pb.Start.FromString(row.start),
            "access": _ACCESS.validate_json(row.access),
            "progress": RunProgress.model_validate_json(row.progress),
            "state": RunStatus(row.state),
        }
        del columns["search_row"]
        return cls(**columns)


@dataclass(frozen=True)
class SaveRecord:
    """What a run has added since it last saved. Saves are never changed."""

    number: int
    position: int
    restarts: bool
    """Its entries are the whole history, which was rewritten."""
    entries: bytes
    events: bytes
    readings: bytes
    said: bytes


@dataclass(frozen=True)
class SavedThread:
    """What a run needs of its thread's saves."""

    prompt: PromptText | None = None
    entries: list[bytes] = field(default_factory=list)
    readings: list[bytes] = field(default_factory=list)
