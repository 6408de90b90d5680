"""What each command comes to. The same table tells a model what to do about it."""

from enum import StrEnum
from typing import Any, NamedTuple, Self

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


class StatusHandling(NamedTuple):
    advice: str
    carries: tuple[str, ...] = ()
    """The fields of the result that go with the status."""


STATUS_HANDLING = {
    Status.APPLIED: StatusHandling("It is now a pending suggestion, or in the margin. Do not send it again."),
    Status.NO_CHANGE: StatusHandling("Nothing to do: the document already reads so."),
    Status.STALE: StatusHandling(
        "Read again and reissue. While someone is typing, send block hashes and no version.",
        ("content_version_id", "current_text"),
    ),
    Status.BLOCK_NOT_FOUND: StatusHandling("Read the map again.", ("field",)),
    Status.BLOCK_HASH_MISMATCH: StatusHandling(
        "The block has changed. Decide again from its new text, and send its new block_hash.",
        ("current_text",),
    ),
    Status.NOT_FOUND: StatusHandling("Copy the text exactly, from within one block.", ("nearest",)),
    Status.AMBIGUOUS: StatusHandling(
        "Pick one, and send both its block_id and its occurrence.", ("matches",)
    ),
    Status.OVERLAP_CONFLICT: StatusHandling(
        "It touches your own pending suggestion, or an earlier command of this batch. "
        "`refine` or `withdraw` that one, unless the message says otherwise.",
        ("suggestion_id", "command_index"),
    ),
    Status.OUT_OF_SECTION: StatusHandling("Widen or drop section_node_id."),
    Status.SUGGESTION_NOT_FOUND: StatusHandling("It was decided or withdrawn. Leave it."),
    Status.NOT_OWNER: StatusHandling(
        "It is someone else's. Leave it, or answer it with `respond`, `comment` or `edit`."
    ),
    Status.INVALID: StatusHandling("Mend that field as the message says, and reissue.", ("field",)),
    Status.UNSUPPORTED: StatusHandling("It cannot be done, for the reason in the message. Tell the lawyer."),
    Status.SKIPPED: StatusHandling(
        "Another command of its group failed. Reissue the mended group.", ("command_index",)
    ),
}


class _Sparse(BaseModel):
    """Leaves out the optional fields that were not given, since a model pays for every token."""

    @model_serializer(mode="wrap")
    def _without_absent(self, serialise: SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields = type(self).model_fields
        return {k: v for k, v in serialise(self).items() if v is not None or fields[k].is_required()}


class Excerpt(_Sparse):
    """Text in a block, with a few words from either side."""

    block_id: str
    text: str
    context_before: str
    context_after: str
    occurrence: int | None = None
    """Counted within the block."""
    reason: str | None = None


class CommandResult(_Sparse):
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
    """None if the clause goes, or loses its number."""


class StaleReference(BaseModel):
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
    renumbered: list[LabelChange] = []
    references: list[StaleReference] = []
    unlisted: str | None = None
    """Says how many more there are, where a list is cut short."""


class _Results(BaseModel):
    content_version_id: str
    results: list[CommandResult]


class BatchResult(Renumbering, _Results):
    pass


class CommandError(Exception):
    """Ends the planning of one command. It never leaves the planner."""

    def __init__(self, status: Status, message: str, **carried: Any) -> None:
        super().__init__(status)
        self.status, self.message, self.carried = status, message, carried

    def kept(self, block: Node | None = None) -> Self:
        """As an outcome. Its traceback would make a ring with whatever keeps it, and hold the document."""
        self.carried.setdefault("block", block)
        self.__context__ = None
        return self.with_traceback(None)


def invalid(field: str, reason: str) -> CommandError:
    return CommandError(Status.INVALID, f"{field}: {reason}", field=field)


def unsupported(reason: str) -> CommandError:
    return CommandError(Status.UNSUPPORTED, f"This cannot be changed, because {reason}.")


def format_already_pending(author: str) -> CommandError:
    return unsupported(f"{author} has a pending change of its format, and Word can hold only one")
