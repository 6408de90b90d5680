"""Finds the matches of a command that accepts `"occurrence": "all"`, and reports those that it skips."""

import re
from collections.abc import Iterator
from itertools import groupby

from chambers_docedit.engine.model.text import fold, word_around
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.matching import Match, Pattern
from chambers_docedit.engine.planner.results import CommandError, Status, unsupported
from chambers_docedit.engine.planner.schema import MultiMatchCommand
from chambers_docedit.engine.planner.targets import MAX_EXCERPTS
from chambers_word.tree import Node, Suggestion, find_suggestion

MAX_MATCHES = 20_000


def find_matches(ctx: CommandContext, command: MultiMatchCommand, new: str = "") -> list[Match]:
    """`new` is the text that is to replace each match."""
    matches = _find_all(ctx, command, new) if command.occurrence == "all" else [ctx.targets.match(command)]
    ctx.block = matches[0].block
    return matches


def claim_matches(
    ctx: CommandContext, command: MultiMatchCommand, new: str = ""
) -> Iterator[tuple[Node, list[Match]]]:
    """Finds the matches, claims their text, and returns them grouped by block."""
    matches = find_matches(ctx, command, new)
    for match in matches:
        block, _, start, end = match
        check_not_repeated(ctx, match, new)
        ctx.check_range_not_own(block, start, end, quoted=True)
        ctx.claim_text(block, *((start, end) if start < end else (start - 1, end + 1)))
    return ((block, list(group)) for block, group in groupby(matches, lambda match: match.block))


def check_not_repeated(ctx: CommandContext, match: Match, new: str) -> None:
    """Fails if the command looks like one that was already applied, and would double its text."""
    if own := _already_added_by(ctx, match, new):
        message = (
            f"Your pending suggestion {own.id} already has these words here, so this would double them. "
            "If you mean that, `edit` with all of those words in `find`."
        )
        raise CommandError(Status.OVERLAP_CONFLICT, message, block=match.block, suggestion_id=own.id)


def _already_added_by(ctx: CommandContext, match: Match, new: str) -> Suggestion | None:
    """The author's insertion that makes the match, with the text beside it, already read as `new`."""
    block, text, start, end = match
    if not ctx.batch.has_suggestions(block):
        return None
    old, wanted = (fold(each).strip(" ") for each in (text.visible(start, end), new))
    if old == wanted or old not in wanted:
        return None
    for each in Pattern(wanted).matches(block, text):
        if not (text.visible(start, each.start) + text.visible(each.end, end)).strip():
            for _, span in ctx.batch.span_index(block).within(each.start, each.end):
                insertion = find_suggestion(span, "insert")
                if insertion and ctx.is_own(insertion) and not find_suggestion(span, "delete"):
                    return insertion
    return None


def _find_all(ctx: CommandContext, command: MultiMatchCommand, new: str) -> list[Match]:
    found = ctx.targets.matches(command)
    if len(found) > MAX_MATCHES:
        raise unsupported(f"it has more than {MAX_MATCHES:,} matches; change one section at a time")
    phrases = {phrase: Pattern(phrase, ignore_case=True) for phrase in command.excepted or ()}
    used_phrases: set[str] = set()
    excepted: dict[Node, list[tuple[str, Match]]] = {}
    selected: list[Match] = []
    skipped: list[tuple[Match, str]] = []
    for match in found:
        if selected and selected[-1].block is match.block and match.start < selected[-1].end:
            continue
        if match.block not in excepted:
            excepted[match.block] = [
                (phrase, each)
                for phrase, pattern in phrases.items()
                for each in pattern.matches(match.block, match.text)
            ]
        overlapping = [
            phrase
            for phrase, each in excepted[match.block]
            if each.start < match.end and match.start < each.end
        ]
        used_phrases.update(overlapping)
        if reason := _reason_to_skip(ctx, match, new, excepted=bool(overlapping)):
            skipped.append((match, reason))
        else:
            selected.append(match)
    skipped += [(match, "another letter case") for match in _find_other_cases(ctx, command)]
    excerpts = [match.excerpt(ctx.document, reason=reason) for match, reason in _limit_per_reason(skipped)]
    if not selected:
        for match, _ in skipped:
            check_not_repeated(ctx, match, new)
            ctx.check_range_not_own(match.block, match.start, match.end)
        first, _ = skipped[0]
        ctx.check_unlocked(first.block, [(first.start, first.end)])
        raise CommandError(Status.NOT_FOUND, "Every match was skipped. `nearest` says why.", nearest=excerpts)
    ctx.notes.append(f"Took {len(selected)} match(es) and left {len(skipped)}.")
    if quoted := ", ".join(f"“{phrase[:80]}”" for phrase in phrases if phrase not in used_phrases):
        ctx.notes.append(f"In `except`, no match lies within {quoted}; check the spelling.")
    ctx.details["left"] = excerpts
    return selected


def _reason_to_skip(ctx: CommandContext, match: Match, new: str, *, excepted: bool) -> str | None:
    block, text, start, end = match
    if word_around(text.raw, start) or word_around(text.raw, end):
        return "inside a longer word or number"
    if excepted:
        return "within a phrase in `except`"
    if own := ctx.own_suggestion_in(block, start, end) or _already_added_by(ctx, match, new):
        return f"in your pending suggestion {own.id}"
    return ctx.batch.locks.reason(block, [(start, end)])


def _find_other_cases(ctx: CommandContext, command: MultiMatchCommand) -> Iterator[Match]:
    needle = Pattern(command.find or "").needle
    lower, any_case = needle.lower(), re.compile(re.escape(needle), re.IGNORECASE)
    scope = ctx.targets.scope(command)
    blocks = [block for block, folded in scope.folded.items() if lower in folded.lower()]
    for block in sorted(blocks, key=ctx.document.position):
        text = scope.text_of(block)
        for found in any_case.finditer(text.folded):
            if found[0] != needle and not word_around(text.folded, found.start()):
                yield Match(block, text, *text.raw_range(*found.span()))


def _limit_per_reason(skipped: list[tuple[Match, str]]) -> Iterator[tuple[Match, str]]:
    """Limits each reason separately, so that a hundred plurals cannot hide the one match in capitals."""
    for reason in dict.fromkeys(reason for _, reason in skipped):
        yield from [each for each in skipped if each[1] == reason][:MAX_EXCERPTS]
