"""Plans a batch of commands. Every command sees the document as it was before the batch."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.steps import DocumentChange
from chambers_docedit.engine.planner.blocks.list_restarts import transfer_restarts
from chambers_docedit.engine.planner.commands import HANDLERS, parse_command
from chambers_docedit.engine.planner.commands.comments import link_group
from chambers_docedit.engine.planner.commands.format import format_new_text
from chambers_docedit.engine.planner.commands.move import (
    copy_comments_to_moved_text,
    find_insertions_at_moved_text,
)
from chambers_docedit.engine.planner.context import BatchContext, CommandContext
from chambers_docedit.engine.planner.reference_updates import find_causes, merge_groups, plan_corrections
from chambers_docedit.engine.planner.renumbering import Renumbering
from chambers_docedit.engine.planner.request import Author, EditRequest
from chambers_docedit.engine.planner.results import BatchResult, CommandError, CommandResult, Status
from chambers_docedit.engine.planner.schema import Command, TargetedCommand
from chambers_docedit.engine.planner.stale_references import find_stale
from chambers_docedit.engine.planner.targets import TargetResolver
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
    """The explanations of the commands that changed something."""
    renumbering: dict[str, Any]

    def result(self, version: str) -> BatchResult:
        return BatchResult(content_version_id=version, results=self.results, **self.renumbering)


def plan_batch(
    document: EditableDocument,
    request: EditRequest,
    author: Author,
    *,
    version: str,
    date: str,
    sources: Mapping[str, EditableDocument] = MappingProxyType({}),
) -> BatchPlan:
    """`sources` has the document at each of the request's `source_paths`."""
    commands = list(map(_parse, request.commands))
    targets = TargetResolver(document, request)
    if request.content_version_id not in (None, version):
        errors = [_stale_error(targets, command, version) for command in commands]
        results = [_failure(document, index, error) for index, error in enumerate(errors)]
        return BatchPlan(DocumentChange(document, ()), results, [], [], {})

    groups = list(map(_group_of, request.commands))
    revision_id = f"r{document.last_suggestion + 1}"
    new_labels: Mapping[Node, str | None] = {}
    expected: set[Node] | None = None
    # The batch is planned again whenever a plan shows something that its commands needed to know.
    while True:
        ids = BlockIds(document)
        batch = BatchContext(
            document, targets, author, date, revision_id, request.direct_structure, ids, sources, new_labels
        )
        batch.expected_deletions = expected or set()
        outcomes = _plan_commands(batch, commands, groups)
        failed = {index: each for index, each in enumerate(outcomes) if isinstance(each, CommandError)}
        deletions = batch.deletions()
        if not batch.deletion_lookups.isdisjoint(deletions ^ batch.expected_deletions):
            # A command that failed gets one more try. After that it stays failed, so that the loop ends.
            if expected is not None:
                commands = [failed.get(index, command) for index, command in enumerate(commands)]
            expected = deletions
        # A command that turns out to fail must not block others.
        elif late_errors := (
            _skip_failed_group(outcomes, groups)
            or find_insertions_at_moved_text(batch.planned)
            or transfer_restarts(batch.planned)
        ):
            commands = [late_errors.get(index, command) for index, command in enumerate(commands)]
        else:
            renumbered = Renumbering(document, batch.planned)
            stale = find_stale(renumbered, revision_id)
            causes = find_causes(batch, stale) if request.update_references else {}
            merged = merge_groups(groups, causes)
            if merged == groups and not _cites_wrong_label(batch, renumbered):
                break
            groups, new_labels = merged, renumbered.changed
            commands = [failed.get(index, command) for index, command in enumerate(commands)]
        batch.close()

    format_new_text(batch.planned)
    copy_comments_to_moved_text(batch.planned)
    corrected = plan_corrections(batch, renumbered, causes, groups)
    renumbering = renumbered.report([each for each in stale if each not in corrected])
    applied = list(batch.planned)
    for group in {groups[ctx.index] for ctx in applied if ctx.entry_id} - {None}:
        link_group([ctx for ctx in applied if groups[ctx.index] == group and not ctx.withdrawn])
    change = DocumentChange(document, [step for ctx in applied for step in ctx.steps])
    results = [
        _failure(document, index, outcome)
        if isinstance(outcome, CommandError)
        else _success(outcome, change, request.dry_run)
        for index, outcome in enumerate(outcomes)
    ]
    batch.close()
    if request.dry_run:
        return BatchPlan(DocumentChange(document, ()), results, [], [], renumbering)
    created = [ctx.suggestion_id for ctx in applied if ctx.suggestion_id]
    created = [each for each in created if not document.suggestion_nodes(each)]
    created += [ctx.entry_id for ctx in applied if ctx.entry_id]
    return BatchPlan(change, results, created, [ctx.explanation for ctx in applied], renumbering)


