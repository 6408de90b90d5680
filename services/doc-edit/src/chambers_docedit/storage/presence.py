"""Records who has a document open. It uses the database so that every replica sees the same people."""

import time
from typing import NamedTuple

import sqlalchemy as sa

from chambers_core.auth.people import Person
from chambers_docedit.storage.keys import DocumentKey
from chambers_docedit.storage.store import get_info
from chambers_docedit.storage.tables import presence, rows_of

_TTL_SECONDS = 30
_MAX_PARTICIPANTS = 100


class Participant(NamedTuple):
    client_id: int
    person: str
    name: str
    state_json: str


_SELECT_PARTICIPANTS = (
    sa.select(*(presence.c[name] for name in Participant._fields))
    .where(rows_of(presence), presence.c.seen_at > sa.bindparam("since"))
    .order_by(presence.c.person, presence.c.client_id)
    .limit(_MAX_PARTICIPANTS)
)


def list_participants(connection: sa.Connection, key: DocumentKey) -> list[Participant]:
    rows = connection.execute(_SELECT_PARTICIPANTS, key.params | {"since": time.time() - _TTL_SECONDS})
    return [Participant(*row) for row in rows]


def set_state(
    connection: sa.Connection, key: DocumentKey, person: Person, client_id: int, state_json: str
) -> None:
    """Record an editor's state. An empty state means that the editor has left."""
    get_info(connection, key)  # Raises if there is no such document.
    now = time.time()
    own = sa.and_(presence.c.person == person.id, presence.c.client_id == client_id)
    obsolete = sa.or_(own, presence.c.seen_at <= now - _TTL_SECONDS)
    connection.execute(presence.delete().where(rows_of(presence), obsolete), key.params)
    if state_json:
        row = Participant(client_id, person.id, person.name, state_json)
        connection.execute(presence.insert(), key._asdict() | row._asdict() | {"seen_at": now})
