"""Transactions on the pieces of unfinished uploads."""

import hashlib
import pathlib
import time
from dataclasses import astuple
from typing import IO

import sqlalchemy as sa

from chambers_core.concurrency.limits import ConcurrencyLimiter
from chambers_core.requests import RequestKey

MIGRATIONS = pathlib.Path(__file__).with_name("migrations")
ABANDONED_AFTER_SECONDS = 3600

_uploads = sa.table("uploads", *map(sa.column, ("id", "firm", "person", "root", "received", "touched_at")))
_pieces = sa.table("pieces", *map(sa.column, ("upload", "start", "data")))


def received(connection: sa.Connection, key: RequestKey) -> int:
    return connection.scalar(sa.select(_uploads.c.received).filter_by(id=_id(key))) or 0


def add(
    connection: sa.Connection, key: RequestKey, offset: int, data: bytes, allowance: ConcurrencyLimiter
) -> int:
    """Store what is new in the piece, if it follows on from what is here, and say how much is here."""
    start, end = received(connection, key), offset + len(data)
    if not offset <= start < end:
        return start
    progress = {"received": end, "touched_at": time.time()}
    if start:
        connection.execute(_uploads.update().filter_by(id=_id(key)), progress)
    else:
        people = connection.scalars(sa.select(_uploads.c.person).filter_by(firm=key.firm)).all()
        allowance.check_room(people.count(key.person), len(people))
        whose = {"id": _id(key), "firm": key.firm, "person": key.person, "root": key.root}
        connection.execute(_uploads.insert(), whose | progress)
    connection.execute(_pieces.insert(), {"upload": _id(key), "start": start, "data": data[start - offset :]})
    return end


def copy(connection: sa.Connection, key: RequestKey, file: IO[bytes]) -> None:
    """One query for each piece, so that memory does not grow with the file."""
    query = sa.select(_pieces.c.data).filter_by(upload=_id(key), start=sa.bindparam("at"))
    while data := connection.scalar(query, {"at": file.tell()}):
        file.write(data)


def forget(connection: sa.Connection, key: RequestKey) -> None:
    connection.execute(_uploads.delete().filter_by(id=_id(key)))


def forget_under(connection: sa.Connection, firm: str, root: str) -> None:
    connection.execute(_uploads.delete().filter_by(firm=firm, root=root))


def forget_abandoned(connection: sa.Connection) -> None:
    connection.execute(_uploads.delete().where(_uploads.c.touched_at < time.time() - ABANDONED_AFTER_SECONDS))


def _id(key: RequestKey) -> str:
    return hashlib.sha256(repr(astuple(key)).encode()).hexdigest()
