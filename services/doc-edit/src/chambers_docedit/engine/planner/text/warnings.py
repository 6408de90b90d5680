"""Detects what an author probably did not intend or could not see, and refuses it or warns in the result."""

import re
from bisect import bisect_right

from chambers_docedit.engine.model.text import expand_to_words, raw_text
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.matching import Match
from chambers_docedit.engine.planner.results import unsupported
from chambers_docedit.engine.planner.text.diff import BLANK, TextHunk
from chambers_word.document.text import live_atoms, normalise_spaces, with_offsets
from chambers_word.formatting.runs import all_plainly_visible, is_hidden
from chambers_word.formatting.symbols import symbol_text
from chambers_word.tree import Node

_MARKDOWN_BOLD = re.compile(r"\*\*[^*\s][^*]*\*\*")
_MAX_QUOTED_LENGTH = 120


def check_no_symbol_inside(block: Node, hunks: list[TextHunk]) -> None:
    """Replacing the words on both sides of a symbol would leave it before words that it was not meant for."""
    for at, symbol in _find_symbols(block):
        if any(start < at < end for start, end, _ in hunks):
            raise unsupported(
                f"the symbol {symbol} is among those words and is not part of the text; "
                "edit each side of it separately, or `delete` across it and `insert`"
            )


def note_unseen_content(ctx: CommandContext, block: Node, ranges: list[tuple[int, int]]) -> None:
    """Warns of symbols and hidden text at a change. `ranges` must be sorted."""
    symbols = _find_symbols(block)
    raw = raw_text(block.spans) if symbols else ""
    for at, symbol in symbols:
        if _touches(ranges, len(raw[:at].rstrip(BLANK)), len(raw) - len(raw[at:].lstrip(BLANK))):
            _warn(ctx, f"The symbol {symbol} is at this change, though not in the text; read the markdown.")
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


def _find_symbols(block: Node) -> list[tuple[int, str]]:
    return [(at, symbol) for at, span, _ in live_atoms(block.spans) if (symbol := symbol_text(span))]


def _warn(ctx: CommandContext, warning: str) -> None:
    if warning not in ctx.notes:
        ctx.notes.append(warning)
