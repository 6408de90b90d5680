"""`"occurrence": "all"`: every match that is safe to take, and an account of the rest."""

import re
from collections.abc import Iterator

from chambers_docedit.engine.model.text import word_around
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.matching import Match, Pattern
from chambers_docedit.engine.planner.results import CommandError, Status, unsupported
from chambers_docedit.engine.planner.schema import MultiMatchCommand
from chambers_docedit.engine.planner.targets import MOST_LISTED
from chambers_word.tree import Node

MOST_MATCHES = 20_000


def targets_of(draft: CommandContext, command: MultiMatchCommand) -> list[Match]:
    matches = _sweep(draft, command) if command.occurrence == "all" else [draft.targets.match(command)]
    draft.block = matches[0].block
    return matches


def _sweep(draft: CommandContext, command: MultiMatchCommand) -> list[Match]:
    found = draft.targets.matches(command)
    if len(found) > MOST_MATCHES:
        raise unsupported(f"it has more than {MOST_MATCHES:,} matches; take one section at a time")
    phrases = {phrase: Pattern(phrase, any_case=True) for phrase in command.excepted or ()}
    idle = dict.fromkeys(phrases)
    excepted: dict[Node, list[tuple[str, Match]]] = {}
    taken: list[Match] = []
    left: list[tuple[Match, str]] = []
    for match in found:
        if taken and taken[-1].block is match.block and match.start < taken[-1].end:
            continue
        if match.block not in excepted:
            excepted[match.block] = [
                (phrase, each)
                for phrase, pattern in phrases.items()
                for each in pattern.matches(match.block, match.wording)
            ]
        around = [
            phrase
            for phrase, each in excepted[match.block]
            if each.start < match.end and match.start < each.end
        ]
        for phrase in around:
            idle.pop(phrase, None)
        if reason := _why_left(draft, match, excepted=bool(around)):
            left.append((match, reason))
        else:
            taken.append(match)
    left += [(match, "another letter case") for match in _other_cases(draft, command)]
    listed = [match.sighting(draft.document, reason=reason) for match, reason in _of_each_reason(left)]
    if not taken:
        for match, _ in left:
            draft.refuse_own(match.block, draft.own_within(match.block, match.start, match.end))
        first, _ = left[0]
        draft.refuse_locked(first.block, [first.stretch])
        raise CommandError(Status.NOT_FOUND, "No match could be taken. `nearest` says why.", nearest=listed)
    draft.notes.append(f"Took {len(taken)} match(es) and left {len(left)}.")
    if idle:
        named = ", ".join(f"“{phrase[:80]}”" for phrase in idle)
        draft.notes.append(f"In `except`, no match lies within {named}; check the spelling.")
    draft.carried["left"] = listed
    return taken


def _why_left(draft: CommandContext, match: Match, *, excepted: bool) -> str | None:
    block, wording, start, end = match
    if word_around(wording.raw, start) or word_around(wording.raw, end):
        return "inside a longer word or number"
    if excepted:
        return "within a phrase in `except`"
    if own := draft.own_within(block, start, end):
        return f"in your pending suggestion {own.id}"
    return draft.batch.locks.reason(block, [(start, end)])


def _other_cases(draft: CommandContext, command: MultiMatchCommand) -> Iterator[Match]:
    core = Pattern(command.find or "").core
    lower, any_case = core.lower(), re.compile(re.escape(core), re.IGNORECASE)
    scope = draft.targets.scope(command)
    blocks = [block for block, text in scope.folded.items() if lower in text.lower()]
    for block in sorted(blocks, key=draft.document.position):
        wording = scope.wording(block)
        for found in any_case.finditer(wording.folded):
            if found[0] != core and not word_around(wording.folded, found.start()):
                yield Match(block, wording, *wording.unfolded(*found.span()))


def _of_each_reason(left: list[tuple[Match, str]]) -> Iterator[tuple[Match, str]]:
    """So that a hundred plurals cannot crowd out the one match in capitals."""
    for reason in dict.fromkeys(reason for _, reason in left):
        yield from [each for each in left if each[1] == reason][:MOST_LISTED]
