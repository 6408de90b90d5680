"""A document's first update, which is nearly all of a long contract, read only as far as it is needed.

It is a bundle of small updates. One writer made them, each carries on from the last, and none deletes.
"""

import zlib
from bisect import bisect_right
from typing import NamedTuple

from pycrdt import write_var_uint

from chambers_docedit.yjs.bundles import packed_in
from chambers_docedit.yjs.landmarks import Landmarks
from chambers_docedit.yjs.replica import Replica
from chambers_docedit.yjs.structs import Reader, UpdateReader, landmarks_of, read_state

_LONGEST_HEADING = 32


class _Heading(NamedTuple):
    structs: int
    writer: int
    start: int
    size: int
    """Of the heading itself, in bytes."""

    @classmethod
    def of(cls, update: bytes) -> "_Heading":
        reader = Reader(update, "update")
        _, structs, writer, start = (reader.number() for _ in range(4))
        return cls(structs, writer, start, reader.at)


class FirstUpdate:
    def __init__(self, stored: bytes) -> None:
        self._packed = packed_in(stored)
        self._surveyed: dict[int, Landmarks] = {}
        self._starts: dict[int, int] = {}
        self.writer = self.end = 0
        if self._packed:
            reader = UpdateReader(zlib.decompress(self._packed[-1]), Landmarks())
            reader.number()
            *_, last = reader.structs()
            self.writer, self.end = last.writer, last.end

    @property
    def state_vector(self) -> bytes:
        return _numbers(1, self.writer, self.end)

    def landmarks_around(self, clock: int) -> Landmarks:
        part = bisect_right(range(len(self._packed)), clock, key=self._start_of) - 1
        if part not in self._surveyed:
            self._surveyed[part] = landmarks_of(zlib.decompress(self._packed[part]), Landmarks())
        return self._surveyed[part]

    def joined_to(self, rest: bytes) -> bytes:
        """As one update. `rest` holds nothing by this writer."""
        structs, bodies = 0, []
        for update in map(zlib.decompress, self._packed):
            heading = _Heading.of(update)
            structs += heading.structs
            # The last byte is its empty list of deletions.
            bodies.append(update[heading.size : -1])
        reader = Reader(rest, "update")
        return b"".join([_numbers(reader.number() + 1, structs, self.writer, 0), *bodies, rest[reader.at :]])

    def _start_of(self, part: int) -> int:
        if part not in self._starts:
            opening = zlib.decompressobj().decompress(self._packed[part], _LONGEST_HEADING)
            self._starts[part] = _Heading.of(opening).start
        return self._starts[part]


def lacking(replica: Replica, state_vector: bytes) -> bytes:
    """What a copy in this state lacks. pycrdt would hold the GIL while it encoded a whole document."""
    first = FirstUpdate(replica.first_update)
    is_all_its_writer_wrote = read_state(replica.state_vector()).get(first.writer) == first.end
    if is_all_its_writer_wrote and first.writer not in read_state(state_vector):
        return first.joined_to(replica.snapshot(first.state_vector))
    return replica.snapshot(state_vector)


def _numbers(*numbers: int) -> bytes:
    return b"".join(map(write_var_uint, numbers))
