"""A document's first update, which is nearly all of a long contract, read only as far as it is needed.

It is a bundle of small updates. One writer made them, each carries on from the last, and none deletes.
"""

import struct
import zlib
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from pycrdt import write_var_uint

from chambers_docedit.yjs.encoding import (
    Decoder,
    UnsafeOffsets,
    UpdateDecoder,
    decode_state_vector,
    landmarks_of,
)

_LONGEST_HEADING = 32


class _Heading(NamedTuple):
    structs: int
    writer: int
    start: int
    size: int
    """Of the heading itself, in bytes."""

    @classmethod
    def of(cls, update: bytes) -> "_Heading":
        reader = Decoder(update, "update")
        _, structs, writer, start = (reader.number() for _ in range(4))
        return cls(structs, writer, start, reader.at)


class FirstUpdate:
    def __init__(self, stored: bytes) -> None:
        self._packed = packed_in(stored)
        self._surveyed: dict[int, UnsafeOffsets] = {}
        self._starts: dict[int, int] = {}
        self.writer = self.end = 0
        if self._packed:
            reader = UpdateDecoder(zlib.decompress(self._packed[-1]), UnsafeOffsets())
            reader.number()
            *_, last = reader.structs()
            self.writer, self.end = last.writer, last.end

    @property
    def state_vector(self) -> bytes:
        return _numbers(1, self.writer, self.end)

    def landmarks_around(self, clock: int) -> UnsafeOffsets:
        part = bisect_right(range(len(self._packed)), clock, key=self._start_of) - 1
        if part not in self._surveyed:
            self._surveyed[part] = landmarks_of(zlib.decompress(self._packed[part]), UnsafeOffsets())
        return self._surveyed[part]

    def joined_to(self, rest: bytes) -> bytes:
        """As one update. `rest` holds nothing by this writer."""
        structs, bodies = 0, []
        for update in map(zlib.decompress, self._packed):
            heading = _Heading.of(update)
            structs += heading.structs
            # The last byte is its empty list of deletions.
            bodies.append(update[heading.size : -1])
        reader = Decoder(rest, "update")
        return b"".join([_numbers(reader.number() + 1, structs, self.writer, 0), *bodies, rest[reader.at :]])

    def _start_of(self, part: int) -> int:
        if part not in self._starts:
            opening = zlib.decompressobj().decompress(self._packed[part], _LONGEST_HEADING)
            self._starts[part] = _Heading.of(opening).start
        return self._starts[part]


def missing_update(replica: Any, state_vector: bytes) -> bytes:
    """What a copy in this state lacks. pycrdt would hold the GIL while it encoded a whole document."""
    first = FirstUpdate(replica.first_update)
    is_all_its_writer_wrote = decode_state_vector(replica.state_vector()).get(first.writer) == first.end
    if is_all_its_writer_wrote and first.writer not in decode_state_vector(state_vector):
        return first.joined_to(replica.snapshot(first.state_vector))
    return bytes(replica.snapshot(state_vector))


def _numbers(*numbers: int) -> bytes:
    return b"".join(map(write_var_uint, numbers))


# No Yjs update begins with a number this long.
_MARK = b"\xff" * 12
_SIZE = struct.Struct(">Q")


def bundled(updates: Sequence[bytes]) -> bytes:
    packed = (zlib.compress(update, 1) for update in updates)
    size = _SIZE.pack(sum(map(len, updates)))
    return b"".join([_MARK, size, *(_SIZE.pack(len(each)) + each for each in packed)])


def updates_in(stored: bytes) -> Iterable[bytes]:
    """Those of a bundle, or else the one that it is."""
    return map(zlib.decompress, packed_in(stored)) if stored.startswith(_MARK) else [stored]


def packed_in(stored: bytes) -> list[memoryview]:
    """Those of a bundle, each still compressed. Anything else has none."""
    packed, end = [], len(_MARK) + _SIZE.size
    while stored.startswith(_MARK) and end < len(stored):
        start = end + _SIZE.size
        end = start + _SIZE.unpack_from(stored, end)[0]
        packed.append(memoryview(stored)[start:end])
    return packed


def unpacked_size(stored: bytes) -> int:
    return _SIZE.unpack_from(stored, len(_MARK))[0] if stored.startswith(_MARK) else len(stored)
