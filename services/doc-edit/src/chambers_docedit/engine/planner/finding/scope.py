"""The blocks that a `find` looks through."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from typing import Self

from chambers_docedit.engine.model.folding import Wording, fold, raw_text
from chambers_word.tree import Node

_BETWEEN_BLOCKS = "\0"
"""No command may hold this character, so no match can run from one block into the next."""


class Scope:
    """Keeps their texts as one, since one search of a long text is much quicker than many of short ones."""

    def __init__(self, folded: Mapping[Node, str]) -> None:
        self.folded = folded
        self._blocks = list(folded)
        self._text = _BETWEEN_BLOCKS.join(folded.values())
        self._ends = list(accumulate([len(text) + 1 for text in folded.values()]))

    @classmethod
    def under(cls, roots: Iterable[Node]) -> Self:
        return cls({block: fold(raw_text(block.spans)) for root in roots for block in root.blocks()})

    def wording(self, block: Node) -> Wording:
        wording = Wording(block.spans)
        wording.folded = self.folded[block]
        return wording

    def holding(self, text: str) -> Iterator[Node]:
        """The blocks whose folded text has this in it, in no order."""
        at = 0
        while (at := self._text.find(text, at)) >= 0:
            number = bisect_right(self._ends, at)
            yield self._blocks[number]
            at = self._ends[number]
