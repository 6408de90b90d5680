"""What is done to many documents at once: erasing a matter's, and marking all after a restore."""

import time

import sqlalchemy as sa

from chambers_core import requests
from chambers_docedit.storage.keys import NAMESPACE
from chambers_docedit.storage.tables import documents, metadata, versions
from chambers_vfs.paths import Path

RESTORE = "restore"

_LEAST_LEAP = 100_000
_NO_CHANGE = b"\0\0"


def erase(connection: sa.Connection, firm: str, matter: str) -> None:
    for table in reversed(metadata.sorted_tables):
        connection.execute(table.delete().filter_by(firm=firm, matter=matter))
    requests.forget(connection, firm, Path(NAMESPACE, matter))


def mark_restored(connection: sa.Connection, seconds_lost: int) -> None:
    """Leap past every version that may have been made since the backup.

    Agents and pages still hold those versions' ids. Given again, one would vouch for text that its holder
    never saw. The leap grows with the backup's age, so that restoring it twice repeats no id either.
    """
    connection.execute(documents.update().values(version=documents.c.version + _LEAST_LEAP + seconds_lost))
    event = {"action": RESTORE, "made_at": time.time(), "yjs_update": _NO_CHANGE}
    event |= {"person": "", "agent": "", "run": "", "suggestions": [], "explanations": []}
    if heads := connection.execute(sa.select(*documents.primary_key, documents.c.version)).all():
        connection.execute(versions.insert(), [head._asdict() | event for head in heads])
