"""Exports and erases a whole collection."""

from collections.abc import AsyncIterator, Sequence
from typing import Any

import sqlalchemy as sa

from chambers_adapters.records import contents, store
from chambers_adapters.records.record import RecordCollection
from chambers_adapters.records.tables import earlier_versions, records
from chambers_core import requests, search
from chambers_core.database import Database
from chambers_vfs.kit import File, FileStream, Path

_BATCH = 50

Originals = Sequence[tuple[str, Path]]
"""The inbox files that were copied into a matter, each as its owner's id and its path."""


async def export_collection(
    database: Database, collection: RecordCollection, originals: Originals
) -> AsyncIterator[File | FileStream]:
    """Yields `<id>.json` for each record, and `<id>/<name>` for its file if it has one.

    The originals follow under `originals/`. If one's bytes are already in the export, its JSON says where.
    """
    after, paths_by_digest = "", dict[str, Path]()
    while batch := await database.read(_list_batch, collection, after):
        for record, earlier in batch:
            path = collection.path_to(after := record.id)
            yield File.of_json(f"{record.id}.json", _describe(path, record, earlier))
            if record.content:
                paths_by_digest[record.fields["sha256"]] = path
                yield _file_stream(database, record, record.id)
    for inbox, record in await database.read(_list_originals, collection, originals):
        path, folder = inbox.path_to(record.id), f"originals/{record.id}"
        facts = _describe(path, record, await database.read(_list_earlier, record))
        if same := paths_by_digest.get(record.fields["sha256"]):
            yield File.of_json(f"{folder}.json", facts | {"same_bytes_as": same})
        else:
            paths_by_digest[record.fields["sha256"]] = path
            yield File.of_json(f"{folder}.json", facts)
            yield _file_stream(database, record, folder)


def erase_collection(connection: sa.Connection, collection: RecordCollection, originals: Originals) -> None:
    """Erases the originals in inboxes too. A copy in another matter stays."""
    firm = collection.firm
    requests.forget(connection, firm, Path(collection.namespace, collection.scope))
    for _, path in originals:
        requests.forget(connection, firm, path)

    in_inboxes = [record.number for _, record in _list_originals(connection, collection, originals)]
    erased = _in_collection(collection) | records.c.number.in_(in_inboxes)
    contents.delete_unshared(connection, firm, erased)
    numbers = sa.select(records.c.number).where(erased).correlate(None)
    search.remove_all(connection, numbers)
    connection.execute(
        earlier_versions.delete().filter_by(firm=firm).where(earlier_versions.c.number.in_(numbers))
    )
    connection.execute(records.delete().where(records.c.number.in_(numbers)))


def _list_originals(
    connection: sa.Connection, collection: RecordCollection, originals: Originals
) -> list[tuple[RecordCollection, sa.Row[Any]]]:
    """Includes their attachments. Export and erasure both use this, so nothing is erased unexported."""
    found: dict[int, tuple[RecordCollection, sa.Row[Any]]] = {}
    for person, path in originals:
        inbox = RecordCollection.inbox(collection.firm, collection.namespace, person)
        if original := store.find(connection, inbox, "/".join(path.rest)):
            ids = [each.id for each in (original, *store.list_attachments(connection, inbox, original))]
            rows = connection.execute(sa.select(records).where(_in_collection(inbox), records.c.id.in_(ids)))
            found |= {row.number: (inbox, row) for row in rows}
    return [found[number] for number in sorted(found)]


def _in_collection(collection: RecordCollection) -> sa.ColumnElement[bool]:
    return sa.and_(*(records.c[name] == value for name, value in collection._asdict().items()))


def _list_batch(
    connection: sa.Connection, collection: RecordCollection, after: str
) -> list[tuple[sa.Row[Any], Sequence[sa.Row[Any]]]]:
    query = sa.select(records).filter_by(**collection._asdict()).where(records.c.id > after)
    rows = connection.execute(query.order_by(records.c.id).limit(_BATCH)).all()
    return [(row, _list_earlier(connection, row)) for row in rows]


def _list_earlier(connection: sa.Connection, record: sa.Row[Any]) -> Sequence[sa.Row[Any]]:
    if record.version == 1:
        return ()
    query = sa.select(earlier_versions).filter_by(firm=record.firm, number=record.number)
    return connection.execute(query.order_by(earlier_versions.c.version)).all()


def _file_stream(database: Database, record: sa.Row[Any], folder: str) -> FileStream:
    name, media_type, size = (record.fields[each] for each in ("name", "media_type", "size"))
    content = contents.stream_bytes(database, record.firm, record.content)
    return FileStream(f"{folder}/{name}", media_type, size, content)


def _describe(path: Path, record: sa.Row[Any], earlier: Sequence[sa.Row[Any]]) -> dict[str, object]:
    history = {"earlier_versions": list(map(_describe_version, earlier))} if earlier else {}
    return {"path": path, **_describe_version(record), **history}


def _describe_version(row: sa.Row[Any]) -> dict[str, object]:
    return {"version": row.version, "title": row.title, **row.stamp, "fields": row.fields, "text": row.text}
