"""A document's first update, kept as many small ones.

pycrdt holds the GIL for the whole of an update, which for a long contract would stall every other call.
"""

import struct
import zlib
from collections.abc import Iterable, Sequence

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
