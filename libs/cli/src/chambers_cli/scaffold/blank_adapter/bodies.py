"""The request and response bodies. Agents see these schemas, including the descriptions."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from chambers_core.patterns import NO_NUL, ONE_LINE

# PostgreSQL cannot store a NUL.
Title = Annotated[str, Field(min_length=1, max_length=200, description="One line."), ONE_LINE]
Text = Annotated[str, Field(max_length=20_000), NO_NUL]


class NewItem(BaseModel):
    model_config = ConfigDict(extra="forbid")

    title: Title
    text: Text = ""


class ItemEdit(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: str = Field(description="From your last read.")
    text: Text = Field(description="Replaces all of the text.")


class Edited(BaseModel):
    version: str
