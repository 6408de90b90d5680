"""Types for administering access: membership, explanations, the audit log and matter erasure."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, BaseModel, StringConstraints, field_validator, model_validator

from chambers.vfs.v1 import oversight_pb2, staffing_pb2
from chambers_core.auth.people import Name
from chambers_core.errors import Invalid
from chambers_core.patterns import NO_NUL
from chambers_core.validation import validate_model
from chambers_vfs.ops import Op, ProtoEnum
from chambers_vfs.paths import Path, check_segment

MAX_CHECKED_IDS = 500
"""The most matters, and the most threads, that one `CheckMatters` call may name."""

_Text = Annotated[str, StringConstraints(min_length=1, max_length=1024), NO_NUL]


def access_to_proto(access: Mapping[str, Iterable[Op]]) -> list[oversight_pb2.Access]:
    return [oversight_pb2.Access(namespace=name, ops=map(Op.to_proto, ops)) for name, ops in access.items()]


class Explanation(BaseModel, frozen=True):
    allowed: bool
    rule: str
    reason: str


class GatewayCall(StrEnum):
    """The audit log's `op` for a call that the gateway answers itself."""

    GET_CATALOGUE = "get-catalogue"
    GET_TICKET = "get-ticket"
    CHECK_TICKET = "check-ticket"
    CHECK_ACCESS = "check-access"
    OPEN_GRANT = "open-grant"
    RENEW_GRANT = "renew-grant"
    CHECK_MATTERS = "check-matters"
    EXPLAIN = "explain"
    LIST_AUDIT = "list-audit"
    SET_CAP = "set-cap"
    GET_MATTER = "get-matter"
    UPDATE_MATTER = "update-matter"


class AuditFilter(BaseModel, frozen=True):
    """Each field that is set must match. `path` matches itself and every path under it.

    A filter that can never match is refused, as its empty result would look like proof that nothing happened.
    So is a field that is given as an empty string, as it would match everything.
    """

    person: _Text = ""
    agent: _Text = ""
    run: _Text = ""
    op: _Text = ""
    outcome: Literal["allowed", "denied"] | None = None
    matter: _Text = ""
    path: _Text = ""
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None

    @field_validator("op")
    @classmethod
    def _check_op(cls, op: str) -> str:
        if op not in (*Op, *GatewayCall):
            hint = "walls and removals are recorded as assign"
            raise ValueError(f"there is no such op; use one of {', '.join([*Op, *GatewayCall])}; {hint}")
        return op

    @model_validator(mode="after")
    def _check_time_range(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError("since is later than until")
        return self

    @classmethod
    def from_proto(cls, message: oversight_pb2.ListAuditRequest) -> Self:
        given = {field.name: value for field, value in message.ListFields()}
        try:
            times = {name: given[name].ToDatetime(UTC) for name in given.keys() & {"since", "until"}}
        except ValueError:
            raise Invalid("A time in the filter is out of range; give a real date.") from None
        return validate_model(cls, given | times, "filter")


class AuditRecord(BaseModel, frozen=True):
    time: AwareDatetime
    person: str
    agent: str
    run: str
    op: str
    path: str
    matter: str
    detail: str
    request_id: str
    outcome: str
    rule: str


class AuditPage(BaseModel, frozen=True):
    records: list[AuditRecord]
    next_page_token: str = ""

    def to_proto(self) -> oversight_pb2.ListAuditResponse:
        records = [oversight_pb2.AuditRecord(**dict(record)) for record in self.records]
        return oversight_pb2.ListAuditResponse(records=records, next_page_token=self.next_page_token)

    @classmethod
    def from_proto(cls, message: oversight_pb2.ListAuditResponse) -> Self:
        records = [
            {name: getattr(each, name) for name in AuditRecord.model_fields}
            | {"time": each.time.ToDatetime(UTC)}
            for each in message.records
        ]
        return cls.model_validate({"records": records, "next_page_token": message.next_page_token})


class MatterAccess(BaseModel, frozen=True):
    visible: frozenset[str]
    """The matters that the person may see, out of those requested and those in the two fields below."""
    opened: Mapping[str, frozenset[str]]
    """For each requested thread, the matters that its runs opened."""
    filed_in: Mapping[str, frozenset[str]]
    """For each requested thread, the matters in which its inbox files have been filed."""

    def to_proto(self) -> oversight_pb2.CheckMattersResponse:
        opened = [
            oversight_pb2.OpenedMatters(
                thread_id=thread, matters=sorted(matters), filed_in=sorted(self.filed_in[thread])
            )
            for thread, matters in self.opened.items()
        ]
        return oversight_pb2.CheckMattersResponse(visible=sorted(self.visible), opened=opened)

    @classmethod
    def from_proto(cls, message: oversight_pb2.CheckMattersResponse) -> Self:
        return cls(
            visible=frozenset(message.visible),
            opened={each.thread_id: frozenset(each.matters) for each in message.opened},
            filed_in={each.thread_id: frozenset(each.filed_in) for each in message.opened},
        )


class MembershipChange(ProtoEnum, proto=staffing_pb2.Change):
    ADD = "add"
    REMOVE = "remove"
    WALL = "wall"
    LIFT_WALL = "lift-wall"


class MatterAssignment(BaseModel, frozen=True):
    """A change to who works on a matter."""

    matter: Name
    person: Name
    change: MembershipChange

    @classmethod
    def from_proto(cls, message: staffing_pb2.AssignRequest) -> Self:
        change = MembershipChange.from_proto(message.change)
        given = {"matter": message.matter, "person": message.person, "change": change}
        assignment = validate_model(cls, given, "assignment")
        check_segment(assignment.matter)
        # A wall against "bob " would be reported as a success, but would keep nobody out.
        if assignment.person != assignment.person.strip() or not assignment.person.isprintable():
            raise Invalid("The person's id has a stray space or a hidden character; type the exact id.")
        return assignment


class AssignmentResult(BaseModel, frozen=True):
    notice: str = ""
    """Set if this id, or a wall's, may be misspelt. Show it."""
    near_matches: tuple[str, ...] = ()
    """The ids that the admin may have meant."""


class MatterState(ProtoEnum, proto=staffing_pb2.State):
    OPENING = "OPENING"
    OPEN = "OPEN"
    CLOSED = "CLOSED"
    ERASED = "ERASED"


class MatterStatus(BaseModel, frozen=True):
    state: MatterState
    legal_hold: bool
    """While this is set, the matter cannot be erased, and none of its files or documents can be deleted."""
    members: list[str]
    walls: list[str]
    """The ids of the people who are walled off from it."""

    @classmethod
    def from_proto(cls, message: staffing_pb2.MatterStatus) -> Self:
        state, members, walls = (
            MatterState.from_proto(message.state),
            list(message.members),
            list(message.walls),
        )
        return cls(state=state, legal_hold=message.legal_hold, members=members, walls=walls)

    def to_proto(self) -> staffing_pb2.MatterStatus:
        return staffing_pb2.MatterStatus(**dict(self) | {"state": self.state.to_proto()})


class Deletion(BaseModel):
    """What still holds the text of a file or document that was deleted."""

    threads: list[Path] = []
    """The conversations that read it, whoever they belong to."""
    originals: list[Path] = []
    """Other files, such as the email that it was attached to, or its original in someone's inbox."""


@dataclass(frozen=True)
class ErasureResult:
    erased: list[str]
    """The namespaces that now hold nothing of the matter."""
    not_covered: list[str]
    """The namespaces whose adapters do not support erasure. Their owners must erase the matter."""
    failed: dict[str, str]
    """The namespaces that may still hold some of the matter, each with the reason. Erase it again."""
