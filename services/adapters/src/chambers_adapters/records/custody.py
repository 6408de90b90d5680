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
from chambers_vfs.namespaces import INBOX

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
    """Its files' originals in an inbox go too. A copy that another matter holds stays there."""
    held = sa.select(records.c.content).where(_on(shelf)).correlate(None)
    _remove(connection, shelf.firm, _on(shelf) | (store.in_inboxes(shelf.firm) & records.c.content.in_(held)))
    requests.forget(connection, shelf.firm, Path(shelf.namespace, shelf.scope))
    # What became a document, say, has no copy on this shelf to be found by.
    for person, path in originals:
        inbox, record_id = Shelf.inbox(shelf.firm, shelf.namespace, person), "/".join(path.rest)
        if store.find(connection, inbox, record_id):
            family = (records.c.id + "/").startswith(f"{record_id}/", autoescape=True)
            _remove(connection, shelf.firm, _on(inbox) & family)


def _on(shelf: Shelf) -> sa.ColumnElement[bool]:
    return sa.and_(*(records.c[name] == value for name, value in shelf._asdict().items()))


def _remove(connection: sa.Connection, firm: str, gone: sa.ColumnElement[bool]) -> None:
    uploaded = sa.select(records.c.namespace, records.c.id).where(gone, store.in_inboxes(firm))
    for row in connection.execute(uploaded).all():
        requests.forget(connection, firm, Path(row.namespace, INBOX, tuple(row.id.split("/"))))
    contents.release(connection, firm, gone)
    numbers = sa.select(records.c.number).where(gone).correlate(None)
    search.remove_all(connection, numbers)
    connection.execute(
        earlier_versions.delete().filter_by(firm=firm).where(earlier_versions.c.number.in_(numbers))
    )
    connection.execute(records.delete().where(records.c.number.in_(numbers)))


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
