"""Detects what an author probably did not intend or could not see, and refuses it or warns in the result."""

import re
from bisect import bisect_right
from itertools import takewhile

from chambers_docedit.engine.model.cells import MAX_NARROW_TEXT, narrow_width
from chambers_docedit.engine.model.text import expand_to_words, raw_text
from chambers_docedit.engine.model.word_diff import BLANK, TextHunk
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.matching import Match
from chambers_docedit.engine.planner.results import unsupported
from chambers_word.display.elements import shows_nothing
from chambers_word.document.text import normalise_spaces, with_offsets
from chambers_word.formatting.runs import all_plainly_visible, is_hidden
from chambers_word.rendering.blocks import displays_of
from chambers_word.tree import Node

_MARKDOWN_BOLD = re.compile(r"\*\*[^*\s][^*]*\*\*")
_MAX_QUOTED_LENGTH = 120


def check_no_symbol_inside(ctx: CommandContext, block: Node, hunks: list[TextHunk]) -> None:
    """Replacing the words around a symbol, a box or an equation would leave it among other words."""
    for at, symbol in displays_of(ctx.document).among_words(block):
        if any(start < at < end for start, end, _ in hunks):
            raise unsupported(
                f"{symbol[:_MAX_QUOTED_LENGTH]} is among those words and is not part of the text; "
                "edit each side of it separately, or `delete` across it and `insert`"
            )


def note_unseen_content(ctx: CommandContext, block: Node, ranges: list[tuple[int, int]]) -> None:
    """Warns of symbols and hidden text at a change. `ranges` must be sorted."""
    symbols = displays_of(ctx.document).among_words(block)
    raw = raw_text(block.spans) if symbols else ""
    for at, symbol in symbols:
        if _touches(ranges, len(raw[:at].rstrip(BLANK)), len(raw) - len(raw[at:].lstrip(BLANK))):
            _warn(ctx, f"{symbol[:_MAX_QUOTED_LENGTH]} is at this change, though not in the text.")
    styles, style_id = ctx.document.definitions.styles, block.attrs.get("styleId")
    if all_plainly_visible(block.spans, styles, style_id):
        return
    for at, span in with_offsets(block.spans):
        hidden = span.plain_text and is_hidden(span.marks, styles, style_id)
        if hidden and _touches(ranges, at, at + len(span.text)):
            _warn(ctx, "There is hidden text at this change. New text is never hidden.")


def note_partial_word(ctx: CommandContext, match: Match, new: str) -> None:
    _, text, start, end = match
    first, last = expand_to_words(text.raw, start, end)
    if (first, last) != (start, end):
        word = normalise_spaces(text.visible(first, start) + new + text.visible(end, last))
        _warn(ctx, f"The match is part of a longer word, which now reads “{word[:_MAX_QUOTED_LENGTH]}”.")


def note_markdown(ctx: CommandContext, match: Match, new: str) -> None:
    if _MARKDOWN_BOLD.search(new) and "**" not in match.text.raw:
        _warn(ctx, "This is plain text, so ** stays as typed. Use `format` for bold.")


def note_field_replaced(ctx: CommandContext, shown: str) -> None:
    quoted = normalise_spaces(shown)[:_MAX_QUOTED_LENGTH]
    _warn(ctx, f"“{quoted}” is a field. What replaces it is plain text, which Word will not update.")


def _touches(ranges: list[tuple[int, int]], start: int, end: int) -> bool:
    count = bisect_right(ranges, end, key=lambda each: each[0])
    return count > 0 and ranges[count - 1][1] >= start


def check_no_embedded_content(ctx: CommandContext, nodes: list[Node]) -> None:
    """Refuses if something that no revision can track, such as an embedded document, follows one of them."""
    for node in nodes:
        siblings = ctx.document.parent(node).children
        following = map(siblings.__getitem__, range(ctx.document.index_of(node) + 1, len(siblings)))
        between = takewhile(lambda each: not any(each.blocks()), following)
        for each in (node, *(inner for outer in between for inner in outer.walk())):
            if each.type == "wordBlock" and not shows_nothing(each.attrs.get("word", "")):
                raise unsupported(
                    "an embedded document or the like is among those blocks, and no change to it can be "
                    "tracked; change the blocks on each side separately, and tell the lawyer"
                )


def _warn(ctx: CommandContext, warning: str) -> None:
    if warning not in ctx.notes:
        ctx.notes.append(warning)


def check_fits(ctx: CommandContext, cell: Node | None, text: str) -> None:
    """Word would print the text one letter to a line."""
    if len(text.strip()) > MAX_NARROW_TEXT and (width := narrow_width(ctx.document, cell)):
        raise unsupported(
            f"the cell is only {width} points wide, too narrow for this text; it is probably a spacer, so "
            "leave it empty and use a cell beside it"
        )
