"""Keeps typing from filling a document's log with a row for every keystroke."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from pycrdt import merge_updates

from chambers_docedit.storage.keys import Key
from chambers_docedit.storage.tables import rows_of, versions

TYPING = "type"
WINDOW = 200
SITTING_SECONDS = 3600


def compact(connection: sa.Connection, key: Key, version: int) -> None:
    """Once in every window of versions, fold the typing of the window before it.

    Of each unbroken stretch of typing within an hour, each typist's last version stays, and takes in the
    updates since the one that stayed before it. So every version that stays still reads as it did.
    """
    if version % WINDOW:
        return
    window = versions.c.version.between(version - 2 * WINDOW + 1, version - WINDOW)
    query = sa.select(versions).where(rows_of(versions), window).order_by(versions.c.version)
    for *folded, kept in list(_stretches(connection.execute(query, key.bound).all())):
        if folded:
            update = merge_updates(*(row.yjs_update for row in (*folded, kept)))
            earlier = versions.c.version.between(folded[0].version, folded[-1].version)
            connection.execute(versions.delete().where(rows_of(versions), earlier), key.bound)
            last = versions.update().where(rows_of(versions), versions.c.version == kept.version)
            connection.execute(last.values(yjs_update=update), key.bound)


def _stretches(rows: Sequence[sa.Row[Any]]) -> Iterator[list[sa.Row[Any]]]:
    for (action, _), group in groupby(rows, lambda row: (row.action, row.made_at // SITTING_SECONDS)):
        if action != TYPING:
            continue
        sitting, start = list(group), 0
        last_of_each = {row.person: at + 1 for at, row in enumerate(sitting)}
        for end in sorted(last_of_each.values()):
            yield sitting[start:end]
            start = end
