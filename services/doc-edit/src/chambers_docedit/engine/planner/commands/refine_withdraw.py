"""The `refine` and `withdraw` commands, with which authors change or take back their own suggestions."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

from chambers_docedit.engine.model import steps
from chambers_docedit.engine.model.moves import pair_moved_blocks
from chambers_docedit.engine.model.text import FoldedText, fold, fold_word, raw_text, slice_spans, word_ranges
from chambers_docedit.engine.model.word_diff import TextHunk, diff_words
from chambers_docedit.engine.planner.commands.comments import recommendation_id
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import CommandError, Status, unsupported
from chambers_docedit.engine.planner.schema import Command, ShortText, Text
from chambers_docedit.engine.planner.text.redliner import Redliner
from chambers_docedit.engine.review.comments import with_other_replies
from chambers_docedit.engine.review.decision import decision_steps
from chambers_docedit.engine.review.resolution import Resolution
from chambers_word.document.proposals import SuggestionRange, disturbed_ids, suggestion_ranges
from chambers_word.document.text import SPACES, length_of, normalise_spaces, with_offsets
from chambers_word.tree import Node, Span, Suggestion, find_suggestion, format_changes

_START_AGAIN = "withdraw it and make it again"
_MAX_QUOTED_LENGTH = 80
# A repeat across one of these may be intended: "New York, New York".
_SEPARATORS = (",", ";", ":")


class Refine(Command):
    """Reword a pending suggestion of yours, if it changes one range of text. It keeps its id."""

    type: Literal["refine"]
    suggestion_id: ShortText
    replace: Text
    """Plain text, in place of the text that the suggestion now proposes, without the words around it."""


def plan_refine(ctx: CommandContext, command: Refine) -> None:
    own = command.suggestion_id
    suggestion = _target_own_suggestion(ctx, own, {own}, gone=set())
    nodes = ctx.document.suggestion_nodes(own)
    found = [(block, each) for block in nodes if (each := suggestion_ranges(block).get(own))]
    spans = (span for node in nodes for span in node.spans)
    kinds = {each.kind for span in spans for each in span.suggestions if each.id == own}
    if "format" in kinds or not found:
        raise unsupported(f"it changes formatting and proposes no text; {_START_AGAIN}")
    if len(found) > 1 or any((mark := find_suggestion(node, "delete")) and mark.id == own for node in nodes):
        raise unsupported(f"it is not a change to one range of text; {_START_AGAIN}")
    [(block, parts)] = found
    ctx.block, ctx.revision_id = block, suggestion.revision_id
    start, end, text = parts[0].start, parts[-1].end, FoldedText(block.spans)
    ctx.claim_text(block, start, end)
    new = _trim_repeated_context(ctx, command.replace, text.visible(0, start), text.visible(end))
    _check_keeps_words_between(text, parts, new)
    if new == text.visible(start, end):
        return
    proposed = [(at, span) for at, span in with_offsets(block.spans) if _has_suggestion(span, "insert", own)]
    if kinds == {"insert"} and len(parts) == 1 and not any(span.atom for _, span in proposed):
        if new:
            redliner, hunks = Redliner(ctx, block), _diff_region(text.raw, TextHunk(start, end, new))
            redliner.insert_spans(end, redliner.spans_after(hunks, start, end))
    else:
        _redline_again(ctx, block, own, TextHunk(start, end, new))
    ctx.steps += [steps.DeleteText(block, at, len(span.text)) for at, span in proposed]
    added = (span for step in ctx.steps if isinstance(step, steps.InsertText) for span in step.spans)
    kept = {each.id for span in added for each in format_changes(span)}
    if new and any(each.id not in kept for _, span in proposed for each in format_changes(span)):
        ctx.notes.append("The new words lack the pending format of the old ones; `format` them again.")


def _diff_region(raw: str, region: TextHunk) -> list[TextHunk]:
    offset, old = region.start, raw[region.start : region.end]
    return [
        TextHunk(offset + start, offset + end, new) for start, end, new in diff_words(old, region.text, old)
    ]


def _redline_again(ctx: CommandContext, block: Node, own: str, region: TextHunk) -> None:
    """Diffs the region against its original text, as if the suggestion had never been made."""
    deleted = (ctx.suggest("delete"),)
    original = [
        span._replace(suggestions=deleted)
        if _has_suggestion(span, "insert", own)
        else span._replace(suggestions=tuple(each for each in span.suggestions if each.id != own))
        for span in block.spans
    ]
    hunks = _diff_region(raw_text(original), region)
    Redliner(ctx, block, original).replace(hunks, target_start=region.start)
    if not hunks:
        ctx.notes.append("That is the original text, so nothing is left of the suggestion.")
    # Restore the text that the suggestion used to delete and no longer does.
    marked = [
        (step.at, step.at + length_of(step.spans)) for step in ctx.steps if isinstance(step, steps.SetMarks)
    ]
    for at, span in with_offsets(block.spans):
        if _has_suggestion(span, "delete", own) and not _has_suggestion(span, "insert", own):
            for first, last in _subtract_ranges(at, at + len(span.text), marked):
                ctx.steps.append(steps.SetMarks(block, first, slice_spans(original, first, last)))


def _check_keeps_words_between(text: FoldedText, parts: list[SuggestionRange], new: str) -> None:
    """A replacement that drops the unchanged words between two parts was not meant for the whole range."""
    rest = fold(new)
    for left, right in pairwise(parts):
        between = fold(text.visible(left.end, right.start)).strip(" ")
        if between not in rest:
            whole = text.visible(parts[0].start, parts[-1].end)
            raise unsupported(
                f"it changes several places; give a new version of all of “{whole}”, or {_START_AGAIN}"
            )
        rest = rest.partition(between)[2] if between else rest


def _subtract_ranges(start: int, end: int, ranges: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    for first, last in [*sorted(ranges), (end, end)]:
        if start < min(first, end):
            yield start, min(first, end)
        start = max(start, last)


def _has_suggestion(span: Span, kind: str, suggestion_id: str) -> bool:
    return any((each.kind, each.id) == (kind, suggestion_id) for each in span.suggestions)


def _trim_repeated_context(ctx: CommandContext, text: str, before: str, after: str) -> str:
    """Removes the words at each end of `text` that repeat the words next to it, and notes each repeat.

    An edit of "30 days" marks only "30". Refining it to "45 days" must not give "45 days days".
    """
    if count := _count_overlap(_folded_words(before), _folded_words(text)[:-1]):
        end = word_ranges(text)[count - 1][1]
        intended = text[:end].endswith(_SEPARATORS)
        ctx.notes.append(_describe_repeat(text[:end], "before", kept=intended))
        if not intended:
            text = text[end:].lstrip(SPACES) if before[-1] in SPACES else text[end:]
    if count := _count_overlap(_folded_words(text)[1:], _folded_words(after)):
        start = word_ranges(text)[-count][0]
        intended = text[start:].startswith(_SEPARATORS)
        ctx.notes.append(_describe_repeat(text[start:], "after", kept=intended))
        if not intended:
            text = text[:start].rstrip(SPACES) if after[0] in SPACES else text[:start]
    return text


def _describe_repeat(repeat: str, side: str, *, kept: bool) -> str:
    quoted = normalise_spaces(repeat)
    quoted = quoted if len(quoted) <= _MAX_QUOTED_LENGTH else quoted[:_MAX_QUOTED_LENGTH] + "…"
    outcome = "so it now appears twice; refine again if that is wrong" if kept else "so it was not repeated"
    return f"“{quoted}” already appears {side} the suggestion, {outcome}."


def _folded_words(text: str) -> list[str]:
    return [fold_word(text[start:end]) for start, end in word_ranges(text)]


def _count_overlap(left: list[str], right: list[str]) -> int:
    """The most words that both end `left` and start `right`, by the Knuth-Morris-Pratt prefix function."""
    both = [*right, None, *left]
    borders = [0]
    for word in both[1:]:
        count = borders[-1]
        while count and word != both[count]:
            count = borders[count - 1]
        borders.append(count + (word == both[count]))
    return borders[-1] if any(map(str.isalnum, "".join(right[: borders[-1]]))) else 0


class Withdraw(Command):
    """Take back your pending suggestion or comment, with the rest of its group. Send any command that
    replaces it in a later batch."""

    type: Literal["withdraw"]
    suggestion_id: ShortText
    """Or a comment's id, or the suggestion on which you take back a `respond`."""


