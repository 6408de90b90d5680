"""Answers to questions about access: why, what happened, and which matters a person may still see."""

from collections.abc import Iterable, Mapping
from datetime import UTC
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, StringConstraints, field_validator, model_validator

from chambers.vfs.v1 import oversight_pb2
from chambers_core.errors import Invalid
from chambers_core.patterns import NO_NUL
from chambers_core.validation import validate_model
from chambers_vfs.ops import Op

MOST_CHECKED = 500
"""How many matters, and how many threads, one `CheckMatters` may name."""

_Text = Annotated[str, StringConstraints(max_length=1024), NO_NUL]


class _Value(BaseModel):
    model_config = ConfigDict(frozen=True)


def access_to_proto(access: Mapping[str, Iterable[Op]]) -> list[oversight_pb2.Access]:
    return [oversight_pb2.Access(namespace=name, ops=map(Op.to_proto, ops)) for name, ops in access.items()]


class Explanation(_Value):
    allowed: bool
    rule: str
    reason: str


class GatewayCall(StrEnum):
    """What the audit log has for an op, where the gateway answered the call itself."""

    GET_CATALOGUE = "get-catalogue"
    GET_TICKET = "get-ticket"
    OPEN_GRANT = "open-grant"
    RENEW_GRANT = "renew-grant"
    CHECK_MATTERS = "check-matters"
    EXPLAIN = "explain"
    LIST_AUDIT = "list-audit"


class AuditFilter(_Value):
    """Each field that is set must match. `path` matches itself and whatever lies under it.

    One that nothing could match is refused, or it would pass for proof that nothing happened.
    """

    person: _Text = ""
    agent: _Text = ""
    run: _Text = ""
    op: _Text = ""
    outcome: Literal["", "allowed", "denied"] = ""
    matter: _Text = ""
    path: _Text = ""
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None

    @field_validator("op")
    @classmethod
    def _is_recorded(cls, op: str) -> str:
        if op not in ("", *Op, *GatewayCall):
            hint = "walls and removals are recorded as assign"
            raise ValueError(f"there is no such op; use one of {', '.join([*Op, *GatewayCall])}; {hint}")
        return op

    @model_validator(mode="after")
    def _spans_some_time(self) -> Self:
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


class AuditRecord(_Value):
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


class AuditPage(_Value):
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


class MatterAccess(_Value):
    visible: frozenset[str]
    """Those that the person may see, of the matters that were named and those below."""
    opened: Mapping[str, frozenset[str]]
    """For each thread that was named, the matters that its runs opened."""
    filed_in: Mapping[str, frozenset[str]]
    """For each likewise, the matters in which the inbox files that it was given have been filed."""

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
