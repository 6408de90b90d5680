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


async def exported(database: Database, shelf: Shelf) -> AsyncIterator[File | FileStream]:
    """`<id>.json` for each record, and beside it `<id>/<name>` for the file that it holds."""
    after = ""
    while batch := await database.read(_after, shelf, after):
        for record, earlier in batch:
            history = {"earlier_versions": list(map(_version, earlier))} if earlier else {}
            path = {"path": shelf.path_to(after := record.id)}
            yield File.of_json(f"{record.id}.json", path | _version(record) | history)
            if record.content:
                name, media_type, size = (record.fields[each] for each in ("name", "media_type", "size"))
                content = contents.pieces_of(database, shelf.firm, record.content)
                yield FileStream(f"{record.id}/{name}", media_type, size, content)


def erase(connection: sa.Connection, shelf: Shelf, originals: Sequence[tuple[str, Path]]) -> None:
    """The originals in inboxes go too. A copy that another matter holds stays there."""
    firm, in_inboxes = shelf.firm, list[int]()
    requests.forget(connection, firm, Path(shelf.namespace, shelf.scope))
    for person, path in originals:
        inbox = Shelf.inbox(firm, shelf.namespace, person)
        if original := store.find(connection, inbox, "/".join(path.rest)):
            family = [each.id for each in (original, *store.attachments_of(connection, inbox, original))]
            query = sa.select(records.c.number).where(_on(inbox), records.c.id.in_(family))
            in_inboxes += connection.scalars(query)
        requests.forget(connection, firm, path)

    gone = _on(shelf) | records.c.number.in_(in_inboxes)
    contents.release(connection, firm, gone)
    numbers = sa.select(records.c.number).where(gone).correlate(None)
    search.remove_all(connection, numbers)
    connection.execute(
        earlier_versions.delete().filter_by(firm=firm).where(earlier_versions.c.number.in_(numbers))
    )
    connection.execute(records.delete().where(records.c.number.in_(numbers)))


def _on(shelf: Shelf) -> sa.ColumnElement[bool]:
    return sa.and_(*(records.c[name] == value for name, value in shelf._asdict().items()))


def _after(
    connection: sa.Connection, shelf: Shelf, after: str
) -> list[tuple[sa.Row[Any], Sequence[sa.Row[Any]]]]:
    query = sa.select(records).filter_by(**shelf._asdict()).where(records.c.id > after)
    earlier = sa.select(earlier_versions).filter_by(firm=shelf.firm).order_by(earlier_versions.c.version)
    return [
        (row, connection.execute(earlier.filter_by(number=row.number)).all() if row.version > 1 else ())
        for row in connection.execute(query.order_by(records.c.id).limit(_BATCH)).all()
    ]


def _version(row: sa.Row[Any]) -> dict[str, object]:
    return {"version": row.version, "title": row.title, **row.stamp, "fields": row.fields, "text": row.text}
