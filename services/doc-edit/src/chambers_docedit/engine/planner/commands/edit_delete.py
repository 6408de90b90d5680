"""The `edit` and `delete` commands."""

from collections.abc import Callable
from functools import cache
from typing import Literal, Self

from pydantic import model_validator

from chambers_docedit.engine.model.text import expand_to_words
from chambers_docedit.engine.model.word_diff import BLANK, TextHunk, diff_words
from chambers_docedit.engine.planner.blocks.operations import delete_blocks
from chambers_docedit.engine.planner.blocks.typed_labels import repeated_label
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.matching import Match
from chambers_docedit.engine.planner.results import invalid
from chambers_docedit.engine.planner.schema import MultiMatchCommand, ShortText, Text
from chambers_docedit.engine.planner.text import warnings
from chambers_docedit.engine.planner.text.occurrences import claim_matches
from chambers_docedit.engine.planner.text.redliner import Redliner
from chambers_word.document.text import SPACES, normalise_spaces


class Edit(MultiMatchCommand):
    """Replace the target. Only the words that differ are marked, so a long `find` costs nothing."""

    type: Literal["edit"]
    replace: Text
    """Plain text, never Markdown: all that the target should say. \\n is a line break and \\t a tab."""


def plan_edit(ctx: CommandContext, command: Edit) -> None:
    ctx.changes_text = True
    # When a term is renamed throughout, most matches have the same diff.
    diff = cache(diff_words)
    for block, matches in claim_matches(ctx, command, command.replace):
        hunks = [hunk for match in matches for hunk in _diff_match(match, command, diff)]
        if not hunks:
            continue
        ctx.check_not_deleted(block)
        if command.find is None and (label := repeated_label(ctx.document, block, command.replace)):
            raise invalid(
                "replace", f"Word prints the label {label} itself; leave it out, or use `find` if it is text"
            )
        warnings.check_no_symbol_inside(ctx, block, hunks)
        warnings.note_unseen_content(ctx, block, [(hunk.start, hunk.end) for hunk in hunks])
        warnings.note_partial_word(ctx, matches[0], command.replace)
        warnings.note_markdown(ctx, matches[0], command.replace)
        Redliner(ctx, block).replace(hunks, target_start=matches[0].start)


def _diff_match(
    match: Match, command: Edit, diff: Callable[[str, str, str], list[TextHunk]]
) -> list[TextHunk]:
    """Diffs the match against its replacement, after widening both to whole words."""
    _, text, start, end = match
    raw, new = text.raw, command.replace
    if command.find is None:
        # A read does not show the tabs and spaces around a block's text, so they stay.
        seen = normalise_spaces(text.visible(start, end))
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
    head, tail = text.visible(first, start), text.visible(end, last)
    hunks = diff(raw[first:last], head + new + tail, head + seen + tail)
    return [TextHunk(first + hunk.start, first + hunk.end, hunk.text) for hunk in hunks]


class Delete(MultiMatchCommand):
    """Delete the match, or else the whole block or table. Sub-clauses are deleted only if
    `through_block_id` includes them."""

    type: Literal["delete"]
    through_block_id: ShortText | None = None
    """Delete whole blocks, from block_id to this one. Table rows entirely in that range are deleted too."""

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        if self.through_block_id and self.find:
            raise invalid("through_block_id", "it deletes whole blocks, so give block_id and no find")
        return self


def plan_delete(ctx: CommandContext, command: Delete) -> None:
    if command.find is None:
        first = ctx.targets.node(command)
        blocks = ctx.targets.block_range(first, command.through_block_id)
        ctx.block, ctx.adds_to_own = first, True
        warnings.check_no_embedded_content(ctx, blocks[:-1])
        delete_blocks(ctx, blocks, with_rows=bool(command.through_block_id) or first.content is None)
        return
    ctx.changes_text = True
    for block, matches in claim_matches(ctx, command):
        ranges = [(match.start, match.end) for match in matches]
        warnings.note_unseen_content(ctx, block, ranges)
        warnings.note_partial_word(ctx, matches[0], "")
        Redliner(ctx, block).delete(ranges)
