"""What a namespace's own models extend: a body or a loaded row that becomes one record."""

from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import Field, model_validator

from chambers_adapters.records.dates import When, seconds_of
from chambers_adapters.records.record import Record, place_of
from chambers_adapters.records.values import Body, Line, Paragraph, Version

_FROM_THE_TICKET = {"personId", "actorIdentityId"}


class RecordBody(Body):
    TITLE: ClassVar[str] = "title"
    """The field that a listing shows."""

    @model_validator(mode="before")
    @classmethod
    def _without_identity(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return {name: value for name, value in given.items() if name not in _FROM_THE_TICKET}
        return given

    def heading(self) -> str:
        return str(getattr(self, self.TITLE))

    def place(self, now: int) -> int:
        return now

    def record(self, stamp: dict[str, str], now: int | None = None) -> Record:
        fields = {
            name: value
            for name, value in self.model_dump(mode="json", by_alias=True).items()
            if value not in (None, "", [], {})
        }
        text = fields.pop("text", "")
        return Record(self.heading(), fields, stamp, text, place=self.place(now or place_of()))


class Row(RecordBody):
    """One row of a file that a person loads."""

    HEADINGS: ClassVar[Mapping[str, str]] = {}
    """For a field, the other headings that people give its column, with commas between them."""

    other: dict[Line, Paragraph] = Field(default={}, max_length=100)
    """The columns that are not fields, so that nothing is lost."""


class DatedRow(Row):
    """Listed by its own date, newest first."""

    date: When

    def place(self, now: int) -> int:
        return place_of(seconds_of(self.date))


class Revision(Body):
    version: Version = Field(description="From your last read. If it has moved on, nothing changes.")

    def changes(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"version"}, exclude_none=True)


class Revised(Body):
    version: str


class VersionOption(Body):
    version: Version | None = Field(None, description="An earlier version, from `history`.")
