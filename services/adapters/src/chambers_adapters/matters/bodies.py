"""What it takes to open a matter."""

from typing import Annotated

from pydantic import Field, FiniteFloat, StringConstraints

from chambers_adapters.records.values import Body, Line, Slug
from chambers_vfs.paths import Path

FieldValue = Annotated[str, StringConstraints(max_length=2000)] | bool | int | FiniteFloat | None


class Participant(Body):
    name: Line = Field(description="The person's or the organisation's full name.")
    role: Line = Field(description="Their part in the matter, such as client, counterparty or witness.")
    email: Line | None = None


class NewMatter(Body):
    title: Line
    market: Slug = Field(description="A slug, such as `uk`.")
    jurisdiction: Slug = Field(description="A slug, such as `england-wales`.")
    participants: list[Participant] = Field(default=[], max_length=500)
    fields: dict[Line, FieldValue] = Field(
        default={}, max_length=200, description="Facts about the matter by name, such as its value."
    )
    attachments: list[Path] = Field(default=[], max_length=100, description="Files to copy into the matter.")
