"""`withdraw`, of one's own suggestion, comment or recommendation."""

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
from chambers_docedit.engine.planner.commands.wording import Withdraw
from chambers_docedit.engine.planner.commenting import recommendation_id
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import CommandError, Status
from chambers_docedit.engine.review.comments import with_other_replies
from chambers_docedit.engine.review.decision import decision_steps
from chambers_docedit.engine.review.resolution import Resolution
from chambers_word.document.proposals import disturbed_ids
from chambers_word.document.spans import length_of
from chambers_word.tree import Suggestion


def withdraw(draft: CommandContext, command: Withdraw) -> None:
    document, named = draft.document, command.suggestion_id
    advice = {recommendation_id(key): key for key in document.recommendations}
    entry = _own_entry(draft, named)
    own_id, group = entry or (named, draft.batch.layers.group_of(named) | {named})
    suggestions = {each for each in group if document.suggestion_nodes(each)} if entry else group
    for each in sorted(suggestions, key=lambda each: each != named)[:1]:
        take_up(draft, each, suggestions)
    if any(own_id in each.withdrawn for each in draft.batch.planned):
        return
    draft.withdrawn = group
    draft.steps = decision_steps(
        document, Resolution(suggestions | (group & document.comments.keys())), removal=Tombstone
    )
    draft.steps += [
        SetEntry(RECOMMENDATIONS, key, None)
        for owned, key in advice.items()
        if (owned in group or group.intersection(document.recommendations[key].get("group", ())))
        and draft.owns_entry(owned, document.recommendations[key])
    ]
    for step in draft.steps:
        _claim(draft, step)
    for each in suggestions:
        draft.heirs |= pair_moved_blocks(document, each, accept=False)
    draft.notes.append(f"It takes back {'your response to ' * (own_id != named)}{named}.")
    if others := sorted(suggestions - {named}):
        draft.notes.append(f"The rest of its group went with it: {', '.join(others)}.")


def take_up(draft: CommandContext, suggestion_id: str, together: set[str]) -> Suggestion:
    """Check that the suggestion is the author's to change, and return a part of it."""
    home, first = draft.suggestion_named(suggestion_id)
    if not draft.batch.author.owns(first):
        raise CommandError(Status.NOT_OWNER, f"This suggestion is not yours; it was made by {first.author}.")
    draft.suggestion_id, draft.block = suggestion_id, next(home.blocks(), None)
    for node in draft.document.suggestion_nodes(*together):
        if draft.document.story_of(node) is draft.document.story_of(home):
            draft.targets.confine(node)
        for disturbed in together & disturbed_ids(node.spans):
            reason = "Someone has typed in this suggestion, so only a lawyer can now decide it."
            raise CommandError(Status.OVERLAP_CONFLICT, reason, block=node, suggestion_id=disturbed)
    counters = draft.counters_to(suggestion_id)
    for layered in counters or draft.resting_on(suggestion_id):
        advice = (
            f"Answer it with an `edit` of the text as it now reads, or have a lawyer decide {layered} first."
            if counters
            else f"Withdraw {layered} first."
        )
        reason = f"Suggestion {layered} was made on top of this one, and would be lost. {advice}"
        raise CommandError(Status.OVERLAP_CONFLICT, reason, suggestion_id=layered)
    return first


def _own_entry(draft: CommandContext, named: str) -> tuple[str, set[str]] | None:
    """If it names a comment, or a suggestion that the author responded to: that entry's id and its group."""
    document = draft.document
    if entry := document.comments.get(named):
        own_id = named
        if not draft.owns_entry(own_id, entry):
            raise CommandError(
                Status.NOT_OWNER, f"This comment is not yours; it was made by {entry['author']}."
            )
    else:
        own_id, entry = recommendation_id(named), document.recommendations.get(named)
        if entry is None or not draft.owns_entry(own_id, entry):
            return None
    draft.suggestion_id = None
    group = {own_id, *entry.get("group", ())}
    if named in with_other_replies(document, group):
        raise CommandError(
            Status.OVERLAP_CONFLICT, "This comment has a reply, which would be lost. Reply instead."
        )
    return own_id, group


def _claim(draft: CommandContext, step: Step) -> None:
    match step:
        case DeleteText(block, at, length):
            draft.claim_text(block, at, at + length)
        case SetMarks(block, at, spans):
            draft.claim_text(block, at, at + length_of(spans))
        case InsertText(block, at):
            draft.claim_text(block, at, at)
        case UpdateNode(node, changes):
            draft.claim_attrs(node, changes)
        case Tombstone(node):
            draft.claim_whole(node)
        case SetEntry("comments", key, None):
            for earlier in draft.batch.planned:
                if any(
                    isinstance(s, SetEntry) and s.entry and s.entry.get("replyTo") == key
                    for s in earlier.steps
                ):
                    reason = f"Command {earlier.index} of this batch replies to that comment."
                    raise CommandError(Status.OVERLAP_CONFLICT, reason, command_index=earlier.index)
