"""The reply to an edit request: the result of each command, and the error that fails one."""

from enum import StrEnum
from typing import Any, Self

from pydantic import BaseModel, SerializerFunctionWrapHandler, model_serializer

from chambers_word.tree import Node


class Status(StrEnum):
    APPLIED = "applied"
    NO_CHANGE = "no_change"
    STALE = "stale"
    BLOCK_NOT_FOUND = "block_not_found"
    BLOCK_HASH_MISMATCH = "block_hash_mismatch"
    NOT_FOUND = "not_found"
    AMBIGUOUS = "ambiguous"
    OVERLAP_CONFLICT = "overlap_conflict"
    OUT_OF_SECTION = "out_of_section"
    SUGGESTION_NOT_FOUND = "suggestion_not_found"
    NOT_OWNER = "not_owner"
    INVALID = "invalid"
    UNSUPPORTED = "unsupported"
    SKIPPED = "skipped"

    @property
    def failed(self) -> bool:
        return self not in (Status.APPLIED, Status.NO_CHANGE)

    @property
    def fields(self) -> tuple[str, ...]:
        """The optional fields of the result that come with this status."""
        return {
            Status.STALE: ("content_version_id", "current_text"),
            Status.BLOCK_NOT_FOUND: ("field",),
            Status.BLOCK_HASH_MISMATCH: ("current_text",),
            Status.NOT_FOUND: ("nearest",),
            Status.AMBIGUOUS: ("matches",),
            Status.OVERLAP_CONFLICT: ("suggestion_id", "command_index"),
            Status.INVALID: ("field",),
            Status.SKIPPED: ("command_index",),
        }.get(self, ())


class _SparseModel(BaseModel):
    """Omits optional fields that are `None` when serialised, because a model pays for every token."""

    @model_serializer(mode="wrap")
    def _omit_none(self, serialise: SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields = type(self).model_fields
        return {k: v for k, v in serialise(self).items() if v is not None or fields[k].is_required()}


class Excerpt(_SparseModel):
    """Text in a block, with a few words from either side."""

    block_id: str
    text: str
    context_before: str
    context_after: str
    occurrence: int | None = None
    """Counted within the block."""
    reason: str | None = None


class CommandResult(_SparseModel):
    index: int
    status: Status
    diff_suggestion_id: str | None
    block_id: str | None
    block_hash: str | None
    message: str
    content_version_id: str | None = None
    current_text: str | None = None
    field: str | None = None
    nearest: list[Excerpt] | None = None
    matches: list[Excerpt] | None = None
    suggestion_id: str | None = None
    command_index: int | None = None
    left: list[Excerpt] | None = None
    """What `"occurrence": "all"` did not change, and why."""
    new_block_ids: list[str] | None = None
    comment_id: str | None = None


class LabelChange(BaseModel):
    block_id: str
    old: str
    new: str | None
    """None if the clause is removed, or loses its number."""


class StaleReference(BaseModel):
    """A cross-reference to a label that changed or was removed."""

    block_id: str
    label: str | None
    """The label of the block that contains the reference."""
    text: str
    """The reference as it now reads."""
    old: str
    new: str | None
    field: bool
    """Whether it is a field. Word can update a field, but only when someone asks it to."""


class BatchResult(_SparseModel):
    content_version_id: str
    results: list[CommandResult]
    renumbered: list[LabelChange] = []
    references: list[StaleReference] = []
    unlisted: str | None = None
    """If one of those two lists was truncated, says how many more there are."""


class CommandError(Exception):
    """Fails one command. The planner turns it into that command's result, with `details` as extra fields."""

    def __init__(self, status: Status, message: str, *, block: Node | None = None, **details: Any) -> None:
        super().__init__(status)
        self.status, self.message, self.block, self.details = status, message, block, details

    def detach(self, default_block: Node | None = None) -> Self:
        """Drops the traceback, whose reference cycle would keep the document in memory."""
        self.block = self.block or default_block
        self.__context__ = None
        return self.with_traceback(None)


def invalid(field: str, reason: str) -> CommandError:
    return CommandError(Status.INVALID, f"{field}: {reason}", field=field)


def unsupported(reason: str) -> CommandError:
    return CommandError(Status.UNSUPPORTED, f"This cannot be changed, because {reason}.")


def format_already_pending(author: str) -> CommandError:
    return unsupported(f"{author} has a pending change of its format, and Word can record only one")
