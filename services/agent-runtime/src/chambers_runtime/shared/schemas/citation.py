from typing import Self

from pydantic import BaseModel, Field, ValidationInfo, model_validator

from chambers_runtime.citations.parser import ParsedCitation
from chambers_runtime.citations.verifier import CitationVerifier
from chambers_runtime.framework.context import RunContext


class Citation(BaseModel):
    """Where something was read."""

    path: str = Field(description="The path that was read.")
    anchor: str = Field("", description="The block id or the page, such as p3, if the read showed one.")
    quote: str = Field(min_length=1, description="A few words, copied exactly.")
    verified: bool = Field(False, description="Set by the runtime, whatever the model writes.")

    @model_validator(mode="after")
    def _check(self, info: ValidationInfo) -> Self:
        if isinstance(run := info.context, RunContext):
            self.verified = CitationVerifier.of(run).verify(
                ParsedCitation(self.path, self.anchor, self.quote)
            )
        return self
