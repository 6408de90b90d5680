"""The commands that write in the margin."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from chambers_docedit.engine.planner.results import invalid
from chambers_docedit.engine.planner.schema import Command, NonBlankText, ShortText, TargetedCommand


class Comment(TargetedCommand):
    """Add a comment in the margin beside the target, or reply to one. It may be on text that another command
    changes. The result has its comment_id."""

    type: Literal["comment"]
    text: Annotated[NonBlankText, Field(max_length=10_000)]
    """Plain text."""
    audience: Literal["internal", "external"] = "internal"
    """`internal` unless you say otherwise, and then no export shows it. The other side will read an
    `external` one, so it must give away no advice or fallback."""
    reply_to: ShortText | None = None
    """A comment's id, in place of a target."""

    @property
    def needs_target(self) -> bool:
        return self.reply_to is None

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if self.reply_to and (self.block_id or self.find):
            raise invalid("reply_to", "a reply stands with its thread, so give no block_id or find")
        return self


class Respond(Command):
    """Recommend that the lawyer accept or reject someone else's suggestion, for the reason in `explanation`.
    It stays pending until they confirm. The other side never sees this. To counter, `edit` their text."""

    type: Literal["respond"]
    suggestion_id: ShortText
    decision: Literal["accept", "reject"]
