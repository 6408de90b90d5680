"""The base models for request bodies and loaded rows. Each becomes one record."""

from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import Field, model_validator

from chambers_adapters.records.field_types import Body, DateOrTime, Line, Paragraph, Version, to_timestamp
from chambers_adapters.records.record import Record, new_stamp, newest_first, writer_columns
from chambers_vfs.tickets import Caller

_IDENTITY_FIELDS = {"personId", "actorIdentityId"}


class RecordBody(Body):
    TITLE: ClassVar[str] = "title"
    """The field that becomes the record's title."""

    @model_validator(mode="before")
    @classmethod
    def _drop_identity(cls, body: Any) -> Any:
        if isinstance(body, dict):
            return {name: value for name, value in body.items() if name not in _IDENTITY_FIELDS}
        return body

    def record_title(self) -> str:
        return str(getattr(self, self.TITLE))

    def sort_key(self, now: int) -> int:
        return now

    def to_record(
        self, caller: Caller, now: int | None = None, stamp: dict[str, str] | None = None
    ) -> Record:
        fields = {
            name: value
            for name, value in self.model_dump(mode="json", by_alias=True).items()
            if value not in (None, "", [], {})
        }
        text = fields.pop("text", "")
        stamp, place = stamp or new_stamp(caller), self.sort_key(now or newest_first())
        return Record(self.record_title(), fields, stamp, text, place=place, **writer_columns(caller))


class Row(RecordBody):
    """One row of a file that a person loads."""

    HEADINGS: ClassVar[Mapping[str, str]] = {}
    """Other headings that people give each field's column, separated by commas."""

    other: dict[Line, Paragraph] = Field(default={}, max_length=100)
    """The columns that are not fields, so that nothing is lost."""


class DatedRow(Row):
    """A row that is listed by its own date, newest first."""

    date: DateOrTime

    def sort_key(self, now: int) -> int:
        return newest_first(to_timestamp(self.date))


class EditBody(Body):
    version: Version = Field(description="From your last read. If it is out of date, nothing changes.")

    def changes(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"version"}, exclude_none=True)


class Revised(Body):
    version: str


class VersionOption(Body):
    version: Version | None = Field(None, description="An earlier version, from `history`.")