def plan_withdraw(ctx: CommandContext, command: Withdraw) -> None:
    document, named = ctx.document, command.suggestion_id
    entry = _find_own_entry(ctx, named)
    own_id, group = entry or (named, ctx.batch.dependencies.group_of(named) | {named})
    suggestions = {each for each in group if document.suggestion_nodes(each)} if entry else group
    earlier = [each for each in ctx.batch.planned if each.withdrawn]
    gone = {each for command in earlier for each in command.withdrawn}
    if suggestions:
        target = named if named in suggestions else min(suggestions)
        _target_own_suggestion(ctx, target, suggestions, gone=gone)
    if own_id in gone:
        return
    ctx.withdrawn = group
    # A batch's withdrawals are one decision, as they may share text. The last one has the steps of all.
    gone |= group
    pending = {each for each in gone if document.suggestion_nodes(each) or each in document.comments}
    ctx.steps = decision_steps(document, Resolution(pending), removal=steps.Tombstone)
    for key, recommendation in document.recommendations.items():
        entry_id = recommendation_id(key)
        in_group = entry_id in gone or gone.intersection(recommendation.get("group", ()))
        if in_group and ctx.owns_entry(entry_id, recommendation):
            ctx.steps.append(steps.SetEntry(steps.RECOMMENDATIONS, key, None))
    for step in ctx.steps:
        _claim(ctx, step)
    for other in earlier:
        other.steps = []
    for each in suggestions:
        ctx.moved_to |= pair_moved_blocks(document, each, accept=False)
    ctx.notes.append(f"It takes back {'your response to ' * (own_id != named)}{named}.")
    if others := sorted(suggestions - {named}):
        ctx.notes.append(f"The rest of its group was withdrawn too: {', '.join(others)}.")


