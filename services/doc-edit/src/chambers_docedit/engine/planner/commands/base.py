"""The fields that commands share."""

from typing import Annotated, Literal, Self

from pydantic import Field, StrictInt, model_validator

from chambers_core.patterns import Matching
from chambers_docedit.engine.planner.results import invalid
from chambers_docedit.engine.planner.values import (
    Explanation,
    Name,
    Strict,
    Text,
    Words,
)

_Nth = Annotated[StrictInt, Field(ge=1)]


class Command(Strict):
    explanation: Explanation
    """Why, in one sentence for the lawyer. It shows on the suggestion's card."""
    group: Name | None = None
    """Commands with the same group apply together or not at all, and are reviewed together."""


class Targeted(Command):
    block_id: Name | None = None
    """From the map. Without it, `find` searches the section or the whole document."""
    find: Words | None = None
    """Plain text within one block, as the map shows it, without the label. Without it, the target is the
    whole block. Case counts; the kind of space, quote or dash does not. Give numbers whole."""
    context_before: Text | None = None
    """Text that must stand directly before the match. It is not changed."""
    context_after: Text | None = None
    """Likewise, directly after."""
    occurrence: _Nth | None = None
    """Which match, from 1, when there are several."""
    expected_block_hash: (
        Annotated[str, Matching("^[0-9a-fA-F]{8,64}$", "copy the hash from the map: 8 to 64 hex digits")]
        | None
    ) = None
    """The block's hash from the map, so that nothing lands if the block has changed."""

    @property
    def needs_target(self) -> bool:
        return True

    @model_validator(mode="after")
    def _has_target(self) -> Self:
        if self.find is None:
            if self.block_id is None and self.needs_target:
                raise invalid("block_id", "give block_id, find, or both")
            for name in ("context_before", "context_after", "occurrence"):
                if getattr(self, name) not in (None, "", 1):
                    raise invalid(name, "it narrows `find`, so give `find` too or leave it out")
        return self


class Sweeping(Targeted):
    occurrence: _Nth | Literal["all"] | None = None  # type: ignore[assignment]
    """`"all"` takes every whole-word match, in headers and notes too, and reports in `left` what it did not
    take, such as plurals and other letter cases. Use it to rename a term."""
    excepted: Annotated[list[Words], Field(max_length=100)] | None = Field(None, alias="except")
    """With `"all"`: longer phrases, in any letter case, whose matches must stay."""

    @model_validator(mode="after")
    def _sweeps_soundly(self) -> Self:
        if self.excepted and self.occurrence != "all":
            raise invalid("except", 'it goes only with "occurrence": "all"')
        if self.occurrence == "all" and self.expected_block_hash and not self.block_id:
            raise invalid("expected_block_hash", 'it names one block, so with "all" it needs block_id')
        return self
