"""Finds whether a push that has no base may have crossed a split or a join by someone else.

Those delete text and insert a copy, which leaves the other person's change behind in the deleted text. Such a
push does not say what its sender had seen, so where its bytes could mean either, it counts as crossing.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, Self

from chambers_docedit.yjs.encoding import EMPTY_UPDATE, FORMAT, STRING, TYPE, Decoder, ItemId, Struct

IdRange = tuple[int, int, int]
"""A client, a first clock, and the clock after the last."""


class Deletions:
    def __init__(self, ranges: Iterable[IdRange]) -> None:
        self.ranges: list[IdRange] = []
        for client, start, end in sorted(ranges):
            if self.ranges and self.ranges[-1][0] == client and self.ranges[-1][2] >= start:
                _, start, last_end = self.ranges.pop()
                end = max(end, last_end)
            self.ranges.append((client, start, end))

    def __len__(self) -> int:
        return sum(end - start for _, start, end in self.ranges)

    def __contains__(self, item: ItemId | None) -> bool:
        return item is not None and not any(self.missing([(*item, item[1] + 1)]))

    def missing(self, ranges: Iterable[IdRange]) -> Iterator[IdRange]:
        """Yield the parts of these ranges that are not deleted."""
        for client, start, end in ranges:
            first = max(bisect_left(self.ranges, (client, start)) - 1, 0)
            for owner, low, high in self.ranges[first : bisect_left(self.ranges, (client, end))]:
                if owner == client and high > start:
                    if low > start:
                        yield client, start, low
                    start = high
            if start < end:
                yield client, start, end

    def has_only_part_of(self, other: "Deletions") -> bool:
        return 0 < len(Deletions(self.missing(other.ranges))) < len(other)


class Change(NamedTuple):
    """What one update inserts, other than attributes, and what it deletes."""

    inserted: list[Struct]
    deleted: Deletions

    @classmethod
    def decode(cls, update: bytes) -> Self:
        decoder = Decoder(update or EMPTY_UPDATE)
        structs = [each for _ in range(decoder.read_uint()) for each in decoder.read_structs()]
        return cls([each for each in structs if not each.has_key], Deletions(decoder.read_deletions()))

    @property
    def may_move_text(self) -> bool:
        return bool(self.deleted.ranges) and any(each.kind == STRING for each in self.inserted)

    @property
    def may_split_text(self) -> bool:
        """Whether the copy could be in a new text node, which is the only type that has no tag."""
        return self.may_move_text and any(each.kind == TYPE and not each.content for each in self.inserted)


class ChangeHistory:
    """The changes since a document's first update, each as Yjs applied it."""

    def __init__(self) -> None:
        self._inserted: list[Struct] = []
        self._deleted: list[Deletions] = []
        self._marks: dict[ItemId, Struct] = {}
        self._moves: list[Deletions] = []
        self._splits: list[tuple[set[int], Deletions]] = []
        """The clients that wrote each one, and what it deleted."""

    def add(self, change: Change) -> None:
        self._inserted += (each for each in change.inserted if each.kind == STRING)
        self._deleted += filter(None, [change.deleted])
        self._marks |= {(each.client, each.start): each for each in change.inserted if each.kind == FORMAT}
        if change.may_move_text:
            self._moves.append(change.deleted)
        if change.may_split_text:
            self._splits.append(({each.client for each in change.inserted}, change.deleted))

    def crosses(self, applied: Change, intended: Deletions, *, removes_nodes: bool) -> bool:
        """`applied` is the new part of a push, and was added last. `intended` is all that it deletes."""
        writers = {each.client for each in applied.inserted}
        moves = (each for each in self._moves if each is not applied.deleted)
        # It deletes words that live on in a copy.
        if any(map(intended.has_only_part_of, moves)):
            return True
        theirs = [deleted for clients, deleted in self._splits if clients != writers or len(writers) > 1]
        moved = Deletions(each for split in theirs if split is not applied.deleted for each in split.ranges)
        # It types in, or marks, the text that a split has deleted.
        if moved.ranges and any(_is_inside(each, moved, moved, {}) for each in applied.inserted):
            return True
        # Its deletion runs on into that text.
        runs = (Deletions([each]) for each in intended.ranges)
        partly_new = [each for each in runs if applied.deleted.has_only_part_of(each)]
        if any(map(moved.has_only_part_of, partly_new)):
            return True
        # All that it splits off has been deleted, or split off, by one earlier change.
        earlier = (each for each in self._deleted if each is not applied.deleted)
        is_split = applied._replace(deleted=intended).may_split_text
        if is_split and any(not any(each.missing(intended.ranges)) for each in earlier):
            return True
        if not (applied.may_split_text or (applied.may_move_text and removes_nodes)):
            return False
        # Its own copy has words that were deleted or copied meanwhile, or lacks words that were typed.
        if partly_new:
            return True
        gone = Deletions(each for deleted in self._deleted for each in deleted.ranges)
        return any(
            _is_inside(each, applied.deleted, gone, self._marks) and any(gone.missing([each[:3]]))
            for each in self._inserted
            if each.client not in writers
        )


def _is_inside(struct: Struct, moved: Deletions, gone: Deletions, marks: Mapping[ItemId, Struct]) -> bool:
    """Whether it was inserted next to moved text, with nothing that is still there on either side."""
    left, right = struct.left, struct.right
    while left and left in marks:
        left = marks[left].left
    while right and right in marks:
        right = marks[right].right
    return (left in moved or right in moved) and all(each is None or each in gone for each in (left, right))
