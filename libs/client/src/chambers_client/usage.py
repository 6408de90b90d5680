"""The client for a firm's use of tokens, and the caps on it. Get it as `Chambers.usage`. For admins."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal

from chambers.agent.v1 import usage_pb2 as pb
from chambers.agent.v1.usage_pb2_grpc import UsageServiceStub
from chambers_client.connection import Connection
from chambers_client.results import ProtoModel, ShortEnum
from chambers_core.errors import Invalid
from chambers_core.validation import check_filters

Period = Literal["month", "total"]

_PERIODS = {"month": pb.CAP_PERIOD_MONTH, "total": pb.CAP_PERIOD_TOTAL}


class UsageTotals(ProtoModel, frozen=True):
    """Of the first six fields, only those that the report is grouped by are set."""

    matter: str
    person: str
    agent: str
    model: str
    day: str
    month: str
    input_tokens: int
    output_tokens: int
    cache_read_input_tokens: int
    cache_creation_input_tokens: int
    total_tokens: int
    calls: int


@dataclass(frozen=True)
class UsageSummary:
    rows: list[UsageTotals]
    incomplete: bool
    """A wall keeps some matter's usage out of this admin's reports."""


class TokenLimit(ProtoModel, frozen=True):
    matter: str
    """Empty for the whole firm."""
    tokens: int
    period: Annotated[Period, ShortEnum]
    used_tokens: int
    set_by: str


class UsageClient:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._stub = UsageServiceStub(connection.runtime.channel)

    async def report(
        self,
        by: str | Iterable[str] = (),
        *,
        since: date | str | None = None,
        until: date | str | None = None,
        matter: object = None,
        person: str | None = None,
        agent: str | None = None,
        model: str | None = None,
    ) -> UsageSummary:
        """Add up tokens by any of `matter`, `person`, `agent`, `model`, `day` and `month`.

        Days are in UTC, and `until` is the first that is left out.
        """
        filters = check_filters(
            since=since, until=until, matter=matter, person=person, agent=agent, model=model
        )
        request = pb.GetUsageRequest(by=[by] if isinstance(by, str) else by, **filters)
        pages = await self._connection.collect_from_runtime(self._stub.GetUsage, request)
        rows = [UsageTotals.from_proto(row) for page in pages for row in page.rows]
        return UsageSummary(rows, any(page.incomplete for page in pages))

    async def set_cap(
        self, tokens: int | None, *, matter: object = None, period: Period = "month"
    ) -> TokenLimit | None:
        """Cap a matter's tokens, or else the whole firm's. None removes the cap."""
        if period not in _PERIODS:
            raise Invalid(f"{period!r} is not one of {', '.join(_PERIODS)}.")
        request = pb.SetCapRequest(**check_filters(matter=matter), tokens=tokens, period=_PERIODS[period])
        response = await self._connection.call_runtime(self._stub.SetCap, request)
        return TokenLimit.from_proto(response.cap) if response.HasField("cap") else None

    async def caps(self) -> list[TokenLimit]:
        response = await self._connection.call_runtime(self._stub.ListCaps, pb.ListCapsRequest())
        return list(map(TokenLimit.from_proto, response.caps))