def _cites_wrong_label(batch: BatchContext, renumbered: Renumbering) -> bool:
    """Whether a new cross-reference shows another label than its clause has after the batch."""
    cited = (each for ctx in batch.planned for each in ctx.cited.items())
    labels = batch.document.labels
    return any(label != renumbered.changed.get(clause, labels[clause].full) for clause, label in cited)


def _parse(data: Any) -> Command | CommandError:
    try:
        return parse_command(data)
    except CommandError as error:
        return error.detach()


def _group_of(data: Any) -> str | None:
    """Reads the raw command, because one that fails validation must still fail its group."""
    group = data.get("group") if isinstance(data, dict) else None
    return group if isinstance(group, str) else None


def _plan_commands(
    batch: BatchContext, commands: list[Command | CommandError], groups: list[str | None]
) -> list[CommandContext | CommandError]:
    outcomes: list[CommandContext | CommandError] = []
    numbers: dict[str | int, int] = {}
    for index, (command, group) in enumerate(zip(commands, groups, strict=True)):
        if isinstance(command, CommandError):
            outcomes.append(command)
            continue
        number = numbers.get(group or index, batch.document.last_suggestion + len(numbers) + 1)
        member = groups[: index + 1].count(group) if group else 0
        ctx = CommandContext(batch, index, suggestion_id(number, member), command.explanation)
        attachment_ids = set(batch.attachment_ids)
        try:
            HANDLERS[type(command)](ctx, command)
        except CommandError as error:
            batch.attachment_ids &= attachment_ids
            outcomes.append(error.detach(ctx.block))
            continue
        if ctx.steps:
            if ctx.suggestion_id:
                numbers[group or index] = number
            batch.add(ctx)
        outcomes.append(ctx)
    return outcomes


def _skip_failed_group(
    outcomes: list[CommandContext | CommandError], groups: list[str | None]
) -> dict[int, CommandError]:
    """If only part of a group succeeded, returns an error for each of its commands, by index."""
    succeeded = {groups[each.index] for each in outcomes if isinstance(each, CommandContext)}
    # A command that failed by itself is a better one to name than one that conflicted with another.
    failures = [
        ("command_index" in outcome.details, index)
        for index, outcome in enumerate(outcomes)
        if isinstance(outcome, CommandError) and groups[index] and groups[index] in succeeded
    ]
    if not failures:
        return {}
    _, failed = min(failures)
    skipped = CommandError(Status.SKIPPED, f"Command {failed} of its group failed.", command_index=failed)
    return {
        index: outcome if isinstance(outcome, CommandError) else skipped
        for index, outcome in enumerate(outcomes)
        if groups[index] == groups[failed]
    }


def _stale_error(targets: TargetResolver, command: Command | CommandError, version: str) -> CommandError:
    """Includes the current text of the command's target, if that can still be found."""
    block = None
    if isinstance(command, TargetedCommand) and command.needs_target:
        relaxed = {"expected_block_hash": None} | ({"find": None} if command.block_id else {})
        if isinstance(command.occurrence, str):
            relaxed["occurrence"] = None
        with suppress(CommandError):
            block = targets.block(command.model_copy(update=relaxed))
    message = f"The document has changed, and is now at version {version}. Read it again and resend."
    text = block and text_of(block)
    return CommandError(Status.STALE, message, block=block, content_version_id=version, current_text=text)


def _failure(document: EditableDocument, index: int, error: CommandError) -> CommandResult:
    block = error.block
    return CommandResult(
        index=index,
        status=error.status,
        diff_suggestion_id=None,
        block_id=block and document.id_of(block),
        block_hash=hash_of(block) if block and block.content is not None else None,
        message=error.message,
        **error.details,
    )


def _success(ctx: CommandContext, change: DocumentChange, dry_run: bool) -> CommandResult:
    block, document = ctx.block, ctx.document
    spans = change.spans_of(block) if block and block.content is not None else None
    applies = bool(ctx.steps or ctx.withdrawn)
    if not applies:
        summary = "The document already reads this way."
    else:
        summary = "This would apply." if dry_run else ""
    return CommandResult(
        index=ctx.index,
        status=Status.APPLIED if applies else Status.NO_CHANGE,
        diff_suggestion_id=ctx.suggestion_id if applies and not dry_run else None,
        block_id=block and (document.id_of(block) if document.has_node(block) else block.attrs["id"]),
        block_hash=None if spans is None else text_hash(accepted_text(spans)),
        message=" ".join([summary, *ctx.notes]).lstrip() or "Applied.",
        **(ctx.details | ({"comment_id": None} if dry_run else {})),
    )