def _target_own_suggestion(
    ctx: CommandContext, suggestion_id: str, group: set[str], *, gone: set[str]
) -> Suggestion:
    """Makes a suggestion the command's target, if the author may still change it. Returns its first part.

    `gone` has the suggestions that the batch has already withdrawn.
    """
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
    if dependents := counters or [each for each in ctx.dependents_of(suggestion_id) if each not in gone]:
        later = dependents[0]
        advice = (
            f"Answer it with an `edit` of the text as it now reads, or have a lawyer decide {later} first."
            if counters
            else f"{ctx.withdrawal_advice(suggestion_id)} Or `edit` the text as it now reads."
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


def _claim(ctx: CommandContext, step: steps.Step) -> None:
    match step:
        case steps.DeleteText(block, at, length):
            ctx.claim_text(block, at, at + length)
        case steps.SetMarks(block, at, spans):
            ctx.claim_text(block, at, at + length_of(spans))
        case steps.InsertText(block, at):
            ctx.claim_text(block, at, at)
        case steps.UpdateNode(node, changes):
            ctx.claim_attrs(node, changes)
        case steps.Tombstone(node):
            ctx.claim_subtree(node)
        case steps.SetEntry("comments", key, None):
            for earlier in ctx.batch.planned:
                entries = (each.entry for each in earlier.steps if isinstance(each, steps.SetEntry))
                if any(entry and entry.get("replyTo") == key for entry in entries):
                    message = f"Command {earlier.index} of this batch replies to that comment."
                    raise CommandError(Status.OVERLAP_CONFLICT, message, command_index=earlier.index)
