"""The queries. Each runs inside a transaction that its caller holds."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import sqlalchemy as sa
from pycrdt import merge_updates

from chambers_core import requests
from chambers_core.errors import NotFound
from chambers_docedit.storage.keys import NAMESPACE, DocumentKey, no_such_version
from chambers_docedit.storage.tables import documents, metadata, packages, rows_of, versions
from chambers_vfs.callers import Caller
from chambers_vfs.paths import Path


class SuggestionOwner(NamedTuple):
    person: str
    agent: str
    """Empty when the person acted directly."""

    @classmethod
    def of(cls, caller: Caller) -> "SuggestionOwner":
        return cls(caller.person.id, caller.run.agent.slug if caller.run else "")


@dataclass(frozen=True)
class NewVersion:
    """What made a version."""

    action: str
    caller: Caller
    update: bytes
    suggestions: Sequence[str] = ()
    explanations: Sequence[str] = ()


class DocumentInfo(NamedTuple):
    key: DocumentKey
    title: str
    file_name: str
    version: int
    created_at: float
    changed_at: float


class LogEntry(NamedTuple):
    version: int
    update: bytes
    owner: SuggestionOwner
    action: str
    suggestions: Sequence[str]
    """Those that it made or decided."""

    @property
    def made(self) -> Sequence[str]:
        return self.suggestions if self.action in ("create", "edit") else ()


_HEAD = sa.select(documents).where(rows_of(documents))
_LOG = (
    sa.select(
        *(versions.c[name] for name in ("version", "yjs_update", "person", "agent", "action", "suggestions"))
    )
    .where(
        rows_of(versions),
        versions.c.version > sa.bindparam("after"),
        versions.c.version <= sa.bindparam("through"),
    )
    .order_by(versions.c.version)
)
_LOCK = sa.select(documents.c.version).where(rows_of(documents)).with_for_update()
_ADVANCE = documents.update().where(rows_of(documents))


def head(connection: sa.Connection, key: DocumentKey) -> DocumentInfo:
    row = connection.execute(_HEAD, key.bound).first()
    if row is None:
        raise NotFound("There is no such document; list the matter's documents to find its path.")
    return _head(row)


def heads(connection: sa.Connection, firm: str, matter: str) -> list[DocumentInfo]:
    """Newest first."""
    query = sa.select(documents).where(documents.c.firm == firm, documents.c.matter == matter)
    return list(
        map(_head, connection.execute(query.order_by(documents.c.created_at.desc(), documents.c.document)))
    )


def package(connection: sa.Connection, key: DocumentKey) -> bytes:
    data: bytes = connection.execute(
        sa.select(packages.c.data).where(rows_of(packages)), key.bound
    ).scalar_one()
    return data


def log(connection: sa.Connection, key: DocumentKey, *, after: int, through: int) -> list[LogEntry]:
    rows = connection.execute(_LOG, key.bound | {"after": after, "through": through})
    return [
        LogEntry(
            row.version,
            row.yjs_update,
            SuggestionOwner(row.person, row.agent),
            row.action,
            row.suggestions,
        )
        for row in rows
    ]


def package_and_log(
    connection: sa.Connection, key: DocumentKey, version: int | None
) -> tuple[bytes, list[LogEntry]]:
    """Up to this version, or else the current one."""
    wanted = version or head(connection, key).version
    found = log(connection, key, after=0, through=wanted)
    if not found or found[-1].version != wanted:
        raise no_such_version()
    return package(connection, key), found


def log_since(connection: sa.Connection, key: DocumentKey, version: int) -> list[LogEntry]:
    current = head(connection, key).version
    return log(connection, key, after=version, through=current) if current > version else []


def history(
    connection: sa.Connection, key: DocumentKey, *, through: int, limit: int
) -> Sequence[sa.Row[Any]]:
    """Newest first, without the updates."""
    query = sa.select(*(column for column in versions.c if column is not versions.c.yjs_update))
    query = query.where(rows_of(versions), versions.c.version <= through).order_by(versions.c.version.desc())
    return connection.execute(query.limit(limit), key.bound).all()


def add(
    connection: sa.Connection, key: DocumentKey, title: str, file_name: str, data: bytes, event: NewVersion
) -> None:
    now = time.time()
    facts = {"title": title, "file_name": file_name, "version": 1, "created_at": now, "changed_at": now}
    connection.execute(documents.insert(), key._asdict() | facts)
    connection.execute(packages.insert(), key._asdict() | {"data": data})
    _record(connection, key, 1, event)


def lock(connection: sa.Connection, key: DocumentKey, expected: int) -> bool:
    """Keep other writers out until the transaction ends. False if one has already moved the version on."""
    return bool(connection.scalar(_LOCK, key.bound) == expected)


def append(connection: sa.Connection, key: DocumentKey, version: int, event: NewVersion) -> None:
    """After `lock`."""
    connection.execute(_ADVANCE, key.bound | {"version": version, "changed_at": time.time()})
    _record(connection, key, version, event)
    compact(connection, key, version)


def _record(connection: sa.Connection, key: DocumentKey, version: int, event: NewVersion) -> None:
    row = {
        "version": version,
        "action": event.action,
        "run": event.caller.run.id if event.caller.run else "",
        "person_name": event.caller.person.name,
        "agent_name": event.caller.run.agent.name if event.caller.run else "",
        "made_at": time.time(),
        "suggestions": list(event.suggestions),
        "explanations": list(event.explanations),
        "yjs_update": event.update,
    }
    connection.execute(versions.insert(), key._asdict() | SuggestionOwner.of(event.caller)._asdict() | row)


def _head(row: sa.Row[Any]) -> DocumentInfo:
    return DocumentInfo(
        DocumentKey(row.firm, row.matter, row.document),
        row.title,
        row.file_name,
        row.version,
        row.created_at,
        row.changed_at,
    )


TYPING = "type"
COMPACTION_WINDOW = 200
SESSION_SECONDS = 3600


def compact(connection: sa.Connection, key: DocumentKey, version: int) -> None:
    """Once in every window of versions, fold the typing of the window before it.

    Of each unbroken stretch of typing within an hour, each typist's last version stays, and takes in the
    updates since the one that stayed before it. So every version that stays still reads as it did.
    """
    if version % COMPACTION_WINDOW:
        return
    window = versions.c.version.between(version - 2 * COMPACTION_WINDOW + 1, version - COMPACTION_WINDOW)
    query = sa.select(versions).where(rows_of(versions), window).order_by(versions.c.version)
    for *folded, kept in list(_stretches(connection.execute(query, key.bound).all())):
        if folded:
            update = merge_updates(*(row.yjs_update for row in (*folded, kept)))
            earlier = versions.c.version.between(folded[0].version, folded[-1].version)
            connection.execute(versions.delete().where(rows_of(versions), earlier), key.bound)
            last = versions.update().where(rows_of(versions), versions.c.version == kept.version)
            connection.execute(last.values(yjs_update=update), key.bound)


def _stretches(rows: Sequence[sa.Row[Any]]) -> Iterator[list[sa.Row[Any]]]:
    for (action, _), group in groupby(rows, lambda row: (row.action, row.made_at // SESSION_SECONDS)):
        if action != TYPING:
            continue
        sitting, start = list(group), 0
        last_of_each = {row.person: at + 1 for at, row in enumerate(sitting)}
        for end in sorted(last_of_each.values()):
            yield sitting[start:end]
            start = end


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
