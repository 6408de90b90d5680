"""The texts that a command which found nothing most likely meant."""

from collections.abc import Mapping
from heapq import nlargest

from rapidfuzz import fuzz

from chambers_docedit.engine.model.folding import Wording, lower_cased
from chambers_docedit.engine.model.words import whole_words
from chambers_docedit.engine.planner.finding.matching import Match
from chambers_word.tree import Node

_SHOWN = 3
_SHORTLIST = 25
_CUES = 6
_LEAST_SCORE = 55
# Aligning costs the square of the length, and the start of a long text is enough to find it by.
_LONGEST_ALIGNED = 400


def nearest(core: str, folded: Mapping[Node, str], named: Node | None) -> list[Match]:
    """`named` is the block that the command gave, which is tried whatever it holds."""
    wanted = lower_cased(core[:_LONGEST_ALIGNED])
    longest = nlargest(_CUES, dict.fromkeys(wanted.split()), key=len)
    # A misspelt word still has one half right.
    cues = [half for word in longest for half in (word[: len(word) // 2 + 1], word[len(word) // 2 :])]

    def cues_in(block: Node) -> int:
        return sum(map(folded[block].lower().__contains__, cues))

    scored = []
    for block in dict.fromkeys([*filter(None, [named]), *nlargest(_SHORTLIST, folded, key=cues_in)]):
        text = lower_cased(folded[block])
        if len(text) <= len(wanted):
            score, start, end = fuzz.ratio(wanted, text), 0, len(text)
        elif found := fuzz.partial_ratio_alignment(wanted, text):
            score, start, end = found.score, found.dest_start, found.dest_end + len(core) - len(wanted)
        if text.strip() and score >= (1 if block is named else _LEAST_SCORE):
            scored.append((score, _match_of(block, start, min(end, len(text)))))
    return [match for _, match in nlargest(_SHOWN, scored, key=lambda each: each[0])]


def _match_of(block: Node, start: int, end: int) -> Match:
    wording = Wording(block.spans)
    text = wording.folded
    start, end = whole_words(text, start, end)
    if end - start > 2:
        start, end = start + (text[start] == " "), end - (text[end - 1] == " ")
    return Match(block, wording, *wording.unfolded(start, end))
