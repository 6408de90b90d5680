"""The queries. Each runs inside a transaction that its caller holds."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from chambers_core.errors import NotFound
from chambers_docedit.storage.compaction import compact
from chambers_docedit.storage.keys import Key, no_such_version
from chambers_docedit.storage.tables import documents, packages, rows_of, versions
from chambers_vfs.callers import Caller


class Owner(NamedTuple):
    person: str
    agent: str
    """Empty when the person acted directly."""

    @classmethod
    def of(cls, caller: Caller) -> "Owner":
        return cls(caller.person.id, caller.run.agent.slug if caller.run else "")


@dataclass(frozen=True)
class Event:
    """What made a version."""

    action: str
    caller: Caller
    update: bytes
    suggestions: Sequence[str] = ()
    explanations: Sequence[str] = ()


class Head(NamedTuple):
    key: Key
    title: str
    file_name: str
    version: int
    created_at: float
    changed_at: float


class Logged(NamedTuple):
    version: int
    update: bytes
    owner: Owner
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


def head(connection: sa.Connection, key: Key) -> Head:
    row = connection.execute(_HEAD, key.bound).first()
    if row is None:
        raise NotFound("There is no such document; list the matter's documents to find its path.")
    return _head(row)


def heads(connection: sa.Connection, firm: str, matter: str) -> list[Head]:
    """Newest first."""
    query = sa.select(documents).where(documents.c.firm == firm, documents.c.matter == matter)
    return list(
        map(_head, connection.execute(query.order_by(documents.c.created_at.desc(), documents.c.document)))
    )


def package(connection: sa.Connection, key: Key) -> bytes:
    data: bytes = connection.execute(
        sa.select(packages.c.data).where(rows_of(packages)), key.bound
    ).scalar_one()
    return data


def log(connection: sa.Connection, key: Key, *, after: int, through: int) -> list[Logged]:
    rows = connection.execute(_LOG, key.bound | {"after": after, "through": through})
    return [
        Logged(
            row.version,
            row.yjs_update,
            Owner(row.person, row.agent),
            row.action,
            row.suggestions,
        )
        for row in rows
    ]


def package_and_log(connection: sa.Connection, key: Key, version: int | None) -> tuple[bytes, list[Logged]]:
    """Up to this version, or else the current one."""
    wanted = version or head(connection, key).version
    found = log(connection, key, after=0, through=wanted)
    if not found or found[-1].version != wanted:
        raise no_such_version()
    return package(connection, key), found


def log_since(connection: sa.Connection, key: Key, version: int) -> list[Logged]:
    current = head(connection, key).version
    return log(connection, key, after=version, through=current) if current > version else []


def history(connection: sa.Connection, key: Key, *, through: int, limit: int) -> Sequence[sa.Row[Any]]:
    """Newest first, without the updates."""
    query = sa.select(*(column for column in versions.c if column is not versions.c.yjs_update))
    query = query.where(rows_of(versions), versions.c.version <= through).order_by(versions.c.version.desc())
    return connection.execute(query.limit(limit), key.bound).all()


def add(connection: sa.Connection, key: Key, title: str, file_name: str, data: bytes, event: Event) -> None:
    now = time.time()
    facts = {"title": title, "file_name": file_name, "version": 1, "created_at": now, "changed_at": now}
    connection.execute(documents.insert(), key._asdict() | facts)
    connection.execute(packages.insert(), key._asdict() | {"data": data})
    _record(connection, key, 1, event)


def lock(connection: sa.Connection, key: Key, expected: int) -> bool:
    """Keep other writers out until the transaction ends. False if one has already moved the version on."""
    return bool(connection.scalar(_LOCK, key.bound) == expected)


def append(connection: sa.Connection, key: Key, version: int, event: Event) -> None:
    """After `lock`."""
    connection.execute(_ADVANCE, key.bound | {"version": version, "changed_at": time.time()})
    _record(connection, key, version, event)
    compact(connection, key, version)


def _record(connection: sa.Connection, key: Key, version: int, event: Event) -> None:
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
    connection.execute(versions.insert(), key._asdict() | Owner.of(event.caller)._asdict() | row)


def _head(row: sa.Row[Any]) -> Head:
    return Head(
        Key(row.firm, row.matter, row.document),
        row.title,
        row.file_name,
        row.version,
        row.created_at,
        row.changed_at,
    )
