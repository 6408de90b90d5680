"""Reads a pushed Yjs update without applying it.

pycrdt applies part of a malformed update, keeps one that lacks its dependencies without a word, and can
overflow its stack on deep nesting. So nothing reaches it that has not first been read here to the end.
"""

import json
from collections.abc import Collection, Iterable, Mapping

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
    schema_error,
)
from chambers_docedit.yjs.schema import MARKS, NODES, mark_name
from chambers_docedit.yjs.survey import Survey

MAX_NEW_ELEMENTS = 10_000
"""A paragraph counts as two: itself and its text."""

_MOST_WRITERS = 100


def vet(update: bytes, state: Mapping[int, int], stories: Collection[str], stored: Survey) -> int:
    """Refuse an update that is malformed, names what the schema lacks, or rests on what `state` lacks.

    Returns how many characters, marks and nodes it deletes, counting those that had gone already.
    """
    reader = UpdateDecoder(update, new := UnsafeOffsets())
    waiting = _structs(reader, stories)
    deleted = list(reader.deletions())
    reader.finish()

    cuts = {(writer, clock) for writer, *ends in deleted for clock in ends}
    for struct in (each for structs in waiting.values() for each in structs):
        cuts.update(filter(None, (struct.left and (struct.left[0], struct.left[1] + 1), struct.right)))
    if any(map(stored.is_halfway, cuts)) or not new.halfways.isdisjoint([*cuts, *state.items()]):
        raise Invalid("The update parts the two halves of a character; change whole characters only.")

    known = _place(waiting, dict(state), stored, new)
    if any(waiting.values()) or not _exist(known, ((writer, end - 1) for writer, _, end in deleted)):
        raise Conflict("The update rests on changes that the server lacks; watch again, then push them all.")
    return sum(end - start for _, start, end in deleted)


def _structs(reader: UpdateDecoder, stories: Collection[str]) -> dict[int, list[Struct]]:
    """Each writer's, last first."""
    if (writers := reader.number()) > _MOST_WRITERS:
        raise TooLarge(f"The update has the changes of over {_MOST_WRITERS} editors; push only your own.")
    found: dict[int, list[Struct]] = {}
    elements = 0
    for _ in range(writers):
        structs = []
        for struct in reader.structs():
            _check_names(struct, stories, reader)
            if (elements := elements + (struct.kind == TYPE)) > MAX_NEW_ELEMENTS:
                raise TooLarge(
                    f"The update adds more than {MAX_NEW_ELEMENTS:,} elements; add less at a time."
                )
            structs.append(struct)
        if not structs or structs[0].writer in found:
            raise reader.malformed()
        found[structs[0].writer] = structs[::-1]
    return found


def _check_names(struct: Struct, stories: Collection[str], reader: Decoder) -> None:
    if isinstance(struct.parent, str) and struct.parent not in stories:
        raise schema_error("something beside the document's own text")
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
            raise reader.malformed() from None
        if not isinstance(value, dict | None):
            raise schema_error("a mark whose attributes are not an object")


def _place(waiting: dict[int, list[Struct]], known: Clocks, stored: Survey, new: UnsafeOffsets) -> Clocks:
    """In any order that works, which a ring of structs that each need the next does not have."""
    moved = True
    while moved:
        moved = False
        for writer, structs in waiting.items():
            while structs and _exist(known, _needs(structs[-1])):
                struct, moved = structs.pop(), True
                if struct.end <= (reached := known.get(writer, 0)):
                    continue
                # Of a struct that is partly stored, the rest follows on from that part.
                beside = [(writer, reached - 1)] if struct.start < reached else [struct.left, struct.right]
                is_beside_one = any(
                    stored.is_attribute(each) or new.is_attribute(each) for each in beside if each
                )
                if is_beside_one or (struct.has_key and struct.parent):
                    if struct.kind not in (ANY, DELETED, GC):
                        raise schema_error("text, a mark or a node as an attribute's value")
                    new.add_attribute(writer, reached, struct.end)
                known[writer] = struct.end
    return known


def _needs(struct: Struct) -> list[ItemId]:
    others = [each for each in (struct.left, struct.right, struct.parent) if isinstance(each, tuple)]
    return [(struct.writer, struct.start - 1), *others]


def _exist(known: Clocks, ids: Iterable[ItemId]) -> bool:
    return all(known.get(writer, 0) > clock for writer, clock in ids)
