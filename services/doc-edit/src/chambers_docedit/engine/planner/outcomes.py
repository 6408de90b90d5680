"""What the caller is told of each command in a batch."""

from contextlib import suppress
from typing import Any

from chambers_docedit.engine.model.change import Change
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.planner.commands import AnyCommand
from chambers_docedit.engine.planner.commands.base import Targeted
from chambers_docedit.engine.planner.draft import CommandDraft
from chambers_docedit.engine.planner.finding.targeting import Targets
from chambers_docedit.engine.planner.results import Refusal, Result, Status
from chambers_word.document.text import hash_of, text_hash, text_of
from chambers_word.tree import Node, accepted_text


def stale_refusals(targets: Targets, commands: list[AnyCommand | Refusal], version: str) -> list[Refusal]:
    refusals = []
    for command in commands:
        block = None
        if isinstance(command, Targeted) and command.needs_target:
            unguarded = {"expected_block_hash": None} | ({"find": None} if command.block_id else {})
            with suppress(Refusal):
                block = targets.block(command.model_copy(update=unguarded | _first_of_all(command)))
        refusals.append(
            Refusal(
                Status.STALE,
                f"The document has changed, and is now at version {version}. Read it again and reissue.",
                content_version_id=version,
                block=block,
                current_text=block and text_of(block),
            )
        )
    return refusals


def _first_of_all(command: Targeted) -> dict[str, Any]:
    return {"occurrence": None} if isinstance(command.occurrence, str) else {}


def failure(document: EditableDocument, index: int, refusal: Refusal) -> Result:
    carried = dict(refusal.carried)
    block: Node | None = carried.pop("block", None)
    return Result(
        index=index,
        status=refusal.status,
        diff_suggestion_id=None,
        block_id=block and document.id_of(block),
        block_hash=hash_of(block) if block and block.content is not None else None,
        message=refusal.message,
        **carried,
    )


def success(draft: CommandDraft, change: Change, dry_run: bool) -> Result:
    block, document = draft.block, draft.document
    opening = "The document already reads so." if not draft.steps else "This would apply." if dry_run else ""
    return Result(
        index=draft.index,
        status=Status.APPLIED if draft.steps else Status.NO_CHANGE,
        diff_suggestion_id=draft.suggestion_id if draft.steps and not dry_run else None,
        block_id=block and (document.id_of(block) if document.holds(block) else block.attrs["id"]),
        block_hash=text_hash(accepted_text(change.spans_of(block)))
        if block and block.content is not None
        else None,
        message=" ".join([opening, *draft.notes]).lstrip() or "Applied.",
        **(draft.carried | ({"comment_id": None} if dry_run else {})),
    )
