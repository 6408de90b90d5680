"""Queries on the fingerprints of agents' words that have left a matter's documents."""

import time
from collections.abc import Mapping

import sqlalchemy as sa

from chambers_core.fingerprints import Fingerprints, Ranges
from chambers_docedit.storage.keys import DocumentKey
from chambers_docedit.storage.tables import documents, fingerprints, rows_of


def record_export(connection: sa.Connection, key: DocumentKey, exported: Mapping[str, Ranges]) -> None:
    """Remember the agent's sentences, and forget those that a lawyer has accepted since the last export."""
    # The lock orders concurrent exports. There is no row if the matter has just been erased.
    if not connection.scalar(
        sa.select(documents.c.version).where(rows_of(documents)).with_for_update(), key.params
    ):
        return
    stored = connection.scalar(sa.select(fingerprints.c.data).where(rows_of(fingerprints)), key.params) or {}
    now = time.time()
    for digest, ranges in exported.items():
        left, before = stored.get(digest, (now, None))
        if before == []:  # It is from the precedent that the agent copied.
            continue
        if ranges:
            stored[digest] = left, ranges
        elif before:
            del stored[digest]
    connection.execute(fingerprints.delete().where(rows_of(fingerprints)), key.params)
    add(connection, key, stored)


def add(connection: sa.Connection, key: DocumentKey, data: Fingerprints) -> None:
    if data:
        connection.execute(fingerprints.insert(), key._asdict() | {"data": data})


def of_matter(connection: sa.Connection, firm: str, matter: str) -> Fingerprints:
    """A sentence that is in several documents has its earliest time."""
    rows = connection.scalars(sa.select(fingerprints.c.data).filter_by(firm=firm, matter=matter))
    found = [(digest, (left, ranges)) for row in rows for digest, (left, ranges) in row.items() if ranges]
    return dict(sorted(found, key=lambda each: each[1], reverse=True))
