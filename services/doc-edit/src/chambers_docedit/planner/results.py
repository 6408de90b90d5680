"""What each command comes to. The same table tells a model what to do about it."""

from enum import StrEnum
from typing import Any, Self

from pydantic import BaseModel, SerializerFunctionWrapHandler, model_serializer


class Status(StrEnum):
    carries: tuple[str, ...]
    advice: str

    def __new__(cls, value: str, carries: tuple[str, ...], advice: str) -> Self:
        status = str.__new__(cls, value)
        status._value_, status.carries, status.advice = value, carries, advice
        return status

    APPLIED = "applied", (), "It is now a pending suggestion, or in the margin. Do not send it again."
    NO_CHANGE = "no_change", (), "Nothing to do: the document already reads so."
    STALE = (
        "stale",
        ("content_version_id", "current_text"),
        "Read again and reissue. While someone is typing, send block hashes and no version.",
    )
    BLOCK_NOT_FOUND = "block_not_found", ("field",), "Read the map again."
    BLOCK_HASH_MISMATCH = (
        "block_hash_mismatch",
        ("current_text",),
        "The block has changed. Decide again from its new text, and send its new block_hash.",
    )
    NOT_FOUND = "not_found", ("nearest",), "Copy the text exactly, from within one block."
    AMBIGUOUS = "ambiguous", ("matches",), "Pick one, and send both its block_id and its occurrence."
    OVERLAP_CONFLICT = (
        "overlap_conflict",
        ("suggestion_id", "command_index"),
        "It touches your own pending suggestion, or an earlier command of this batch. "
        "`refine` or `withdraw` that one.",
    )
    OUT_OF_SECTION = "out_of_section", (), "Widen or drop section_node_id."
    SUGGESTION_NOT_FOUND = "suggestion_not_found", (), "It was decided or withdrawn. Leave it."
    NOT_OWNER = (
        "not_owner",
        (),
        "It is someone else's. Leave it, or answer it with `respond`, `comment` or `edit`.",
    )
    INVALID = "invalid", ("field",), "Mend that field as the message says, and reissue."
    UNSUPPORTED = "unsupported", (), "It cannot be done, for the reason in the message. Tell the lawyer."
    SKIPPED = "skipped", ("command_index",), "Another command of its group failed. Reissue the mended group."

    @property
    def failed(self) -> bool:
        return self not in (Status.APPLIED, Status.NO_CHANGE)


class _Sparse(BaseModel):
    """Leaves out the optional fields that were not given, since a model pays for every token."""

    @model_serializer(mode="wrap")
    def _without_absent(self, serialise: SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields = type(self).model_fields
        return {k: v for k, v in serialise(self).items() if v is not None or fields[k].is_required()}


class Sighting(_Sparse):
    """Text in a block, with a few words from either side."""

    block_id: str
    text: str
    context_before: str
    context_after: str
    occurrence: int | None = None
    """Counted within the block."""
    reason: str | None = None


class Result(_Sparse):
    index: int
    status: Status
    diff_suggestion_id: str | None
    block_id: str | None
    block_hash: str | None
    message: str
    content_version_id: str | None = None
    current_text: str | None = None
    field: str | None = None
    nearest: list[Sighting] | None = None
    matches: list[Sighting] | None = None
    suggestion_id: str | None = None
    command_index: int | None = None
    left: list[Sighting] | None = None
    """What `"occurrence": "all"` did not change, and why."""
    new_block_ids: list[str] | None = None
    comment_id: str | None = None


class Renumbered(BaseModel):
    block_id: str
    old: str
    new: str | None
    """None if the clause goes, or loses its number."""


class Reference(BaseModel):
    """A place that cites a label that changed or went."""

    block_id: str
    label: str | None
    """Of the block that cites."""
    text: str
    """The citation as it stands."""
    old: str
    new: str | None
    field: bool
    """Word would bring it up to date, but only when someone asks it to."""


class Renumbering(_Sparse):
    renumbered: list[Renumbered] = []
    references: list[Reference] = []
    unlisted: str | None = None
    """Says how many more there are, where a list is cut short."""


class _Results(BaseModel):
    content_version_id: str
    results: list[Result]


class BatchResult(Renumbering, _Results):
    pass


class Refusal(Exception):
    """Ends the planning of one command. It never leaves the planner."""

    def __init__(self, status: Status, message: str, **carried: Any) -> None:
        super().__init__(status)
        self.status, self.message, self.carried = status, message, carried


def invalid(field: str, reason: str) -> Refusal:
    return Refusal(Status.INVALID, f"{field}: {reason}", field=field)


def unsupported(reason: str) -> Refusal:
    return Refusal(Status.UNSUPPORTED, f"This cannot be changed, because {reason}.")


def format_already_pending(author: str) -> Refusal:
    return unsupported(f"{author} has a pending change of its format, and Word can hold only one")
