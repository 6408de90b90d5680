"""Who has a document open. It is in the database so that every replica sees the same people."""

import time
from typing import NamedTuple

import sqlalchemy as sa

from chambers_core.auth.people import Person
from chambers_docedit.storage.keys import DocumentKey
from chambers_docedit.storage.store import head
from chambers_docedit.storage.tables import presence, rows_of

LASTS_SECONDS = 30
MOST_SHOWN = 100


class Participant(NamedTuple):
    client_id: int
    person: str
    name: str
    state_json: str


_PRESENT = (
    sa.select(*(presence.c[name] for name in Participant._fields))
    .where(rows_of(presence), presence.c.seen_at > sa.bindparam("since"))
    .order_by(presence.c.person, presence.c.client_id)
    .limit(MOST_SHOWN)
)


def present(connection: sa.Connection, key: DocumentKey) -> list[Participant]:
    rows = connection.execute(_PRESENT, key.bound | {"since": time.time() - LASTS_SECONDS})
    return [Participant(*row) for row in rows]


def announce(
    connection: sa.Connection, key: DocumentKey, person: Person, client_id: int, state_json: str
) -> None:
    """With no state, the editor has left."""
    head(connection, key)
    now = time.time()
    own = sa.and_(presence.c.person == person.id, presence.c.client_id == client_id)
    gone = sa.or_(own, presence.c.seen_at <= now - LASTS_SECONDS)
    connection.execute(presence.delete().where(rows_of(presence), gone), key.bound)
    if state_json:
        row = Participant(client_id, person.id, person.name, state_json)
        connection.execute(presence.insert(), key._asdict() | row._asdict() | {"seen_at": now})
