"""Validates an editor's update before pycrdt sees it.

pycrdt applies part of a malformed update, silently keeps one whose dependencies are missing, and can
overflow its stack on deep nesting. So every pushed update is first decoded here, to its end.
"""

import json
from collections.abc import Collection, Iterable
from weakref import WeakKeyDictionary

from chambers_core.errors import Conflict, Invalid, TooLarge
from chambers_docedit.yjs.encoding import (
    ANY,
    DELETED,
    FORMAT,
    GC,
    TYPE,
    Clocks,
    Decoder,
    ItemId,
    Struct,
    UnsafeOffsets,
    UpdateDecoder,
    decode_state_vector,
    schema_error,
)
from chambers_docedit.yjs.first_update import FirstUpdate
from chambers_docedit.yjs.replica import Replica
from chambers_docedit.yjs.schema import MARKS, NODES, mark_name
from chambers_word.tree import DEFINITIONS

MAX_NEW_ELEMENTS = 10_000
"""A paragraph counts as two: the element and its text."""

_MAX_CLIENTS = 100


class _OffsetIndex:
    """Tracks one replica's unsafe offsets, at a cost that does not grow with the document."""

    def __init__(self, replica: Replica) -> None:
        self._first = FirstUpdate(replica.first_update)
        self._later = UnsafeOffsets()
        self._unscanned = replica.journal = [replica.snapshot(self._first.state_vector)]

    def catch_up(self) -> None:
        for update in self._unscanned:
            self._later.scan(update)
        self._unscanned.clear()

    def is_mid_character(self, item: ItemId) -> bool:
        return item in self._offsets_near(*item).mid_character

    def is_attribute(self, item: ItemId) -> bool:
        return self._offsets_near(*item).is_attribute(item)

    def _offsets_near(self, client: int, clock: int) -> UnsafeOffsets:
        in_first_update = client == self._first.client and clock < self._first.end
        return self._first.offsets_near(clock) if in_first_update else self._later


_INDEXES: WeakKeyDictionary[Replica, _OffsetIndex] = WeakKeyDictionary()


def validate_push(replica: Replica, update: bytes) -> None:
    """Refuse an update that is malformed, uses names outside the schema, or depends on missing changes.

    The document is not changed.
    """
    if replica not in _INDEXES:
        _INDEXES[replica] = _OffsetIndex(replica)
    (stored := _INDEXES[replica]).catch_up()
    clocks = decode_state_vector(replica.state_vector())

    decoder = UpdateDecoder(update, new := UnsafeOffsets())
    pending = _read_structs(decoder, replica.document.stories.keys() - {DEFINITIONS})
    deleted = list(decoder.read_deletions())
    decoder.expect_end()

    splits = {(client, clock) for client, *bounds in deleted for clock in bounds}
    for struct in (each for structs in pending.values() for each in structs):
        splits.update(filter(None, (struct.left and (struct.left[0], struct.left[1] + 1), struct.right)))
    if any(map(stored.is_mid_character, splits)) or new.mid_character & {*splits, *clocks.items()}:
        raise Invalid("The update separates the two halves of a character; change whole characters only.")

    _simulate_integration(pending, clocks, stored, new)
    if any(pending.values()) or not _all_exist(clocks, ((client, end - 1) for client, _, end in deleted)):
        raise Conflict(
            "The update depends on changes that the server lacks; watch again, then push them all."
        )


def _read_structs(decoder: UpdateDecoder, stories: Collection[str]) -> dict[int, list[Struct]]:
    """Return each client's structs, last first."""
    if (client_count := decoder.read_uint()) > _MAX_CLIENTS:
        raise TooLarge(f"The update has the changes of over {_MAX_CLIENTS} editors; push only your own.")
    by_client: dict[int, list[Struct]] = {}
    elements = 0
    for _ in range(client_count):
        structs = []
        for struct in decoder.read_structs():
            _check_names(struct, stories, decoder)
            if (elements := elements + (struct.kind == TYPE)) > MAX_NEW_ELEMENTS:
                raise TooLarge(
                    f"The update adds more than {MAX_NEW_ELEMENTS:,} elements; add less at a time."
                )
            structs.append(struct)
        if not structs or structs[0].client in by_client:
            raise decoder.error()
        by_client[structs[0].client] = structs[::-1]
    return by_client


def _check_names(struct: Struct, stories: Collection[str], decoder: Decoder) -> None:
    if isinstance(struct.parent, str) and struct.parent not in stories:
        raise schema_error("something outside the document's own text")
    if struct.kind == TYPE and not all(tag in NODES for tag in struct.content):
        raise schema_error("an unknown node")
    if struct.kind == FORMAT:
        key, attrs = struct.content
        if mark_name(key) not in MARKS:
            raise schema_error("an unknown mark")
        try:
            value = json.loads(attrs, parse_constant=int)
            json.dumps(value, ensure_ascii=False).encode()
        except (ValueError, RecursionError):
            raise decoder.error() from None
        if not isinstance(value, dict | None):
            raise schema_error("a mark whose attributes are not an object")


def _simulate_integration(
    pending: dict[int, list[Struct]], clocks: Clocks, stored: _OffsetIndex, new: UnsafeOffsets
) -> None:
    """Remove structs from `pending` in dependency order, as Yjs would apply them, and advance `clocks`.

    Structs whose dependencies are missing or circular stay in `pending`.
    """
    progressed = True
    while progressed:
        progressed = False
        for client, structs in pending.items():
            while structs and _all_exist(clocks, _dependencies(structs[-1])):
                struct, progressed = structs.pop(), True
                if struct.end <= (clock := clocks.get(client, 0)):
                    continue
                # If part of a struct is stored already, the rest follows that part.
                neighbours = [(client, clock - 1)] if struct.start < clock else [struct.left, struct.right]
                next_to_attribute = any(
                    stored.is_attribute(each) or new.is_attribute(each) for each in neighbours if each
                )
                if next_to_attribute or (struct.has_key and struct.parent):
                    if struct.kind not in (ANY, DELETED, GC):
                        raise schema_error("text, a mark or a node as an attribute's value")
                    new.add_attribute(client, clock, struct.end)
                clocks[client] = struct.end


def _dependencies(struct: Struct) -> list[ItemId]:
    others = [each for each in (struct.left, struct.right, struct.parent) if isinstance(each, tuple)]
    return [(struct.client, struct.start - 1), *others]


def _all_exist(clocks: Clocks, items: Iterable[ItemId]) -> bool:
    return all(clocks.get(client, 0) > clock for client, clock in items)
