"""A file's bytes and text in the database, in pieces, so that neither is ever held whole."""

import secrets
from collections.abc import AsyncIterator
from itertools import count, islice
from typing import Any

import sqlalchemy as sa

from chambers_adapters.records.tables import contents, passages, pieces, records
from chambers_core.database import Database
from chambers_readers.extraction import Extraction
from chambers_readers.passages import Passage

_PIECE_BYTES = 2**20
_BATCH = 100


def keep(connection: sa.Connection, firm: str, found: Extraction) -> tuple[str, dict[str, Any]]:
    """Store it, and give its id and what a record should say about it."""
    content = secrets.token_hex(16)
    key = {"firm": firm, "content": content}
    connection.execute(contents.insert(), {"firm": firm, "id": content, "words": found.words})
    with found.location.open("rb") as stream:
        for position, data in enumerate(iter(lambda: stream.read(_PIECE_BYTES), b"")):
            connection.execute(pieces.insert(), key | {"position": position, "data": data})
        size = stream.tell()
    rows = (key | each._asdict() for each in found.passages())
    while batch := list(islice(rows, _BATCH)):
        connection.execute(passages.insert(), batch)
    facts = {"media_type": found.media_type, "size": size, "sha256": found.sha256(), "pages": found.pages}
    return content, facts | ({"notice": found.notice} if found.notice else {})


def release(connection: sa.Connection, firm: str, holders: sa.ColumnElement[bool]) -> None:
    """Delete what these records hold, unless another holds it too."""
    held = sa.select(records.c.content).where(holders, records.c.content.is_not(None)).correlate(None)
    others = sa.select(records.c.content).filter_by(firm=firm).where(~holders, records.c.content.in_(held))
    for column in (pieces.c.content, passages.c.content, contents.c.id):
        unshared = column.table.c.firm == firm, column.in_(held), column.not_in(others.correlate(None))
        connection.execute(sa.delete(column.table).where(*unshared))


async def pieces_of(database: Database, firm: str, content: str | None) -> AsyncIterator[bytes]:
    """Each in a transaction of its own, so that a slow download holds no connection."""
    for position in count():
        if (data := await database.read(_piece, firm, content, position)) is None:
            return
        yield data


def passages_from(
    connection: sa.Connection, firm: str, content: str | None, start: tuple[int, int], limit: int
) -> list[Passage]:
    order = (passages.c.page, passages.c.part)
    query = sa.select(*passages.c[Passage._fields]).filter_by(firm=firm, content=content)
    query = query.where(sa.tuple_(*order) >= start).order_by(*order).limit(limit)
    return [Passage(*row) for row in connection.execute(query)]


def _piece(connection: sa.Connection, firm: str, content: str | None, position: int) -> bytes | None:
    query = sa.select(pieces.c.data).filter_by(firm=firm, content=content, position=position)
    data: bytes | None = connection.scalar(query)
    return data
