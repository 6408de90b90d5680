"""Yjs's v1 encoding, read struct by struct."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from chambers_core.errors import Invalid

GC, DELETED, STRING, FORMAT, TYPE, ANY = 0, 1, 4, 6, 7, 8
XML_ELEMENT, XML_TEXT = 3, 6

_HAS_ORIGIN, _HAS_RIGHT_ORIGIN, _HAS_KEY, _CONTENT = 0x80, 0x40, 0x20, 0x1F
_FIXED_WIDTHS = {127: 0, 126: 0, 121: 0, 120: 0, 124: 4, 123: 8}
_INTEGER, _TEXT, _OBJECT, _ARRAY = 125, 119, 118, 117
_DEEPEST_VALUE = 12
_LARGEST_CLOCK = 2**31
_WIDE = re.compile("[\U00010000-\U0010ffff]")

Clocks = dict[int, int]
"""For each writer, how much it has written."""


ItemId = tuple[int, int]
"""A writer, and a place in what it has written."""


class UnsafeOffsets:
    def __init__(self) -> None:
        self.halfways: set[ItemId] = set()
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

    def is_attribute(self, place: ItemId) -> bool:
        writer, clock = place
        return bisect_right(self._attributes.get(writer, ()), clock) % 2 == 1


def schema_error(what: str) -> Invalid:
    return Invalid(
        f"The update adds {what}, which the schema does not allow; load all of chambersExtensions."
    )


class Struct(NamedTuple):
    writer: int
    start: int
    end: int
    kind: int
    left: ItemId | None = None
    right: ItemId | None = None
    parent: ItemId | str | None = None
    """Given only if it has no neighbour. A root goes by its name."""
    has_key: bool = False
    content: tuple[str, ...] = ()
    """A mark's key and JSON. An element's tag, or nothing for a text."""


class Decoder:
    def __init__(self, data: bytes, what: str) -> None:
        self._data, self.at, self._what = data, 0, what

    def take(self, count: int) -> bytes:
        self.at += count
        if self.at > len(self._data):
            raise self.malformed()
        return self._data[self.at - count : self.at]

    def number(self) -> int:
        number = 0
        for shift in range(0, 56, 7):
            [byte] = self.take(1)
            number |= (byte & 0x7F) << shift
            if byte < 0x80 and number < 2**53:
                return number
        raise self.malformed()

    def clock(self, start: int = 0) -> int:
        if (clock := start + self.number()) >= _LARGEST_CLOCK:
            raise self.malformed()
        return clock

    def text(self) -> str:
        try:
            return self.take(self.number()).decode()
        except UnicodeDecodeError:
            raise self.malformed() from None

    def finish(self) -> None:
        if self.at != len(self._data):
            raise self.malformed()

    def malformed(self) -> Invalid:
        return Invalid(f"The {self._what} is not in Yjs's v1 encoding; send what Yjs gave you, unchanged.")


class UpdateDecoder(Decoder):
    def __init__(self, data: bytes, landmarks: UnsafeOffsets) -> None:
        """The halves of each emoji that is read go into `landmarks`."""
        super().__init__(data, "update")
        self._halfways = landmarks.halfways

    def structs(self) -> Iterator[Struct]:
        """One writer's."""
        count, writer, clock = self.number(), self.number(), self.clock()
        for _ in range(count):
            yield (struct := self._struct(writer, clock))
            clock = struct.end

    def deletions(self) -> Iterator[tuple[int, int, int]]:
        """Each as its writer, its start and its end."""
        for _ in range(self.number()):
            writer = self.number()
            for _ in range(self.number()):
                yield writer, (start := self.clock()), self._end(start)

    def _struct(self, writer: int, start: int) -> Struct:
        [info] = self.take(1)
        if info == GC:
            return Struct(writer, start, self._end(start), GC)
        left = self._id() if info & _HAS_ORIGIN else None
        right = self._id() if info & _HAS_RIGHT_ORIGIN else None
        parent = None
        if not (left or right):
            if (is_root := self.number()) > 1:
                raise self.malformed()
            parent = self.text() if is_root else self._id()
            if info & _HAS_KEY:
                self.text()
        end, content = self._content(kind := info & _CONTENT, writer, start)
        if end == start:
            raise self.malformed()
        return Struct(writer, start, end, kind, left, right, parent, bool(info & _HAS_KEY), content)

    def _content(self, kind: int, writer: int, clock: int) -> tuple[int, tuple[str, ...]]:
        if kind == STRING:
            for wide in _WIDE.finditer(text := self.text()):
                clock += 1
                self._halfways.add((writer, clock + wide.start()))
            return clock + len(text), ()
        if kind == FORMAT:
            return clock + 1, (self.text(), self.text())
        if kind == TYPE:
            if (shape := self.number()) not in (XML_ELEMENT, XML_TEXT):
                raise schema_error("an unknown node")
            return clock + 1, (self.text(),) if shape == XML_ELEMENT else ()
        if kind == ANY:
            for _ in range(count := self.number()):
                self._value(0)
            return clock + count, ()
        if kind == DELETED:
            return self._end(clock), ()
        raise schema_error("content that is not text, a mark or a node")

    def _id(self) -> ItemId:
        return self.number(), self.clock()

    def _end(self, start: int) -> int:
        if (end := self.clock(start)) == start:
            raise self.malformed()
        return end

    def _value(self, depth: int) -> None:
        [kind] = self.take(1)
        if kind in _FIXED_WIDTHS:
            self.take(_FIXED_WIDTHS[kind])
        elif kind == _INTEGER:
            self.number()
        elif kind == _TEXT:
            self.text()
        elif kind in (_OBJECT, _ARRAY) and depth < _DEEPEST_VALUE:
            for _ in range(self.number()):
                if kind == _OBJECT:
                    self.text()
                self._value(depth + 1)
        else:
            raise schema_error("an attribute that is not plain JSON")


def decode_state_vector(state_vector: bytes) -> Clocks:
    reader = Decoder(state_vector or b"\0", "state vector")
    clocks = {reader.number(): reader.clock() for _ in range(reader.number())}
    reader.finish()
    return clocks


def landmarks_of(update: bytes, landmarks: UnsafeOffsets) -> UnsafeOffsets:
    """Add those of an update that pycrdt encoded. A forged one could hide its attributes."""
    reader = UpdateDecoder(update, landmarks)
    for _ in range(reader.number()):
        for struct in reader.structs():
            if struct.has_key:
                landmarks.add_attribute(struct.writer, struct.start, struct.end)
    return landmarks
