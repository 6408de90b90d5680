"""Which paragraphs, tables or rows of one text became which of another."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Indel

from chambers_docedit.engine.model.text import IndexPair, common_subsequence

_LEAST_LIKENESS = 0.45
_LEAST_LIKENESS_MOVED = 0.75
_FEWEST_WORDS_MOVED = 2
_REACH = 150
"""How far from its expected place a reworded item is looked for. It keeps the cost in step with the size."""
_CANDIDATES = 4


class Item(NamedTuple):
    shape: Hashable
    """Only items of one shape can be versions of each other."""
    text: str


def aligned(old: Sequence[Item], new: Sequence[Item]) -> list[IndexPair]:
    """In order. The surest matches come first, and each kind looks only between those before it."""
    pairs: list[IndexPair] = []
    matchers: list[Callable[[Sequence[Item], Sequence[Item]], list[IndexPair]]]
    matchers = [_same_words, _alike, common_subsequence, _only_ones]
    for matcher in matchers:
        pairs += [
            (olds.start + a, news.start + b)
            for olds, news in gaps(pairs, len(old), len(new))
            if olds and news
            for a, b in matcher(old[olds.start : olds.stop], new[news.start : news.stop])
        ]
        pairs.sort()
    return pairs


def gaps(pairs: Sequence[IndexPair], old_length: int, new_length: int) -> list[tuple[range, range]]:
    """What lies before each pair, and after the last."""
    starts, ends = [(-1, -1), *pairs], [*pairs, (old_length, new_length)]
    return [(range(a + 1, c), range(b + 1, d)) for (a, b), (c, d) in zip(starts, ends, strict=True)]


def moved(old: Sequence[Item], new: Sequence[Item], pairs: Sequence[IndexPair]) -> list[IndexPair]:
    """Of the items that `pairs` leaves over, those that are the same or nearly so at another place."""
    between = gaps(pairs, len(old), len(new))
    going, coming = (
        [at for gap in between for at in gap[side] if len(items[at].text.split()) >= _FEWEST_WORDS_MOVED]
        for side, items in enumerate((old, new))
    )
    arrivals: dict[Item, list[int]] = {}
    for b in reversed(coming):
        arrivals.setdefault(new[b], []).append(b)
    found = {a: arrivals[old[a]].pop() for a in going if arrivals.get(old[a])}
    taken = set(found.values())
    going, coming = [a for a in going if a not in found], [b for b in coming if b not in taken]
    for unlikeness, _, a, b in sorted(_candidates([old[a] for a in going], [new[b] for b in coming])):
        if -unlikeness >= _LEAST_LIKENESS_MOVED and going[a] not in found and coming[b] not in taken:
            found[going[a]] = coming[b]
            taken.add(coming[b])
    return sorted(found.items())


def _same_words(old: Sequence[Item], new: Sequence[Item]) -> list[IndexPair]:
    """Empty lines are all alike, and would drag the rest out of line."""
    olds, news = ([at for at, each in enumerate(side) if each.text.strip()] for side in (old, new))
    return [
        (olds[a], news[b]) for a, b in common_subsequence([old[at] for at in olds], [new[at] for at in news])
    ]


def _alike(old: Sequence[Item], new: Sequence[Item]) -> list[IndexPair]:
    pairs: list[IndexPair] = []
    for *_, a, b in sorted(_candidates(old, new)):
        at = bisect_left(pairs, (a, b))
        after_previous = not at or (pairs[at - 1][0] < a and pairs[at - 1][1] < b)
        if after_previous and (at == len(pairs) or (a < pairs[at][0] and b < pairs[at][1])):
            pairs.insert(at, (a, b))
    return pairs


def _candidates(old: Sequence[Item], new: Sequence[Item]) -> Iterator[tuple[float, int, int, int]]:
    letters: dict[str, str] = {}
    olds, news = (
        [
            "".join([letters.setdefault(w, chr(len(letters) % 0x110000)) for w in each.text.lower().split()])
            for each in side
        ]
        for side in (old, new)
    )
    for a, words in enumerate(olds):
        expected = a * len(new) // len(old)
        near = range(max(expected - _REACH, 0), min(expected + _REACH, len(new)))
        choices = {b: news[b] for b in near if words and new[b].shape == old[a].shape}
        for _, likeness, b in process.extract(
            words,
            choices,
            scorer=Indel.normalized_similarity,
            score_cutoff=_LEAST_LIKENESS,
            limit=_CANDIDATES,
        ):
            yield -likeness, abs(b - expected), a, b


def _only_ones(old: Sequence[Item], new: Sequence[Item]) -> list[IndexPair]:
    """As when a cell's one figure becomes another."""
    return [(0, 0)] if len(old) == len(new) == 1 and old[0].shape == new[0].shape else []
