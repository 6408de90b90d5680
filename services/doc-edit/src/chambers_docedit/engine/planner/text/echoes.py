"""An edit of "30 days" marks only "30". Refined to "45 days", it must not come out as "45 days days"."""

from chambers_docedit.engine.model.text import fold_word, word_ranges
from chambers_word.document.text import SPACES, normalise_spaces

_LONGEST_QUOTED = 80
# Across one of these, a repeat may be meant: "New York, New York".
_PAUSES = (",", ";", ":")


def without_echo(text: str, before: str, after: str) -> tuple[str, list[str]]:
    """`text` less the words that repeat those beside it, and what to tell the writer of each repeat."""
    notes = []
    if count := _overlap(_keys(before), _keys(text)[:-1]):
        end = word_ranges(text)[count - 1][1]
        meant = text[:end].endswith(_PAUSES)
        notes.append(_note(text[:end], "before", kept=meant))
        if not meant:
            text = text[end:].lstrip(SPACES) if before[-1] in SPACES else text[end:]
    if count := _overlap(_keys(text)[1:], _keys(after)):
        start = word_ranges(text)[-count][0]
        meant = text[start:].startswith(_PAUSES)
        notes.append(_note(text[start:], "after", kept=meant))
        if not meant:
            text = text[:start].rstrip(SPACES) if after[0] in SPACES else text[:start]
    return text, notes


def _note(echo: str, side: str, *, kept: bool) -> str:
    shown = normalise_spaces(echo)
    shown = shown if len(shown) <= _LONGEST_QUOTED else shown[:_LONGEST_QUOTED] + "…"
    outcome = "so it now reads twice; refine again if that is wrong" if kept else "so it was not repeated"
    return f"“{shown}” already stands {side} the suggestion, {outcome}."


def _keys(text: str) -> list[str]:
    return [fold_word(text[start:end]) for start, end in word_ranges(text)]


def _overlap(left: list[str], right: list[str]) -> int:
    """The most words that both end `left` and start `right`, by Knuth, Morris and Pratt's borders."""
    both = [*right, None, *left]
    borders = [0]
    for word in both[1:]:
        count = borders[-1]
        while count and word != both[count]:
            count = borders[count - 1]
        borders.append(count + (word == both[count]))
    return borders[-1] if any(map(str.isalnum, "".join(right[: borders[-1]]))) else 0
