"""A whole shelf, as files to hand over, and erased."""

from collections.abc import AsyncIterator, Sequence
from typing import Any

import sqlalchemy as sa

from chambers_adapters.records import contents, store
from chambers_adapters.records.record import Shelf
from chambers_adapters.records.tables import earlier_versions, records
from chambers_core import requests, search
from chambers_core.database import Database
from chambers_vfs.kit import File, FileStream, Path

_BATCH = 50

Originals = Sequence[tuple[str, Path]]
"""The inbox files that were filed in a matter, each after the id of whose it is."""


async def exported(
    database: Database, shelf: Shelf, originals: Originals
) -> AsyncIterator[File | FileStream]:
    """`<id>.json` for each record, and beside it `<id>/<name>` for the file that it holds.

    The originals follow under `originals/`. One whose bytes are in the export already says where.
    """
    after, paths_by_digest = "", dict[str, Path]()
    while batch := await database.read(_after, shelf, after):
        for record, earlier in batch:
            path = shelf.path_to(after := record.id)
            yield File.of_json(f"{record.id}.json", _described(path, record, earlier))
            if record.content:
                paths_by_digest[record.fields["sha256"]] = path
                yield _held(database, record, record.id)
    for inbox, record in await database.read(_in_inboxes, shelf, originals):
        path, folder = inbox.path_to(record.id), f"originals/{record.id}"
        facts = _described(path, record, await database.read(_earlier, record))
        if same := paths_by_digest.get(record.fields["sha256"]):
            yield File.of_json(f"{folder}.json", facts | {"same_bytes_as": same})
        else:
            paths_by_digest[record.fields["sha256"]] = path
            yield File.of_json(f"{folder}.json", facts)
            yield _held(database, record, folder)


def erase(connection: sa.Connection, shelf: Shelf, originals: Originals) -> None:
    """The originals in inboxes go too. A copy that another matter holds stays there."""
    firm = shelf.firm
    requests.forget(connection, firm, Path(shelf.namespace, shelf.scope))
    for _, path in originals:
        requests.forget(connection, firm, path)

    in_inboxes = [record.number for _, record in _in_inboxes(connection, shelf, originals)]
    gone = _on(shelf) | records.c.number.in_(in_inboxes)
    contents.release(connection, firm, gone)
    numbers = sa.select(records.c.number).where(gone).correlate(None)
    search.remove_all(connection, numbers)
    connection.execute(
        earlier_versions.delete().filter_by(firm=firm).where(earlier_versions.c.number.in_(numbers))
    )
    connection.execute(records.delete().where(records.c.number.in_(numbers)))


def _in_inboxes(
    connection: sa.Connection, shelf: Shelf, originals: Originals
) -> list[tuple[Shelf, sa.Row[Any]]]:
    """Each with what lies under it. Export and erasure both ask here, so nothing is erased unexported."""
    found: dict[int, tuple[Shelf, sa.Row[Any]]] = {}
    for person, path in originals:
        inbox = Shelf.inbox(shelf.firm, shelf.namespace, person)
        if original := store.find(connection, inbox, "/".join(path.rest)):
            family = [each.id for each in (original, *store.attachments_of(connection, inbox, original))]
            rows = connection.execute(sa.select(records).where(_on(inbox), records.c.id.in_(family)))
            found |= {row.number: (inbox, row) for row in rows}
    return [found[number] for number in sorted(found)]


def _on(shelf: Shelf) -> sa.ColumnElement[bool]:
    return sa.and_(*(records.c[name] == value for name, value in shelf._asdict().items()))


def _after(
    connection: sa.Connection, shelf: Shelf, after: str
) -> list[tuple[sa.Row[Any], Sequence[sa.Row[Any]]]]:
    query = sa.select(records).filter_by(**shelf._asdict()).where(records.c.id > after)
    rows = connection.execute(query.order_by(records.c.id).limit(_BATCH)).all()
    return [(row, _earlier(connection, row)) for row in rows]


def _earlier(connection: sa.Connection, record: sa.Row[Any]) -> Sequence[sa.Row[Any]]:
    if record.version == 1:
        return ()
    query = sa.select(earlier_versions).filter_by(firm=record.firm, number=record.number)
    return connection.execute(query.order_by(earlier_versions.c.version)).all()


def _held(database: Database, record: sa.Row[Any], folder: str) -> FileStream:
    name, media_type, size = (record.fields[each] for each in ("name", "media_type", "size"))
    content = contents.pieces_of(database, record.firm, record.content)
    return FileStream(f"{folder}/{name}", media_type, size, content)


def _described(path: Path, record: sa.Row[Any], earlier: Sequence[sa.Row[Any]]) -> dict[str, object]:
    history = {"earlier_versions": list(map(_version, earlier))} if earlier else {}
    return {"path": path, **_version(record), **history}


def _version(row: sa.Row[Any]) -> dict[str, object]:
    return {"version": row.version, "title": row.title, **row.stamp, "fields": row.fields, "text": row.text}
