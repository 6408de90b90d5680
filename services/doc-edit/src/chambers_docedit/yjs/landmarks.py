"""Places in a Yjs document where an update can harm pycrdt, which has no way to ask about them."""

from bisect import bisect_right
from collections import defaultdict

Id = tuple[int, int]
"""A writer, and a place in what it has written."""


class Landmarks:
    def __init__(self) -> None:
        self.halfways: set[Id] = set()
        """Yjs counts an emoji as two, and pycrdt's clocks go wrong if anything comes between them."""
        self._attributes: defaultdict[int, list[int]] = defaultdict(list)
        """For each writer, where each stretch of attributes starts and ends, in order."""

    def add_attribute(self, writer: int, start: int, end: int) -> None:
        """Each writer's come in order. One that is known already changes nothing."""
        edges = self._attributes[writer]
        if not edges or start > edges[-1]:
            edges += start, end
        else:
            edges[-1] = max(edges[-1], end)

    def is_attribute(self, place: Id) -> bool:
        writer, clock = place
        return bisect_right(self._attributes.get(writer, ()), clock) % 2 == 1
