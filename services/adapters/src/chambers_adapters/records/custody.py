"""A whole shelf, as files to hand over, and erased."""

from collections.abc import AsyncIterator, Sequence
from typing import Any

import sqlalchemy as sa

from chambers_adapters.cabinet.contents import pieces_of
from chambers_adapters.records.record import Shelf
from chambers_adapters.records.tables import contents, earlier_versions, passages, pieces, records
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
                content = pieces_of(database, shelf.firm, record.content)
                yield FileStream(f"{record.id}/{name}", media_type, size, content)


def erase(connection: sa.Connection, shelf: Shelf) -> None:
    """Its files' originals in an inbox go too. A copy that another matter holds stays there."""
    of_firm = records.c.firm == shelf.firm
    here = sa.and_(of_firm, records.c.namespace == shelf.namespace, records.c.scope == shelf.scope)
    held = sa.select(records.c.content).where(here, records.c.content.is_not(None)).correlate(None)
    original = sa.and_(of_firm, records.c.scope.startswith(f"{INBOX}/"), records.c.content.in_(held))
    gone = sa.or_(here, original)

    for row in connection.execute(sa.select(records.c.namespace, records.c.id).where(original)).all():
        requests.forget(connection, shelf.firm, Path(row.namespace, INBOX, tuple(row.id.split("/"))))
    requests.forget(connection, shelf.firm, Path(shelf.namespace, shelf.scope))

    shared = sa.select(records.c.content).where(of_firm, ~gone, records.c.content.in_(held)).correlate(None)
    for column in (pieces.c.content, passages.c.content, contents.c.id):
        unshared = column.table.c.firm == shelf.firm, column.in_(held), column.not_in(shared)
        connection.execute(sa.delete(column.table).where(*unshared))
    numbers = sa.select(records.c.number).where(gone).correlate(None)
    search.remove_all(connection, numbers)
    connection.execute(
        earlier_versions.delete().filter_by(firm=shelf.firm).where(earlier_versions.c.number.in_(numbers))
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
