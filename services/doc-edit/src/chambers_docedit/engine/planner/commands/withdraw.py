"""The `withdraw` command."""

from typing import Literal

from chambers_docedit.engine.model.moves import pair_moved_blocks
from chambers_docedit.engine.model.steps import (
    RECOMMENDATIONS,
    DeleteText,
    InsertText,
    SetEntry,
    SetMarks,
    Step,
    Tombstone,
    UpdateNode,
)
from chambers_docedit.engine.planner.commands.comments import recommendation_id
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import CommandError, Status
from chambers_docedit.engine.planner.schema import Command, ShortText
from chambers_docedit.engine.review.comments import with_other_replies
from chambers_docedit.engine.review.decision import decision_steps
from chambers_docedit.engine.review.resolution import Resolution
from chambers_word.document.proposals import disturbed_ids
from chambers_word.document.text import length_of
from chambers_word.tree import Suggestion


class Withdraw(Command):
    """Take back one of your own pending suggestions or comments, with the rest of its group. Send any command
    that replaces it in a later batch."""

    type: Literal["withdraw"]
    suggestion_id: ShortText
    """Or a comment's id, or the suggestion on which you take back a `respond`."""


def plan_withdraw(ctx: CommandContext, command: Withdraw) -> None:
    document, named = ctx.document, command.suggestion_id
    entry = _find_own_entry(ctx, named)
    own_id, group = entry or (named, ctx.batch.dependencies.group_of(named) | {named})
    suggestions = {each for each in group if document.suggestion_nodes(each)} if entry else group
    if suggestions:
        target_own_suggestion(ctx, named if named in suggestions else min(suggestions), suggestions)
    if any(own_id in earlier.withdrawn for earlier in ctx.batch.planned):
        return
    ctx.withdrawn = group
    ctx.steps = decision_steps(
        document, Resolution(suggestions | (group & document.comments.keys())), removal=Tombstone
    )
    for key, recommendation in document.recommendations.items():
        entry_id = recommendation_id(key)
        in_group = entry_id in group or group.intersection(recommendation.get("group", ()))
        if in_group and ctx.owns_entry(entry_id, recommendation):
            ctx.steps.append(SetEntry(RECOMMENDATIONS, key, None))
    for step in ctx.steps:
        _claim(ctx, step)
    for each in suggestions:
        ctx.moved_to |= pair_moved_blocks(document, each, accept=False)
    ctx.notes.append(f"It takes back {'your response to ' * (own_id != named)}{named}.")
    if others := sorted(suggestions - {named}):
        ctx.notes.append(f"The rest of its group was withdrawn too: {', '.join(others)}.")


def target_own_suggestion(ctx: CommandContext, suggestion_id: str, group: set[str]) -> Suggestion:
    """Makes a suggestion the command's target, if the author may still change it. Returns its first part."""
    first_node, suggestion = ctx.get_suggestion(suggestion_id)
    if not ctx.batch.author.owns(suggestion):
        raise _not_owner_error("suggestion", suggestion.author)
    ctx.suggestion_id, ctx.block = suggestion_id, next(first_node.blocks(), None)
    for node in ctx.document.suggestion_nodes(*group):
        if ctx.document.story_of(node) is ctx.document.story_of(first_node):
            ctx.targets.check_in_section(node)
        if disturbed := group & disturbed_ids(node.spans):
            message = "Someone has typed in this suggestion, so only a lawyer can now decide it."
            raise CommandError(Status.OVERLAP_CONFLICT, message, block=node, suggestion_id=min(disturbed))
    counters = ctx.counters_to(suggestion_id)
    if dependents := counters or ctx.dependents_of(suggestion_id):
        later = dependents[0]
        advice = (
            f"Answer it with an `edit` of the text as it now reads, or have a lawyer decide {later} first."
            if counters
            else f"Withdraw {later} first."
        )
        message = f"Suggestion {later} was made on top of this one, and would be lost. {advice}"
        raise CommandError(Status.OVERLAP_CONFLICT, message, suggestion_id=later)
    return suggestion


def _find_own_entry(ctx: CommandContext, named: str) -> tuple[str, set[str]] | None:
    """If `named` is a comment, or a suggestion that the author responded to: the entry's id and group."""
    document = ctx.document
    if entry := document.comments.get(named):
        own_id = named
        if not ctx.owns_entry(own_id, entry):
            raise _not_owner_error("comment", entry["author"])
    else:
        own_id, entry = recommendation_id(named), document.recommendations.get(named)
        if entry is None or not ctx.owns_entry(own_id, entry):
            return None
    ctx.suggestion_id = None
    group = {own_id, *entry.get("group", ())}
    if named in with_other_replies(document, group):
        message = "This comment has a reply, which would be lost. Reply instead."
        raise CommandError(Status.OVERLAP_CONFLICT, message)
    return own_id, group


def _not_owner_error(kind: str, author: str) -> CommandError:
    return CommandError(Status.NOT_OWNER, f"This {kind} is not yours; it was made by {author}.")


def _claim(ctx: CommandContext, step: Step) -> None:
    match step:
        case DeleteText(block, at, length):
            ctx.claim_text(block, at, at + length)
        case SetMarks(block, at, spans):
            ctx.claim_text(block, at, at + length_of(spans))
        case InsertText(block, at):
            ctx.claim_text(block, at, at)
        case UpdateNode(node, changes):
            ctx.claim_attrs(node, changes)
        case Tombstone(node):
            ctx.claim_subtree(node)
        case SetEntry("comments", key, None):
            for earlier in ctx.batch.planned:
                entries = (each.entry for each in earlier.steps if isinstance(each, SetEntry))
                if any(entry and entry.get("replyTo") == key for entry in entries):
                    message = f"Command {earlier.index} of this batch replies to that comment."
                    raise CommandError(Status.OVERLAP_CONFLICT, message, command_index=earlier.index)
