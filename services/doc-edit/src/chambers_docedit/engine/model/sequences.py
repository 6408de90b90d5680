"""What two versions of a text have in common, be it in words, paragraphs or rows."""

from collections.abc import Hashable, Iterable

from rapidfuzz.distance import LCSseq

Pair = tuple[int, int]


def common(old: Iterable[Hashable], new: Iterable[Hashable]) -> list[Pair]:
    """The longest sequence that both have, as an index into each."""
    numbers: dict[Hashable, int] = {}
    olds = [numbers.setdefault(each, len(numbers)) for each in old]
    news = [numbers.setdefault(each, len(numbers)) for each in new]
    if set(olds).isdisjoint(news):
        return []
    blocks = LCSseq.editops(olds, news).as_matching_blocks()
    return [(block.a + turn, block.b + turn) for block in blocks for turn in range(block.size)]
