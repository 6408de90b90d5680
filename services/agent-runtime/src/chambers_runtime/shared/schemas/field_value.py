from pydantic import BaseModel, Field, FiniteFloat

from chambers_runtime.shared.schemas.citation import Citation


class FieldValue(BaseModel):
    """One named fact."""

    name: str = Field(min_length=1)
    value: str | bool | int | FiniteFloat
    source: Citation | None = Field(None, description="Where it was read, unless the person gave it.")
