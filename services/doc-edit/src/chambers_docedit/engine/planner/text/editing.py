"""`edit`, and the forms of `insert` and `delete` that stay within a block."""

from collections.abc import Iterator
from itertools import groupby

from chambers_docedit.engine.model.text import expand_to_words
from chambers_docedit.engine.planner.commands.wording import Delete, Edit, Insert
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.matching import Match
from chambers_docedit.engine.planner.text import slips
from chambers_docedit.engine.planner.text.diff import BLANK, TextHunk, diff_words
from chambers_docedit.engine.planner.text.occurrences import targets_of
from chambers_docedit.engine.planner.text.redliner import Redliner, Turn
from chambers_word.document.text import SPACES, normalise_spaces
from chambers_word.tree import Node, find_suggestion

_Differences = dict[tuple[str, str, str], list[TextHunk]]


def edit(draft: CommandContext, command: Edit) -> None:
    # A term that is renamed throughout differs in the same way each time.
    known: _Differences = {}
    for block, matches in _by_block(draft, targets_of(draft, command)):
        hunks = [hunk for match in matches for hunk in _hunks(match, command, known)]
        if hunks:
            draft.refuse_deleted(block)
            if command.find is None:
                slips.refuse_typed_label(draft, block, command.replace)
            slips.refuse_spanned_symbols(block, hunks)
            slips.note_unseen(draft, block, [(hunk.start, hunk.end) for hunk in hunks])
            slips.note_cut_word(draft, matches[0], command.replace)
            slips.note_markdown(draft, matches[0], command.replace)
            Redliner(draft, block).replace(hunks, target_start=matches[0].start)


def delete_text(draft: CommandContext, command: Delete) -> None:
    for block, matches in _by_block(draft, targets_of(draft, command)):
        slips.note_unseen(draft, block, [match.stretch for match in matches])
        slips.note_cut_word(draft, matches[0], "")
        Redliner(draft, block).delete([match.stretch for match in matches])


def insert_text(draft: CommandContext, command: Insert) -> None:
    block, _, start, end = match = draft.targets.match(command)
    draft.block = block
    if command.find:
        draft.refuse_own(block, draft.own_within(block, start, end, quoted=True))
    elif (
        (insertion := find_suggestion(block, "insert")) and draft.is_own(insertion) and not insertion.imported
    ):
        draft.refuse_own(block, insertion)
    if command.text:
        draft.refuse_deleted(block)
        before = Turn.BEFORE_FOLLOWING if command.find else Turn.STARTS_BLOCK
        at, turn = (start, before) if command.position == "before" else (end, Turn.AFTER_PRECEDING)
        slips.note_unseen(draft, block, [(at, at)])
        slips.note_cut_word(draft, match._replace(start=at, end=at), command.text)
        slips.note_markdown(draft, match, command.text)
        Redliner(draft, block).add(at, command.text, turn)


def _by_block(draft: CommandContext, matches: list[Match]) -> Iterator[tuple[Node, list[Match]]]:
    for block, _, start, end in matches:
        draft.refuse_own(block, draft.own_within(block, start, end, quoted=True))
        draft.claim_text(block, *((start, end) if start < end else (start - 1, end + 1)))
    return ((block, list(group)) for block, group in groupby(matches, lambda match: match.block))


def _hunks(match: Match, command: Edit, known: _Differences) -> list[TextHunk]:
    _, wording, start, end = match
    raw, new = wording.raw, command.replace
    if command.find is None:
        # A read does not show the tabs and spaces around a block's text, so they stay.
        seen = normalise_spaces(wording.visible(start, end))
        if new and new[0] not in SPACES:
            start = end - len(raw.lstrip(BLANK))
        if new and new[-1] not in SPACES:
            end = max(len(raw.rstrip(BLANK)), start)
    else:
        seen = command.find
        # A space at the edge of `find` may have matched the edge of the block, where there is none.
        if seen[0] in SPACES and raw[start] not in SPACES:
            seen, new = seen.lstrip(SPACES), new.lstrip(SPACES)
        if seen[-1] in SPACES and raw[end - 1] not in SPACES:
            seen, new = seen.rstrip(SPACES), new.rstrip(SPACES)
    first, last = expand_to_words(raw, start, end)
    head, tail = wording.visible(first, start), wording.visible(end, last)
    texts = raw[first:last], head + new + tail, head + seen + tail
    if texts not in known:
        known[texts] = diff_words(*texts)
    return [TextHunk(first + hunk.start, first + hunk.end, hunk.text) for hunk in known[texts]]
