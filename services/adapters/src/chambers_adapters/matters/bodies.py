"""What it takes to open a matter."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, StringConstraints

Line = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300, pattern=r"^[^\x00-\x1f]*$")
]
Slug = Annotated[str, StringConstraints(max_length=64, pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$")]
FieldValue = Annotated[str, StringConstraints(max_length=2000)] | bool | int | FiniteFloat | None


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Participant(_Body):
    name: Line = Field(description="The person's or the organisation's full name.")
    role: Line = Field(description="Their part in the matter, such as client, counterparty or witness.")
    email: Line | None = None


class NewMatter(_Body):
    title: Line
    market: Slug = Field(description="A slug, such as `uk`.")
    jurisdiction: Slug = Field(description="A slug, such as `england-wales`.")
    participants: list[Participant] = Field(default=[], max_length=500)
    fields: dict[Line, FieldValue] = Field(
        default={}, max_length=200, description="Facts about the matter by name, such as its value."
    )
