"""What agents may send. They are shown these schemas, descriptions included."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

# PostgreSQL cannot store a NUL.
Title = Annotated[str, Field(max_length=200, pattern=r"^[^\x00-\x1f]+$", description="One line.")]
Text = Annotated[str, Field(max_length=20_000, pattern=r"^[^\x00]*$")]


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
