"""Reads a pushed Yjs update without applying it.

pycrdt applies part of a malformed update, keeps one that lacks its dependencies without a word, and can
overflow its stack on deep nesting. So nothing reaches it that has not first been read here to the end.
"""

import json
import re
from collections.abc import Collection, Mapping

from chambers_core.errors import Conflict, Invalid, TooLarge
from chambers_docedit.model.mark_keys import mark_name
from chambers_docedit.model.schema import MARKS, NODES

MOST_NEW_ELEMENTS = 10_000
"""A paragraph counts as two: itself and its text."""

_GC, _DELETED, _STRING, _FORMAT, _TYPE, _ANY = 0, 1, 4, 6, 7, 8
_XML_ELEMENT, _XML_TEXT = 3, 6
_HAS_ORIGIN, _HAS_RIGHT_ORIGIN, _HAS_KEY, _CONTENT = 0x80, 0x40, 0x20, 0x1F
_FIXED_WIDTHS = {127: 0, 126: 0, 121: 0, 120: 0, 124: 4, 123: 8}
_INTEGER, _TEXT, _OBJECT, _ARRAY = 125, 119, 118, 117
_DEEPEST_VALUE = 12
_MOST_WRITERS = 100
_LARGEST_CLOCK = 2**31
_WIDE = re.compile("[\U00010000-\U0010ffff]")

Clocks = dict[int, int]
"""For each writer, how much it has written."""


def read_state(state_vector: bytes) -> Clocks:
    reader = _Reader(state_vector or b"\0", "state vector")
    clocks = {reader.number(): reader.clock() for _ in range(reader.number())}
    reader.finish()
    return clocks


def vet(update: bytes, state: Mapping[int, int], stories: Collection[str]) -> None:
    """Refuse an update that is malformed, names what the schema lacks, or rests on what `state` lacks."""
    _Update(update, state, stories).read()


def outside_schema(what: str) -> Invalid:
    return Invalid(
        f"The update adds {what}, which the schema does not allow; load all of chambersExtensions."
    )


class _Reader:
    def __init__(self, data: bytes, what: str) -> None:
        self._data, self._at, self._what = data, 0, what

    def take(self, count: int) -> bytes:
        self._at += count
        if self._at > len(self._data):
            raise self.malformed()
        return self._data[self._at - count : self._at]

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
        if self._at != len(self._data):
            raise self.malformed()

    def malformed(self) -> Invalid:
        return Invalid(f"The {self._what} is not in Yjs's v1 encoding; send what Yjs gave you, unchanged.")


class _Update(_Reader):
    def __init__(self, data: bytes, state: Mapping[int, int], stories: Collection[str]) -> None:
        super().__init__(data, "update")
        self._known = dict(state)
        self._stories = stories
        self._elements = 0
        self._needs: list[tuple[int, int]] = []
        # Yjs counts an emoji as two, and pycrdt's clocks go wrong if anything comes between them.
        self._cuts: set[tuple[int, int]] = set()
        self._halfways: set[tuple[int, int]] = set()

    def read(self) -> None:
        # Each struct, as its writer, its end, and the clocks that must be reached before it can be placed.
        waiting: dict[int, list[tuple[int, list[tuple[int, int]]]]] = {}
        if (writers := self.number()) > _MOST_WRITERS:
            raise TooLarge(f"The update has the changes of over {_MOST_WRITERS} editors; push only your own.")
        for _ in range(writers):
            count, writer, clock = self.number(), self.number(), self.clock()
            if writer in waiting:
                raise self.malformed()
            structs = waiting[writer] = []
            for _ in range(count):
                self._needs = [(writer, clock)]
                clock = self._struct(writer, clock)
                structs.append((clock, self._needs))
            structs.reverse()
        deleted = []
        for _ in range(self.number()):
            writer = self.number()
            for _ in range(self.number()):
                deleted.append((writer, self._end(start := self.clock())))
                self._cuts.add((writer, start))
        self.finish()
        if not self._halfways.isdisjoint([*self._cuts, *deleted, *self._known.items()]):
            raise Invalid("The update parts the two halves of a character; change whole characters only.")
        self._place(waiting)
        if any(waiting.values()) or not self._reached(deleted):
            raise Conflict(
                "The update rests on changes that the server lacks; watch again, then push them all."
            )

    def _place(self, waiting: dict[int, list[tuple[int, list[tuple[int, int]]]]]) -> None:
        """In any order that works, which a ring of structs that each need the next does not have."""
        moved = True
        while moved:
            moved = False
            for writer, structs in waiting.items():
                while structs and self._reached(structs[-1][1]):
                    self._known[writer] = max(self._known.get(writer, 0), structs.pop()[0])
                    moved = True

    def _reached(self, needs: list[tuple[int, int]]) -> bool:
        return all(self._known.get(writer, 0) >= clock for writer, clock in needs)

    def _struct(self, writer: int, clock: int) -> int:
        [info] = self.take(1)
        if info == _GC:
            return self._end(clock)
        for flag in (_HAS_ORIGIN, _HAS_RIGHT_ORIGIN):
            if info & flag:
                self._need()
                other, reached = self._needs[-1]
                self._cuts.add((other, reached - (flag == _HAS_RIGHT_ORIGIN)))
        if not info & (_HAS_ORIGIN | _HAS_RIGHT_ORIGIN):
            self._parent()
            if info & _HAS_KEY:
                self.text()
        if info & _CONTENT == _STRING:
            return self._string(writer, clock)
        return self._end(clock) if info & _CONTENT == _DELETED else clock + self._content(info & _CONTENT)

    def _string(self, writer: int, clock: int) -> int:
        if not (text := self.text()):
            raise self.malformed()
        for wide in _WIDE.finditer(text):
            clock += 1
            self._halfways.add((writer, clock + wide.start()))
        return clock + len(text)

    def _end(self, start: int) -> int:
        if (end := self.clock(start)) == start:
            raise self.malformed()
        return end

    def _need(self) -> None:
        self._needs.append((self.number(), self.clock() + 1))

    def _parent(self) -> None:
        if (is_root := self.number()) > 1:
            raise self.malformed()
        if not is_root:
            self._need()
        elif self.text() not in self._stories:
            raise outside_schema("something beside the document's own text")

    def _content(self, kind: int) -> int:
        length = 1
        if kind == _FORMAT:
            self._format()
        elif kind == _TYPE:
            self._element()
        elif kind == _ANY:
            for _ in range(length := self.number()):
                self._value(0)
        else:
            raise outside_schema("content that is not text, a mark or a node")
        if not length:
            raise self.malformed()
        return length

    def _format(self) -> None:
        if mark_name(self.text()) not in MARKS:
            raise outside_schema("an unknown mark")
        try:
            value = json.loads(self.text(), parse_constant=int)
            json.dumps(value, ensure_ascii=False).encode()
        except (ValueError, RecursionError):
            raise self.malformed() from None
        if not isinstance(value, dict | None):
            raise outside_schema("a mark whose attributes are not an object")

    def _element(self) -> None:
        kind = self.number()
        if kind != _XML_TEXT and not (kind == _XML_ELEMENT and self.text() in NODES):
            raise outside_schema("an unknown node")
        self._elements += 1
        if self._elements > MOST_NEW_ELEMENTS:
            raise TooLarge(f"The update adds more than {MOST_NEW_ELEMENTS:,} elements; add less at a time.")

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
            raise outside_schema("an attribute that is not plain JSON")
