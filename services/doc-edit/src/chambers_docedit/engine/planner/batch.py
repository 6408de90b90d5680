"""Plans a batch. Every command sees the document as it was before, and planning changes nothing."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from chambers_docedit.engine.model.change import DocumentChange
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.planner import commenting, withdrawing
from chambers_docedit.engine.planner.blocks import breaks, deleting, inserting, moving, rows, structure
from chambers_docedit.engine.planner.blocks.restarts import Restarts
from chambers_docedit.engine.planner.commands import AnyCommand, parse_command
from chambers_docedit.engine.planner.commands.formats import Format, ListOp, SetBlock
from chambers_docedit.engine.planner.commands.margin import Comment, Respond
from chambers_docedit.engine.planner.commands.rearranging import Join, Move, Split, TableOp
from chambers_docedit.engine.planner.commands.wording import Delete, Edit, Insert, Refine, Withdraw
from chambers_docedit.engine.planner.context import BatchContext, CommandContext
from chambers_docedit.engine.planner.renumbering import report_renumbering as renumbering
from chambers_docedit.engine.planner.request import Author, EditRequest
from chambers_docedit.engine.planner.results import (
    BatchResult,
    CommandError,
    CommandResult,
    Renumbering,
    Status,
)
from chambers_docedit.engine.planner.schema import TargetedCommand
from chambers_docedit.engine.planner.targets import TargetResolver
from chambers_docedit.engine.planner.text import editing, formatting, refining
from chambers_word.document.text import hash_of, text_hash, text_of
from chambers_word.ids import BlockIds, suggestion_id
from chambers_word.tree import Node, accepted_text


@dataclass(frozen=True)
class BatchPlan:
    change: DocumentChange
    """Empty for a dry run."""
    results: list[CommandResult]
    created_ids: list[str]
    """The ids of the new suggestions, comments and recommendations."""
    explanations: list[str]
    """Of the commands that changed something."""
    renumbering: Renumbering

    def result(self, version: str) -> BatchResult:
        return BatchResult(content_version_id=version, results=self.results, **vars(self.renumbering))


def plan_batch(
    document: EditableDocument, request: EditRequest, author: Author, *, version: str, date: str
) -> BatchPlan:
    commands = list(map(_parsed, request.commands))
    targets = TargetResolver(document, request)
    if request.content_version_id not in (None, version):
        results = [failure(document, *each) for each in enumerate(stale_refusals(targets, commands, version))]
        return BatchPlan(DocumentChange(document, ()), results, [], [], Renumbering())

    groups = [each.get("group") if isinstance(each, dict) else None for each in request.commands]
    groups = [group if isinstance(group, str) else None for group in groups]
    # A group that fails must not stand in the way of other commands, so the batch is planned again without
    # it.
    while True:
        revision_id = f"r{document.last_suggestion + 1}"
        batch = BatchContext(
            document, targets, author, date, revision_id, request.direct_structure, BlockIds(document)
        )
        outcomes = _attempt(batch, commands, groups)
        if (failed := _failed_in_group(outcomes, groups)) is None:
            if not (refused := _hand_on_restarts(batch)):
                break
            commands = [refused.get(index, command) for index, command in enumerate(commands)]
        else:
            skipped = CommandError(
                Status.SKIPPED, f"Command {failed} of its group failed.", command_index=failed
            )
            for index, outcome in enumerate(outcomes):
                if groups[index] == groups[failed]:
                    commands[index] = outcome if isinstance(outcome, CommandError) else skipped
        batch.close()

    applied = [draft for draft in batch.planned if draft.steps]
    for group in {groups[draft.index] for draft in applied if draft.entry_id} - {None}:
        commenting.link_group(
            [draft for draft in applied if groups[draft.index] == group and not draft.withdrawn]
        )
    moving.carry_comments(applied)
    change = DocumentChange(document, [step for draft in applied for step in draft.steps])
    heirs = {block: heir for draft in applied for block, heir in draft.heirs.items()}
    renumbered = renumbering(document, change, heirs, revision_id)
    results = [
        failure(document, index, each)
        if isinstance(each, CommandError)
        else success(each, change, request.dry_run)
        for index, each in enumerate(outcomes)
    ]
    batch.close()
    if request.dry_run:
        return BatchPlan(DocumentChange(document, ()), results, [], [], renumbered)
    made = [
        each.suggestion_id
        for each in applied
        if each.suggestion_id and not document.suggestion_nodes(each.suggestion_id)
    ]
    made += [each.entry_id for each in applied if each.entry_id]
    return BatchPlan(change, results, made, [draft.explanation for draft in applied], renumbered)


def _parsed(given: Any) -> AnyCommand | CommandError:
    try:
        return parse_command(given)
    except CommandError as refusal:
        return refusal.kept()


def _attempt(
    batch: BatchContext, commands: list[AnyCommand | CommandError], groups: list[str | None]
) -> list[CommandContext | CommandError]:
    outcomes: list[CommandContext | CommandError] = []
    numbers: dict[str | int, int] = {}
    for index, (command, group) in enumerate(zip(commands, groups, strict=True)):
        if isinstance(command, CommandError):
            outcomes.append(command)
            continue
        number = numbers.get(group or index, batch.document.last_suggestion + len(numbers) + 1)
        member = groups[: index + 1].count(group) if group else 0
        draft = CommandContext(batch, index, suggestion_id(number, member), command.explanation)
        try:
            _plan_command(draft, command)
        except CommandError as refusal:
            outcomes.append(refusal.kept(draft.block))
            continue
        if draft.steps:
            if draft.suggestion_id:
                numbers[group or index] = number
            batch.add(draft)
        outcomes.append(draft)
    return outcomes


def _hand_on_restarts(batch: BatchContext) -> dict[int, CommandError]:
    """Returns, by index, the commands that cannot."""
    restarts, refused = Restarts(batch.planned), {}
    for draft in batch.planned:
        try:
            restarts.hand_on(draft)
        except CommandError as refusal:
            refused[draft.index] = refusal.kept(draft.block)
    return refused


def _plan_command(draft: CommandContext, command: AnyCommand) -> None:
    match command:
        case Edit():
            editing.edit(draft, command)
        case Insert(markdown=None):
            editing.insert_text(draft, command)
        case Insert():
            inserting.insert_blocks(draft, command)
        case Delete(find=None):
            deleting.delete_blocks(draft, command)
        case Delete():
            editing.delete_text(draft, command)
        case Format():
            formatting.format_text(draft, command)
        case Refine():
            refining.refine(draft, command)
        case Withdraw():
            withdrawing.withdraw(draft, command)
        case SetBlock():
            structure.set_block(draft, command)
        case ListOp():
            structure.list_op(draft, command)
        case Move():
            moving.move(draft, command)
        case Split():
            breaks.split(draft, command)
        case Join():
            breaks.join(draft, command)
        case TableOp():
            rows.table_op(draft, command)
        case Comment():
            commenting.comment(draft, command)
        case Respond():
            commenting.respond(draft, command)


def _failed_in_group(outcomes: list[CommandContext | CommandError], groups: list[str | None]) -> int | None:
    """A failed command whose group still has others standing, by preference one that failed on its own
    account."""
    standing = {
        group
        for group, outcome in zip(groups, outcomes, strict=True)
        if group and isinstance(outcome, CommandContext)
    }
    failures = [
        ("command_index" in outcome.carried, index)
        for index, outcome in enumerate(outcomes)
        if isinstance(outcome, CommandError) and groups[index] in standing
    ]
    return min(failures)[1] if failures else None


def stale_refusals(
    targets: TargetResolver, commands: list[AnyCommand | CommandError], version: str
) -> list[CommandError]:
    refusals = []
    for command in commands:
        block = None
        if isinstance(command, TargetedCommand) and command.needs_target:
            unguarded = {"expected_block_hash": None} | ({"find": None} if command.block_id else {})
            with suppress(CommandError):
                block = targets.block(command.model_copy(update=unguarded | _first_of_all(command)))
        refusals.append(
            CommandError(
                Status.STALE,
                f"The document has changed, and is now at version {version}. Read it again and reissue.",
                content_version_id=version,
                block=block,
                current_text=block and text_of(block),
            )
        )
    return refusals


def _first_of_all(command: TargetedCommand) -> dict[str, Any]:
    return {"occurrence": None} if isinstance(command.occurrence, str) else {}


def failure(document: EditableDocument, index: int, refusal: CommandError) -> CommandResult:
    carried = dict(refusal.carried)
    block: Node | None = carried.pop("block", None)
    return CommandResult(
        index=index,
        status=refusal.status,
        diff_suggestion_id=None,
        block_id=block and document.id_of(block),
        block_hash=hash_of(block) if block and block.content is not None else None,
        message=refusal.message,
        **carried,
    )


def success(draft: CommandContext, change: DocumentChange, dry_run: bool) -> CommandResult:
    block, document = draft.block, draft.document
    opening = "The document already reads so." if not draft.steps else "This would apply." if dry_run else ""
    return CommandResult(
        index=draft.index,
        status=Status.APPLIED if draft.steps else Status.NO_CHANGE,
        diff_suggestion_id=draft.suggestion_id if draft.steps and not dry_run else None,
        block_id=block and (document.id_of(block) if document.has_node(block) else block.attrs["id"]),
        block_hash=text_hash(accepted_text(change.spans_of(block)))
        if block and block.content is not None
        else None,
        message=" ".join([opening, *draft.notes]).lstrip() or "Applied.",
        **(draft.carried | ({"comment_id": None} if dry_run else {})),
    )
