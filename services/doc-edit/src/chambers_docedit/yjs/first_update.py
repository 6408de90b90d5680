"""A document's first update, which is stored as a bundle of small compressed updates.

The first update holds nearly all of a long contract. pycrdt holds the GIL while it applies or encodes an
update, so handling it in one call would stall every other request.
"""

import struct
import zlib
from bisect import bisect_right
from collections.abc import Iterable, Sequence

from pycrdt import write_var_uint

from chambers_docedit.yjs.encoding import Decoder, UnsafeOffsets

# Identifies a bundle. No Yjs update begins with a number this long.
_MAGIC = b"\xff" * 12
_SIZE = struct.Struct(">Q")
_MAX_HEADER_BYTES = 32


def pack_bundle(updates: Sequence[bytes]) -> bytes:
    parts = (zlib.compress(update, 1) for update in updates)
    size = _SIZE.pack(sum(map(len, updates)))
    return b"".join([_MAGIC, size, *(_SIZE.pack(len(part)) + part for part in parts)])


def unpack_bundle(stored: bytes) -> Iterable[bytes]:
    """Return the updates in a bundle. A plain update is treated as a bundle of one."""
    return map(zlib.decompress, _split_bundle(stored)) if stored.startswith(_MAGIC) else [stored]


def unpacked_size(stored: bytes) -> int:
    return _SIZE.unpack_from(stored, len(_MAGIC))[0] if stored.startswith(_MAGIC) else len(stored)


class FirstUpdate:
    """Reads a bundle, and decompresses only the parts that are needed.

    One client wrote all the parts, each part continues from the previous one, and none deletes anything.
    """

    def __init__(self, stored: bytes) -> None:
        self._parts = _split_bundle(stored)
        self._offsets: dict[int, UnsafeOffsets] = {}
        self._starts: dict[int, int] = {}
        self.client = self.end = 0
        if self._parts:
            decoder = Decoder(zlib.decompress(self._parts[-1]))
            decoder.read_uint()
            *_, last = decoder.read_structs()
            self.client, self.end = last.client, last.end

    @property
    def state_vector(self) -> bytes:
        return _encode_uints(1, self.client, self.end)

    def offsets_near(self, clock: int) -> UnsafeOffsets:
        """Return the unsafe offsets of the part that contains this clock."""
        index = bisect_right(range(len(self._parts)), clock, key=self._start_of) - 1
        if index not in self._offsets:
            offsets = UnsafeOffsets()
            offsets.scan(zlib.decompress(self._parts[index]))
            self._offsets[index] = offsets
        return self._offsets[index]

    def merge(self, later: bytes) -> bytes:
        """Join all the parts and `later` into one update. `later` must hold nothing by the same client."""
        struct_count, bodies = 0, []
        for update in map(zlib.decompress, self._parts):
            count, _, offset = _read_header(update)
            struct_count += count
            # The last byte is the part's empty list of deletions.
            bodies.append(update[offset:-1])
        decoder = Decoder(later)
        prefix = _encode_uints(decoder.read_uint() + 1, struct_count, self.client, 0)
        return b"".join([prefix, *bodies, later[decoder.offset :]])

    def _start_of(self, index: int) -> int:
        if index not in self._starts:
            prefix = zlib.decompressobj().decompress(self._parts[index], _MAX_HEADER_BYTES)
            _, self._starts[index], _ = _read_header(prefix)
        return self._starts[index]


def _read_header(update: bytes) -> tuple[int, int, int]:
    """Return a part's number of structs, its first clock, and the offset at which its structs begin."""
    decoder = Decoder(update)
    _client_count, struct_count, _client, start = (decoder.read_uint() for _ in range(4))
    return struct_count, start, decoder.offset


def _split_bundle(stored: bytes) -> list[memoryview]:
    """Return a bundle's parts, still compressed. A plain update has none."""
    parts, end = [], len(_MAGIC) + _SIZE.size
    while stored.startswith(_MAGIC) and end < len(stored):
        start = end + _SIZE.size
        end = start + _SIZE.unpack_from(stored, end)[0]
        parts.append(memoryview(stored)[start:end])
    return parts


def _encode_uints(*numbers: int) -> bytes:
    return b"".join(map(write_var_uint, numbers))
