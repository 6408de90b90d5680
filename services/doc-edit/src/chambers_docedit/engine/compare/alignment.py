"""Matches the paragraphs, tables or rows of one text with those of another."""

from bisect import bisect_left
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Indel

from chambers_docedit.engine.model.text import IndexPair, common_subsequence

_MIN_SIMILARITY = 0.45
_MIN_MOVE_SIMILARITY = 0.75
_MIN_MOVE_WORDS = 2
_SEARCH_DISTANCE = 150
"""How far from its expected position to look for a reworded item. This keeps the cost linear."""
_MAX_CANDIDATES = 4
_most_similar = partial(process.extract, scorer=Indel.normalized_similarity, limit=_MAX_CANDIDATES)


class AlignmentItem(NamedTuple):
    shape: Hashable
    """Only items of one shape can be versions of each other."""
    text: str


def align(old: Sequence[AlignmentItem], new: Sequence[AlignmentItem]) -> list[IndexPair]:
    """Returns the matching pairs in order. The surest matcher runs first, and the rest fill its gaps."""
    pairs: list[IndexPair] = []
    for matcher in (_match_identical, _match_similar, common_subsequence, _match_single):
        pairs += [
            (olds.start + a, news.start + b)
            for olds, news in find_gaps(pairs, len(old), len(new))
            if olds and news
            for a, b in matcher(old[olds.start : olds.stop], new[news.start : news.stop])
        ]
        pairs.sort()
    return pairs


def find_gaps(pairs: Sequence[IndexPair], old_length: int, new_length: int) -> list[tuple[range, range]]:
    """Returns the unmatched ranges before each pair, and after the last."""
    starts, ends = [(-1, -1), *pairs], [*pairs, (old_length, new_length)]
    return [(range(a + 1, c), range(b + 1, d)) for (a, b), (c, d) in zip(starts, ends, strict=True)]


def find_moves(
    old: Sequence[AlignmentItem], new: Sequence[AlignmentItem], pairs: Sequence[IndexPair]
) -> list[IndexPair]:
    """Pairs the unmatched items that are the same, or nearly the same, at another position."""
    between = find_gaps(pairs, len(old), len(new))
    removed, added = (
        [at for gap in between for at in gap[side] if len(items[at].text.split()) >= _MIN_MOVE_WORDS]
        for side, items in enumerate((old, new))
    )
    added_at: dict[AlignmentItem, list[int]] = {}
    for b in reversed(added):
        added_at.setdefault(new[b], []).append(b)
    found = {a: added_at[old[a]].pop() for a in removed if added_at.get(old[a])}
    taken = set(found.values())
    removed, added = [a for a in removed if a not in found], [b for b in added if b not in taken]
    for cost, _, a, b in sorted(_candidates([old[a] for a in removed], [new[b] for b in added])):
        if -cost >= _MIN_MOVE_SIMILARITY and removed[a] not in found and added[b] not in taken:
            found[removed[a]] = added[b]
            taken.add(added[b])
    return sorted(found.items())


def _match_identical(old: Sequence[AlignmentItem], new: Sequence[AlignmentItem]) -> list[IndexPair]:
    """Skips empty items, which all match each other and would misalign the rest."""
    olds, news = ([at for at, each in enumerate(side) if each.text.strip()] for side in (old, new))
    pairs = common_subsequence([old[at] for at in olds], [new[at] for at in news])
    return [(olds[a], news[b]) for a, b in pairs]


def _match_similar(old: Sequence[AlignmentItem], new: Sequence[AlignmentItem]) -> list[IndexPair]:
    pairs: list[IndexPair] = []
    for *_, a, b in sorted(_candidates(old, new)):
        at = bisect_left(pairs, (a, b))
        after_previous = not at or (pairs[at - 1][0] < a and pairs[at - 1][1] < b)
        if after_previous and (at == len(pairs) or (a < pairs[at][0] and b < pairs[at][1])):
            pairs.insert(at, (a, b))
    return pairs


def _candidates(
    old: Sequence[AlignmentItem], new: Sequence[AlignmentItem]
) -> Iterator[tuple[float, int, int, int]]:
    codes: dict[str, str] = {}

    def encode_words(item: AlignmentItem) -> str:
        return "".join([codes.setdefault(w, chr(len(codes) % 0x110000)) for w in item.text.lower().split()])

    olds, news = list(map(encode_words, old)), list(map(encode_words, new))
    for a, words in enumerate(olds):
        expected = a * len(new) // len(old)
        near = range(max(expected - _SEARCH_DISTANCE, 0), min(expected + _SEARCH_DISTANCE, len(new)))
        choices = {b: news[b] for b in near if words and new[b].shape == old[a].shape}
        for _, similarity, b in _most_similar(words, choices, score_cutoff=_MIN_SIMILARITY):
            yield -similarity, abs(b - expected), a, b


def _match_single(old: Sequence[AlignmentItem], new: Sequence[AlignmentItem]) -> list[IndexPair]:
    """Matches a single item with a single item, as when the one figure in a cell changes."""
    return [(0, 0)] if len(old) == len(new) == 1 and old[0].shape == new[0].shape else []
