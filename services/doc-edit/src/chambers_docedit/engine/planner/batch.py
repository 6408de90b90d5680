"""Plans a batch. Every command sees the document as it was before, and planning changes nothing."""

from dataclasses import dataclass
from typing import Any

from chambers_core.collector import collector_paused
from chambers_docedit.engine.model.change import Change
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.planner import commenting, withdrawing
from chambers_docedit.engine.planner.author import Author
from chambers_docedit.engine.planner.blocks import breaks, deleting, inserting, moving, rows, structure
from chambers_docedit.engine.planner.blocks.restarts import Restarts
from chambers_docedit.engine.planner.commands import AnyCommand
from chambers_docedit.engine.planner.commands.formats import Format, ListOp, SetBlock
from chambers_docedit.engine.planner.commands.margin import Comment, Respond
from chambers_docedit.engine.planner.commands.rearranging import Join, Move, Split, TableOp
from chambers_docedit.engine.planner.commands.wording import Delete, Edit, Insert, Refine, Withdraw
from chambers_docedit.engine.planner.draft import Batch, CommandDraft
from chambers_docedit.engine.planner.finding.targeting import Targets
from chambers_docedit.engine.planner.outcomes import failure, stale_refusals, success
from chambers_docedit.engine.planner.renumbering.report import renumbering
from chambers_docedit.engine.planner.request import EditRequest, parse_command
from chambers_docedit.engine.planner.results import BatchResult, Refusal, Renumbering, Result, Status
from chambers_docedit.engine.planner.text import editing, formatting, refining
from chambers_word.ids import BlockIds, suggestion_id


@dataclass(frozen=True)
class Plan:
    change: Change
    """Empty for a dry run."""
    results: list[Result]
    made: list[str]
    """The ids of the new suggestions, comments and recommendations."""
    explanations: list[str]
    """Of the commands that changed something."""
    renumbering: Renumbering

    def result(self, version: str) -> BatchResult:
        return BatchResult(content_version_id=version, results=self.results, **vars(self.renumbering))


@collector_paused()
def plan(
    document: EditableDocument, request: EditRequest, author: Author, *, version: str, date: str
) -> Plan:
    commands = list(map(_parsed, request.commands))
    targets = Targets(document, request)
    if request.content_version_id not in (None, version):
        results = [failure(document, *each) for each in enumerate(stale_refusals(targets, commands, version))]
        return Plan(Change(document, ()), results, [], [], Renumbering())

    groups = [each.get("group") if isinstance(each, dict) else None for each in request.commands]
    groups = [group if isinstance(group, str) else None for group in groups]
    # A group that fails must not stand in the way of other commands, so the batch is planned again without
    # it.
    while True:
        revision_id = f"r{document.last_suggestion + 1}"
        batch = Batch(
            document, targets, author, date, revision_id, request.direct_structure, BlockIds(document)
        )
        outcomes = _attempt(batch, commands, groups)
        if (failed := _failed_in_group(outcomes, groups)) is None:
            if not (refused := _hand_on_restarts(batch)):
                break
            commands = [refused.get(index, command) for index, command in enumerate(commands)]
        else:
            skipped = Refusal(Status.SKIPPED, f"Command {failed} of its group failed.", command_index=failed)
            for index, outcome in enumerate(outcomes):
                if groups[index] == groups[failed]:
                    commands[index] = outcome if isinstance(outcome, Refusal) else skipped
        batch.close()

    applied = [draft for draft in batch.admitted if draft.steps]
    for group in {groups[draft.index] for draft in applied if draft.entry_id} - {None}:
        commenting.link_group(
            [draft for draft in applied if groups[draft.index] == group and not draft.withdrawn]
        )
    moving.carry_comments(applied)
    change = Change(document, [step for draft in applied for step in draft.steps])
    heirs = {block: heir for draft in applied for block, heir in draft.heirs.items()}
    renumbered = renumbering(document, change, heirs, revision_id)
    results = [
        failure(document, index, each)
        if isinstance(each, Refusal)
        else success(each, change, request.dry_run)
        for index, each in enumerate(outcomes)
    ]
    batch.close()
    if request.dry_run:
        return Plan(Change(document, ()), results, [], [], renumbered)
    made = [
        each.suggestion_id
        for each in applied
        if each.suggestion_id and not document.marked(each.suggestion_id)
    ]
    made += [each.entry_id for each in applied if each.entry_id]
    return Plan(change, results, made, [draft.explanation for draft in applied], renumbered)


def _parsed(given: Any) -> AnyCommand | Refusal:
    try:
        return parse_command(given)
    except Refusal as refusal:
        return refusal.kept()


def _attempt(
    batch: Batch, commands: list[AnyCommand | Refusal], groups: list[str | None]
) -> list[CommandDraft | Refusal]:
    outcomes: list[CommandDraft | Refusal] = []
    numbers: dict[str | int, int] = {}
    for index, (command, group) in enumerate(zip(commands, groups, strict=True)):
        if isinstance(command, Refusal):
            outcomes.append(command)
            continue
        number = numbers.get(group or index, batch.document.last_suggestion + len(numbers) + 1)
        member = groups[: index + 1].count(group) if group else 0
        draft = CommandDraft(batch, index, suggestion_id(number, member), command.explanation)
        try:
            _plan_command(draft, command)
        except Refusal as refusal:
            outcomes.append(refusal.kept(draft.block))
            continue
        if draft.steps:
            if draft.suggestion_id:
                numbers[group or index] = number
            batch.admit(draft)
        outcomes.append(draft)
    return outcomes


def _hand_on_restarts(batch: Batch) -> dict[int, Refusal]:
    """Returns, by index, the commands that cannot."""
    restarts, refused = Restarts(batch.admitted), {}
    for draft in batch.admitted:
        try:
            restarts.hand_on(draft)
        except Refusal as refusal:
            refused[draft.index] = refusal.kept(draft.block)
    return refused


def _plan_command(draft: CommandDraft, command: AnyCommand) -> None:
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


def _failed_in_group(outcomes: list[CommandDraft | Refusal], groups: list[str | None]) -> int | None:
    """A failed command whose group still has others standing, by preference one that failed on its own
    account."""
    standing = {
        group
        for group, outcome in zip(groups, outcomes, strict=True)
        if group and isinstance(outcome, CommandDraft)
    }
    failures = [
        ("command_index" in outcome.carried, index)
        for index, outcome in enumerate(outcomes)
        if isinstance(outcome, Refusal) and groups[index] in standing
    ]
    return min(failures)[1] if failures else None
