"""Adds files to collections. An email's attachments follow it, at `<its id>/1`, `<its id>/2` and so on."""

from collections.abc import Iterator
from dataclasses import replace

import sqlalchemy as sa

from chambers_adapters.records import contents, store
from chambers_adapters.records.record import Record, RecordCollection, new_id, new_stamp, newest_first
from chambers_core.errors import Invalid
from chambers_readers.extraction import Extraction
from chambers_vfs.kit import Call
from chambers_vfs.paths import Path


def store_content(connection: sa.Connection, call: Call, extraction: Extraction) -> Record:
    """Stores one file's content, and returns a record for it that is in no collection yet."""
    content, fields = contents.add(connection, call.firm, extraction)
    return Record(
        extraction.name, {"name": extraction.name} | fields, new_stamp(call.caller), content=content
    )


def add_file(
    connection: sa.Connection, call: Call, collection: RecordCollection, upload: Extraction
) -> Record:
    def with_attachments(extraction: Extraction, record_id: str) -> Iterator[Record]:
        record = replace(store_content(connection, call, extraction), id=record_id)
        if extraction.attachments:
            record.fields["attachments"] = len(extraction.attachments)
        yield record
        for number, attachment in enumerate(extraction.attachments, 1):
            yield from with_attachments(attachment, f"{record_id}/{number}")

    return _add_in_order(connection, collection, list(with_attachments(upload, new_id())))


def copy_file(connection: sa.Connection, call: Call, source: Path, collection: RecordCollection) -> Record:
    """The copy shares its source's content, whose bytes never change."""
    original, copy_id = get_file(connection, call, source), new_id()
    attachments = store.list_attachments(connection, RecordCollection.of(call, source), original)
    copies = [
        replace(each, id=copy_id + each.id.removeprefix(original.id), version=1, stamp=new_stamp(call.caller))
        for each in (original, *attachments)
    ]
    return _add_in_order(connection, collection, copies)


def get_file(connection: sa.Connection, call: Call, source: Path) -> Record:
    """Gets the file at a path that the call's body names. The gateway has checked that it may be read."""
    record = store.get(connection, RecordCollection.of(call, source), source.rest)
    if record.content is None:
        raise Invalid(f"{source.namespace} holds no files; read it and put its text in the body instead.")
    return record


def _add_in_order(connection: sa.Connection, collection: RecordCollection, records: list[Record]) -> Record:
    now = newest_first()
    store.add(
        connection, collection, [replace(each, place=now + index) for index, each in enumerate(records)]
    )
    return records[0]
