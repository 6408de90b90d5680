"""A file's bytes and text in the database, in pieces, so that neither is ever held whole."""

import hashlib
from collections.abc import AsyncIterator
from itertools import count, islice
from typing import Any

import sqlalchemy as sa

from chambers_adapters.readers.extraction import Extraction
from chambers_adapters.readers.passages import Passage
from chambers_adapters.records.tables import contents, passages, pieces
from chambers_core.database import Database

_PIECE_BYTES = 2**20
_BATCH = 100


def keep(connection: sa.Connection, firm: str, content: str, found: Extraction) -> dict[str, Any]:
    """Store it under that id, and give what a record should say about it."""
    key, digest = {"firm": firm, "content": content}, hashlib.sha256()
    connection.execute(contents.insert(), {"firm": firm, "id": content, "words": found.words})
    with found.location.open("rb") as stream:
        for position, data in enumerate(iter(lambda: stream.read(_PIECE_BYTES), b"")):
            digest.update(data)
            connection.execute(pieces.insert(), key | {"position": position, "data": data})
        size = stream.tell()
    rows = (key | each._asdict() for each in found.passages())
    while batch := list(islice(rows, _BATCH)):
        connection.execute(passages.insert(), batch)
    facts = {"media_type": found.media_type, "size": size, "sha256": digest.hexdigest(), "pages": found.pages}
    return facts | ({"notice": found.notice} if found.notice else {})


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
