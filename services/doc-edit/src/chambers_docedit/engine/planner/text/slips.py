"""What a writer most likely did not mean, or could not see. Each is refused, or pointed out in the reply."""

import re
from bisect import bisect_right

from chambers_docedit.engine.model.text import expand_to_words, raw_text
from chambers_docedit.engine.planner.blocks.typed_labels import repeated_label
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.matching import Match
from chambers_docedit.engine.planner.results import invalid, unsupported
from chambers_docedit.engine.planner.text.diff import BLANK, TextHunk
from chambers_word.document.spans import live_atoms, with_offsets
from chambers_word.document.text import normalise_spaces
from chambers_word.formatting.runs import all_plainly_visible, is_hidden
from chambers_word.formatting.symbols import symbol_text
from chambers_word.tree import Node

_BOLD = re.compile(r"\*\*[^*\s][^*]*\*\*")
_LONGEST_QUOTED = 120


def refuse_typed_label(draft: CommandContext, block: Node, text: str) -> None:
    if label := repeated_label(draft.document, block, text):
        raise invalid(
            "replace", f"Word prints the label {label} itself; leave it out, or use `find` if it is text"
        )


def refuse_spanned_symbols(block: Node, hunks: list[TextHunk]) -> None:
    """The words on both sides would go, and leave the sign before words that it was not meant for."""
    for at, symbol in _symbols(block):
        if any(start < at < end for start, end, _ in hunks):
            raise unsupported(
                f"the symbol {symbol} stands among those words and is no part of the text; "
                "edit each side of it by itself, or `delete` across it and `insert`"
            )


def note_unseen(draft: CommandContext, block: Node, ranges: list[tuple[int, int]]) -> None:
    """`ranges` are in order."""
    symbols = _symbols(block)
    raw = raw_text(block.spans) if symbols else ""
    for at, symbol in symbols:
        if _touches(ranges, len(raw[:at].rstrip(BLANK)), len(raw) - len(raw[at:].lstrip(BLANK))):
            _note(draft, f"The symbol {symbol} is at this change, though not in the text; read the markdown.")
    styles, style_id = draft.document.definitions.styles, block.attrs.get("styleId")
    for at, span in () if all_plainly_visible(block.spans, styles, style_id) else with_offsets(block.spans):
        if (
            span.plain_text
            and is_hidden(span.marks, styles, style_id)
            and _touches(ranges, at, at + len(span.text))
        ):
            _note(draft, "There is hidden text at this change. New text is never hidden.")


def note_cut_word(draft: CommandContext, match: Match, text: str) -> None:
    wording = match.wording
    first, last = expand_to_words(wording.raw, match.start, match.end)
    if (first, last) != match.stretch:
        result = normalise_spaces(
            wording.visible(first, match.start) + text + wording.visible(match.end, last)
        )
        _note(draft, f"The match is part of a longer word, which now reads “{result[:_LONGEST_QUOTED]}”.")


def note_markdown(draft: CommandContext, match: Match, text: str) -> None:
    if _BOLD.search(text) and "**" not in match.wording.raw:
        _note(draft, "This is plain text, so ** stays as typed. Use `format` for bold.")


def _touches(ranges: list[tuple[int, int]], start: int, end: int) -> bool:
    count = bisect_right(ranges, end, key=lambda each: each[0])
    return count > 0 and ranges[count - 1][1] >= start


def _symbols(block: Node) -> list[tuple[int, str]]:
    return [(at, symbol) for at, span, _ in live_atoms(block.spans) if (symbol := symbol_text(span))]


def _note(draft: CommandContext, note: str) -> None:
    if note not in draft.notes:
        draft.notes.append(note)
