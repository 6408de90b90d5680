"""Models for agents' params and outputs, so that every agent returns the same thing in the same form."""

from typing import Self

from pydantic import BaseModel, Field, FiniteFloat, ValidationInfo, model_validator

from chambers_runtime.citations.parser import ParsedCitation
from chambers_runtime.citations.verifier import CitationVerifier
from chambers_runtime.framework.context import RunContext


class Citation(BaseModel):
    """Where something was read."""

    path: str = Field(description="The path that was read.")
    anchor: str = Field("", description="The block id or the page, such as p3, if the read showed one.")
    quote: str = Field(min_length=1, description="A few words, copied exactly.")
    verified: bool = Field(False, description="Set by the runtime, whatever the model writes.")
    recognised: bool = Field(False, description="Set by the runtime, if the quote is from a scan.")

    @model_validator(mode="after")
    def _verify(self, info: ValidationInfo) -> Self:
        if isinstance(run := info.context, RunContext):
            match = CitationVerifier.of(run).find(ParsedCitation(self.path, self.anchor, self.quote))
            self.verified, self.recognised = bool(match), bool(match and match.recognised)
        return self


class FieldValue(BaseModel):
    """One named fact."""

    name: str = Field(min_length=1)
    value: str | bool | int | FiniteFloat
    source: Citation | None = Field(None, description="Where it was read, unless the person gave it.")


class Participant(BaseModel):
    """A person or an organisation with a part in a matter."""

    name: str = Field(min_length=1, description="The full name.")
    role: str = Field(min_length=1, description="Such as client, counterparty, opposing counsel or witness.")
    email: str | None = None
