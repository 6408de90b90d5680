"""The intake agent's params and output."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, model_validator

from chambers_core.patterns import SLUG
from chambers_runtime import RunContext
from chambers_runtime.shared.schemas import FieldValue, Participant

Slug = Annotated[str, SLUG]


class IntakeParams(BaseModel):
    """What the firm knows already. The agent works out the rest from the attachments."""

    model_config = ConfigDict(extra="forbid")

    market: Slug | None = Field(None, description="Such as `uk`.")
    jurisdiction: Slug | None = Field(None, description="Such as `england-wales`.")
    client: str | None = Field(None, description="Whom the firm would act for.")


class MatterDraft(BaseModel):
    """A matter in state OPENING, for a person to check."""

    matter_id: str | None = Field(description="From creating it. Null only if nothing could be read.")
    title: str
    summary: str = Field(description="Two or three sentences.")
    participants: list[Participant]
    fields: list[FieldValue] = []
    open_questions: list[str] = Field([], description="What a person must confirm or obtain.")
    conflict_check: Literal["not made"] = "not made"

    @model_validator(mode="after")
    def _check_matter_was_opened(self, info: ValidationInfo) -> Self:
        # A caller parses the draft too, and has no run.
        if isinstance(run := info.context, RunContext) and (problem := _find_mismatch(self.matter_id, run)):
            raise ValueError(problem)
        return self


def _find_mismatch(matter: str | None, run: RunContext) -> str:
    """Says how the claimed matter differs from what the run created. Empty if it does not."""
    if matter is None:
        has_read = any(run.readings.of(path) for path in run.attachments)
        return "matter_id is null; open the matter, and give its id" if has_read or run.created else ""
    if f"matters://{run.person.firm}/{matter}" not in run.created:
        return "you opened no matter with that matter_id; give the id that creating it returned"
    if not any(path.startswith(f"notes://{matter}/") for path in run.created):
        return "the matter has no summary note; create it, then answer again"
    return ""
