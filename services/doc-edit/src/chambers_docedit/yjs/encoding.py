"""Decodes Yjs's v1 binary encoding struct by struct, without applying it."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from chambers_core.errors import Invalid

GC, DELETED, STRING, FORMAT, TYPE, ANY = 0, 1, 4, 6, 7, 8
XML_ELEMENT, XML_TEXT = 3, 6
EMPTY_UPDATE = b"\0\0"

_HAS_ORIGIN, _HAS_RIGHT_ORIGIN, _HAS_KEY, _CONTENT = 0x80, 0x40, 0x20, 0x1F
_FIXED_WIDTHS = {127: 0, 126: 0, 121: 0, 120: 0, 124: 4, 123: 8}
_INTEGER, _TEXT, _OBJECT, _ARRAY = 125, 119, 118, 117
_MAX_VALUE_DEPTH = 12
_MAX_CLOCK = 2**31
_NON_BMP = re.compile("[\U00010000-\U0010ffff]")

Clocks = dict[int, int]
"""A decoded state vector: how much each client has written."""
ItemId = tuple[int, int]
"""A client id, and a clock: an offset in what that client has written."""


class Struct(NamedTuple):
    client: int
    start: int
    end: int
    kind: int
    left: ItemId | None = None
    right: ItemId | None = None
    parent: ItemId | str | None = None
    """Set only if the struct has no neighbour. A root is identified by its name."""
    has_key: bool = False
    content: tuple[str, ...] = ()
    """For a mark, its key and JSON. For an element, its tag. Otherwise empty."""


class UnsafeOffsets:
    """Offsets in a Yjs document at which an update can corrupt pycrdt. pycrdt has no API to find them."""

    def __init__(self) -> None:
        self.mid_character: set[ItemId] = set()
        """Yjs counts an emoji as two units, and pycrdt's clocks go wrong if anything comes between them."""
        self._attribute_bounds: defaultdict[int, list[int]] = defaultdict(list)
        """For each client, the start and end of each range of attributes, in order."""

    def scan(self, update: bytes) -> None:
        """Add the offsets of an update that pycrdt encoded. A forged update could hide its attributes."""
        decoder = Decoder(update)
        for _ in range(decoder.read_uint()):
            for struct in decoder.read_structs():
                if struct.has_key:
                    self.add_attribute(struct.client, struct.start, struct.end)
        self.mid_character |= decoder.mid_character

    def add_attribute(self, client: int, start: int, end: int) -> None:
        """Each client's attributes must be added in order. Adding one again changes nothing."""
        bounds = self._attribute_bounds[client]
        if not bounds or start > bounds[-1]:
            bounds += start, end
        else:
            bounds[-1] = max(bounds[-1], end)

    def is_attribute(self, item: ItemId) -> bool:
        client, clock = item
        return bisect_right(self._attribute_bounds.get(client, ()), clock) % 2 == 1


class Decoder:
    """Reads an update or a state vector. `description` names the data in error messages."""

    def __init__(self, data: bytes, description: str = "update") -> None:
        self._data, self.offset, self._description = data, 0, description
        self.mid_character: set[ItemId] = set()
        """The middle of each two-unit character that has been read."""

    def read_bytes(self, count: int) -> bytes:
        self.offset += count
        if self.offset > len(self._data):
            raise self.error()
        return self._data[self.offset - count : self.offset]

    def read_uint(self) -> int:
        number = 0
        for shift in range(0, 56, 7):
            [byte] = self.read_bytes(1)
            number |= (byte & 0x7F) << shift
            if byte < 0x80 and number < 2**53:
                return number
        raise self.error()

    def read_clock(self, start: int = 0) -> int:
        if (clock := start + self.read_uint()) >= _MAX_CLOCK:
            raise self.error()
        return clock

    def read_string(self) -> str:
        try:
            return self.read_bytes(self.read_uint()).decode()
        except UnicodeDecodeError:
            raise self.error() from None

    def expect_end(self) -> None:
        if self.offset != len(self._data):
            raise self.error()

    def error(self) -> Invalid:
        return Invalid(
            f"The {self._description} is not in Yjs's v1 encoding; send what Yjs gave you, unchanged."
        )

    def read_structs(self) -> Iterator[Struct]:
        """Yield the structs of one client."""
        count, client, clock = self.read_uint(), self.read_uint(), self.read_clock()
        for _ in range(count):
            yield (struct := self._read_struct(client, clock))
            clock = struct.end

    def read_deletions(self) -> Iterator[tuple[int, int, int]]:
        """Yield the client, start and end of each deleted range."""
        for _ in range(self.read_uint()):
            client = self.read_uint()
            for _ in range(self.read_uint()):
                yield client, (start := self.read_clock()), self._read_end(start)

    def _read_struct(self, client: int, start: int) -> Struct:
        [info] = self.read_bytes(1)
        if info == GC:
            return Struct(client, start, self._read_end(start), GC)
        left = self._read_id() if info & _HAS_ORIGIN else None
        right = self._read_id() if info & _HAS_RIGHT_ORIGIN else None
        parent = None
        if not (left or right):
            if (is_root := self.read_uint()) > 1:
                raise self.error()
            parent = self.read_string() if is_root else self._read_id()
            if info & _HAS_KEY:
                self.read_string()
        end, content = self._read_content(kind := info & _CONTENT, client, start)
        if end == start:
            raise self.error()
        return Struct(client, start, end, kind, left, right, parent, bool(info & _HAS_KEY), content)

    def _read_content(self, kind: int, client: int, clock: int) -> tuple[int, tuple[str, ...]]:
        if kind == STRING:
            for character in _NON_BMP.finditer(text := self.read_string()):
                clock += 1
                self.mid_character.add((client, clock + character.start()))
            return clock + len(text), ()
        if kind == FORMAT:
            return clock + 1, (self.read_string(), self.read_string())
        if kind == TYPE:
            if (type_id := self.read_uint()) not in (XML_ELEMENT, XML_TEXT):
                raise schema_error("an unknown node")
            return clock + 1, (self.read_string(),) if type_id == XML_ELEMENT else ()
        if kind == ANY:
            for _ in range(count := self.read_uint()):
                self._skip_value(0)
            return clock + count, ()
        if kind == DELETED:
            return self._read_end(clock), ()
        raise schema_error("content that is not text, a mark or a node")

    def _read_id(self) -> ItemId:
        return self.read_uint(), self.read_clock()

    def _read_end(self, start: int) -> int:
        if (end := self.read_clock(start)) == start:
            raise self.error()
        return end

    def _skip_value(self, depth: int) -> None:
        [kind] = self.read_bytes(1)
        if kind in _FIXED_WIDTHS:
            self.read_bytes(_FIXED_WIDTHS[kind])
        elif kind == _INTEGER:
            self.read_uint()
        elif kind == _TEXT:
            self.read_string()
        elif kind in (_OBJECT, _ARRAY) and depth < _MAX_VALUE_DEPTH:
            for _ in range(self.read_uint()):
                if kind == _OBJECT:
                    self.read_string()
                self._skip_value(depth + 1)
        else:
            raise schema_error("an attribute that is not plain JSON")


def decode_state_vector(state_vector: bytes) -> Clocks:
    decoder = Decoder(state_vector or b"\0", "state vector")
    clocks = {decoder.read_uint(): decoder.read_clock() for _ in range(decoder.read_uint())}
    decoder.expect_end()
    return clocks


def schema_error(what: str) -> Invalid:
    return Invalid(
        f"The update adds {what}, which the schema does not allow; load all of chambersExtensions."
    )
