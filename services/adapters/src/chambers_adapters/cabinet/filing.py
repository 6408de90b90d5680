"""Puts files on shelves. An email's attachments stand after it, at `<its id>/1`, `<its id>/2` and so on."""

from collections.abc import Iterator
from dataclasses import replace

import sqlalchemy as sa

from chambers_adapters.records import contents, store
from chambers_adapters.records.record import Record, Shelf, new_id, place_of, stamp_of
from chambers_core.errors import Invalid
from chambers_readers.extraction import Extraction
from chambers_vfs.callers import Caller
from chambers_vfs.paths import Path


def record_for(connection: sa.Connection, caller: Caller, found: Extraction) -> Record:
    """Store one file's content, and give a record of it that is on no shelf yet."""
    content, facts = contents.keep(connection, caller.person.firm, found)
    return Record(found.name, {"name": found.name} | facts, stamp_of(caller), content=content)


def file_away(connection: sa.Connection, caller: Caller, shelf: Shelf, upload: Extraction) -> Record:
    def family(found: Extraction, record_id: str) -> Iterator[Record]:
        record = replace(record_for(connection, caller, found), id=record_id)
        if found.attachments:
            record.fields["attachments"] = len(found.attachments)
        yield record
        for number, attachment in enumerate(found.attachments, 1):
            yield from family(attachment, f"{record_id}/{number}")

    return _shelve(connection, shelf, list(family(upload, new_id())))


def copy(connection: sa.Connection, caller: Caller, source: Path, shelf: Shelf) -> Record:
    """The copy shares its source's content, which never changes."""
    original, copy_id = held_here(connection, caller, source), new_id()
    family = [original, *store.attachments_of(connection, Shelf.of(caller, source), original)]
    copies = [
        replace(each, id=copy_id + each.id.removeprefix(original.id), version=1, stamp=stamp_of(caller))
        for each in family
    ]
    return _shelve(connection, shelf, copies)


def held_here(connection: sa.Connection, caller: Caller, source: Path) -> Record:
    """The file at a path that a body names, and that the gateway has let the caller read."""
    record = store.get(connection, Shelf.of(caller, source), source.rest)
    if record.content is None:
        raise Invalid(f"{source.namespace} holds no files; read it and put its text in the body instead.")
    return record


def _shelve(connection: sa.Connection, shelf: Shelf, family: list[Record]) -> Record:
    now = place_of()
    store.add(connection, shelf, [replace(each, place=now + at) for at, each in enumerate(family)])
    return family[0]
