"""Queries on documents, their logs and who has them open. Each runs inside its caller's transaction.

A write transaction may be repeated, so these functions take plain values and change only the database.
"""

import random
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, Literal, NamedTuple, Self, TypeVar

import sqlalchemy as sa
from pycrdt import merge_updates
from pydantic import BaseModel

from chambers_core.auth.people import Person
from chambers_core.errors import NotFound
from chambers_core.requests import RequestKey, find_result, forget, store_result
from chambers_docedit.storage.keys import (
    NAMESPACE,
    DocumentKey,
    new_version_tag,
    parse_version_number,
    version_not_found,
)
from chambers_docedit.storage.tables import documents, metadata, packages, presence, rows_of, versions
from chambers_docedit.yjs.encoding import EMPTY_UPDATE
from chambers_docedit.yjs.first_update import pack_bundle, unpack_bundle
from chambers_search import store as index
from chambers_vfs.paths import Path
from chambers_vfs.tickets import Caller

R = TypeVar("R", bound=BaseModel)
Reply = tuple[RequestKey, BaseModel]
"""A request, and the result that a repeat of it must get."""

TYPING = "type"
RESTORE = "restore"
COMPACTION_WINDOW = 200
SESSION_SECONDS = 3600
"""The length of a typing session. Old typing is merged into one version for each typist and session."""
RESERVATION_SECONDS = 1.0

_RESTORE_GAPS = range(100_000, 5_000_000)
_TYPISTS = "typists"
"""In the details of a version that holds several people's typing, who typed each update in its bundle."""
_PRESENCE_SECONDS = 30
_MAX_PARTICIPANTS = 100


IS_ORIGINAL = "is_original"
"""In the details of a first version: it is a file that no agent can have written, brought in unchanged."""


class SuggestionOwner(NamedTuple):
    person: str
    agent: str
    """Empty when the person acted directly."""

    @classmethod
    def from_caller(cls, caller: Caller) -> Self:
        return cls(caller.person.id, caller.run.agent.slug if caller.run else "")


class DocumentInfo(NamedTuple):
    key: DocumentKey
    title: str
    file_name: str
    version: int
    changed_at: float
    created_at: float
    tag: str


class DocumentContent(NamedTuple):
    """What a new document starts with."""

    title: str
    file_name: str
    package: bytes
    first_update: bytes


class NewVersion(NamedTuple):
    """What the history records about a version."""

    action: str
    caller: Caller
    suggestions: Sequence[str] = ()
    explanations: Sequence[str] = ()
    tag: str = ""
    details: Mapping[str, Any] | None = None
    """Facts that are not in the document, such as its origin. They make a version even with no update."""


class LogEntry(NamedTuple):
    version: int
    update: bytes
    owner: SuggestionOwner
    action: str
    suggestions: Sequence[str]
    """The ids of the suggestions or comments that this version created or decided."""
    tag: str
    author: str = ""
    """The name of the agent or else the person."""
    made_at: float = 0
    details: Mapping[str, Any] = {}

    @property
    def is_agents_text(self) -> bool:
        """For a first version: whether an agent may have written what it holds."""
        return bool(self.owner.agent) and not self.details.get(IS_ORIGINAL)


class PresentEditor(NamedTuple):
    client_id: int
    person: str
    name: str
    state_json: str


_SELECT_INFO = sa.select(documents).where(rows_of(documents))
_SELECT_LOG = (
    sa.select(versions)
    .where(
        rows_of(versions),
        versions.c.version > sa.bindparam("after"),
        versions.c.version <= sa.bindparam("through"),
    )
    .order_by(versions.c.version)
)
_SELECT_PARTICIPANTS = (
    sa.select(*(presence.c[name] for name in PresentEditor._fields))
    .where(rows_of(presence), presence.c.seen_at > sa.bindparam("since"))
    .order_by(presence.c.person, presence.c.client_id)
    .limit(_MAX_PARTICIPANTS)
)
_LOCK_DOCUMENT = sa.select(*documents.c["version", "reserved_at"]).where(rows_of(documents)).with_for_update()
_UPDATE_DOCUMENT = documents.update().where(rows_of(documents))


def get_info(connection: sa.Connection, key: DocumentKey) -> DocumentInfo:
    row = connection.execute(_SELECT_INFO, key.params).first()
    if row is None:
        raise NotFound("There is no such document; list the matter's documents to find its path.")
    return _to_info(row)


def find_version(connection: sa.Connection, key: DocumentKey, version_id: str) -> int:
    """Return the number of the stored version that has this id."""
    number = parse_version_number(version_id)
    tag = connection.scalar(
        sa.select(versions.c.tag).where(rows_of(versions)).filter_by(version=number), key.params
    )
    if tag is None or key.version_id(number, tag) != version_id:
        raise version_not_found()
    return number


def list_documents(connection: sa.Connection, firm: str, matter: str) -> list[DocumentInfo]:
    """Return a matter's documents, newest first."""
    query = sa.select(documents).filter_by(firm=firm, matter=matter)
    rows = connection.execute(query.order_by(documents.c.created_at.desc(), documents.c.document))
    return list(map(_to_info, rows))


def get_package(connection: sa.Connection, key: DocumentKey) -> bytes:
    query = sa.select(packages.c.data).where(rows_of(packages))
    package: bytes = connection.execute(query, key.params).scalar_one()
    return package


def get_package_and_log(
    connection: sa.Connection, key: DocumentKey, version: int | None
) -> tuple[bytes, list[LogEntry]]:
    """Return the original Word file, and the log up to `version` or else up to the current version."""
    version = version or get_info(connection, key).version
    log = _get_log(connection, key, after=0, through=version)
    if not log or log[-1].version != version:
        raise version_not_found()
    return get_package(connection, key), log


def get_log_since(connection: sa.Connection, key: DocumentKey, version: int) -> list[LogEntry]:
    current = get_info(connection, key).version
    return _get_log(connection, key, after=version, through=current) if current > version else []


def get_history(
    connection: sa.Connection, key: DocumentKey, *, through: int, limit: int
) -> Sequence[sa.Row[Any]]:
    """Return rows of `versions`, newest first and without their updates."""
    query = sa.select(*(column for column in versions.c if column is not versions.c.yjs_update))
    query = query.where(rows_of(versions), versions.c.version <= through).order_by(versions.c.version.desc())
    return connection.execute(query.limit(limit), key.params).all()


def create_document(
    connection: sa.Connection,
    key: DocumentKey,
    content: DocumentContent,
    version: NewVersion,
    request: RequestKey,
    result: R,
) -> R:
    """Store a new document and its request's result. For a repeated request, return the first result."""
    title, file_name, package, update = content
    now = time.time()
    row = {"title": title, "file_name": file_name, "version": 1, "created_at": now, "changed_at": now}
    # The slow inserts come first. If we had already read the requests table, any concurrent write would
    # conflict with this transaction in PostgreSQL, and it would be repeated with all other writes blocked.
    with connection.begin_nested() as savepoint:
        connection.execute(documents.insert(), key._asdict() | row)
        connection.execute(packages.insert(), key._asdict() | {"data": package})
        _insert_version(connection, key, 1, update, version)
        if first := find_result(connection, request, type(result)):
            savepoint.rollback()
            return first
    store_result(connection, request, result)
    return result


def reserve(connection: sa.Connection, key: DocumentKey, base: int) -> Literal["reserved", "busy", "stale"]:
    """Reserve the version after `base`, until the next `commit` or for `RESERVATION_SECONDS`.

    A reservation is advisory. Only the version check in `commit` keeps the log consistent.
    """
    row, now = connection.execute(_LOCK_DOCUMENT, key.params).first(), time.time()
    if row is None or row.version != base:
        return "stale"
    # `abs` keeps a replica whose clock is ahead from blocking the others.
    if abs(now - row.reserved_at) < RESERVATION_SECONDS:
        return "busy"
    connection.execute(_UPDATE_DOCUMENT, key.params | {"reserved_at": now})
    return "reserved"


def commit(
    connection: sa.Connection,
    key: DocumentKey,
    base: int,
    update: bytes,
    version: NewVersion,
    reply: Reply | None,
) -> bool:
    """Store `update` as the version after `base`, together with the reply.

    Returns False, and stores nothing, if another process committed first. An empty update adds no version.
    """
    if connection.scalar(_LOCK_DOCUMENT, key.params) != base:
        return False
    if reply:
        request, result = reply
        # Another process may have answered this request with no change, which leaves the version as it was.
        if find_result(connection, request, type(result)) is not None:
            return False
        store_result(connection, request, result)
    row = {"version": base + 1, "tag": version.tag, "changed_at": time.time()} if update else {}
    connection.execute(_UPDATE_DOCUMENT, key.params | row | {"reserved_at": 0})
    if update:
        _insert_version(connection, key, base + 1, update, version)
        if (base + 1) % COMPACTION_WINDOW == 0:
            _compact(connection, key, base + 1)
    return True


def list_participants(connection: sa.Connection, key: DocumentKey) -> list[PresentEditor]:
    rows = connection.execute(_SELECT_PARTICIPANTS, key.params | {"since": time.time() - _PRESENCE_SECONDS})
    return [PresentEditor(*row) for row in rows]


def set_presence(
    connection: sa.Connection, key: DocumentKey, person: Person, client_id: int, state_json: str
) -> None:
    """Record an editor's state, so that every replica sees it. An empty state means that it has left."""
    get_info(connection, key)  # Raises if there is no such document.
    now = time.time()
    own = sa.and_(presence.c.person == person.id, presence.c.client_id == client_id)
    obsolete = sa.or_(own, presence.c.seen_at <= now - _PRESENCE_SECONDS)
    connection.execute(presence.delete().where(rows_of(presence), obsolete), key.params)
    if state_json:
        row = PresentEditor(client_id, person.id, person.name, state_json)
        connection.execute(presence.insert(), key._asdict() | row._asdict() | {"seen_at": now})


def erase_matter(connection: sa.Connection, firm: str, matter: str) -> None:
    for table in reversed(metadata.sorted_tables):
        connection.execute(table.delete().filter_by(firm=firm, matter=matter))
    index.remove(connection, firm, str(Path(NAMESPACE, matter)))
    forget(connection, firm, Path(NAMESPACE, matter))


def mark_restored(connection: sa.Connection) -> None:
    """Give every document a version far ahead, from whose number new suggestions and comments take their ids.

    Agents and pages still hold the ids of those that were lost. The gap is random, so that a second restore
    of one backup does not repeat the ids that followed the first.
    """
    gap, tag = random.choice(_RESTORE_GAPS), new_version_tag()
    connection.execute(documents.update().values(version=documents.c.version + gap, tag=tag))
    values = {"action": RESTORE, "tag": tag, "made_at": time.time(), "yjs_update": EMPTY_UPDATE}
    values |= {"person": "", "agent": "", "run": "", "suggestions": [], "explanations": []}
    if rows := connection.execute(sa.select(*documents.primary_key, documents.c.version)).all():
        connection.execute(versions.insert(), [row._asdict() | values for row in rows])


def _to_info(row: sa.Row[Any]) -> DocumentInfo:
    key = DocumentKey(row.firm, row.matter, row.document)
    return DocumentInfo(key, row.title, row.file_name, row.version, row.changed_at, row.created_at, row.tag)


def _get_log(connection: sa.Connection, key: DocumentKey, *, after: int, through: int) -> list[LogEntry]:
    """A version that holds several people's typing has an entry for each of their turns."""
    rows = connection.execute(_SELECT_LOG, key.params | {"after": after, "through": through})
    return [
        LogEntry(
            row.version,
            update,
            SuggestionOwner(row.person, row.agent),
            row.action,
            row.suggestions,
            row.tag,
            author,
            row.made_at,
            row.details or {},
        )
        for row in rows
        for author, update in _split_by_author(row)
    ]


def _split_by_author(row: sa.Row[Any]) -> Iterable[tuple[str, bytes]]:
    if row.details and _TYPISTS in row.details:
        return zip(row.details[_TYPISTS], unpack_bundle(row.yjs_update), strict=True)
    return [(row.agent_name or row.agent or row.person_name or row.person, row.yjs_update)]


def _insert_version(
    connection: sa.Connection, key: DocumentKey, number: int, update: bytes, version: NewVersion
) -> None:
    caller = version.caller
    row = {
        "version": number,
        "tag": version.tag,
        "action": version.action,
        "run": caller.run.id if caller.run else "",
        "person_name": caller.person.name,
        "agent_name": caller.run.agent.name if caller.run else "",
        "made_at": time.time(),
        "suggestions": list(version.suggestions),
        "explanations": list(version.explanations),
        "yjs_update": update,
        "details": version.details,
    }
    connection.execute(versions.insert(), key._asdict() | SuggestionOwner.from_caller(caller)._asdict() | row)


def _compact(connection: sa.Connection, key: DocumentKey, version: int) -> None:
    """Merge the typing in the window before the latest, so that the log has no row for each keystroke.

    In each unbroken run of typing within a session, each typist's last version is kept, and so is any that
    was exported. Each absorbs the updates since the previous kept version, so it still reads as it did.
    Different people's updates stay apart within it, since the outgoing redline names who typed what.
    """
    window = versions.c.version.between(version - 2 * COMPACTION_WINDOW + 1, version - COMPACTION_WINDOW)
    query = sa.select(versions).where(rows_of(versions), window).order_by(versions.c.version)
    for *merged, kept in list(_typing_groups(connection.execute(query, key.params).all())):
        if merged:
            typed = (each for row in (*merged, kept) for each in _split_by_author(row))
            turns = [
                (name, [each for _, each in turn]) for name, turn in groupby(typed, lambda each: each[0])
            ]
            updates = [merge_updates(*each) for _, each in turns]
            values: dict[str, Any] = {"yjs_update": updates[0]}
            if len(turns) > 1:
                values = {
                    "yjs_update": pack_bundle(updates),
                    "details": {_TYPISTS: [name for name, _ in turns]},
                }
            earlier = versions.c.version.between(merged[0].version, merged[-1].version)
            connection.execute(versions.delete().where(rows_of(versions), earlier), key.params)
            last = versions.update().where(rows_of(versions), versions.c.version == kept.version)
            connection.execute(last.values(values), key.params)


def _typing_groups(rows: Sequence[sa.Row[Any]]) -> Iterator[list[sa.Row[Any]]]:
    for (action, _), group in groupby(rows, lambda row: (row.action, row.made_at // SESSION_SECONDS)):
        if action != TYPING:
            continue
        session, start = list(group), 0
        end_by_person = {row.person: index + 1 for index, row in enumerate(session)}
        exported = (index + 1 for index, row in enumerate(session) if row.exported)
        for end in sorted({*end_by_person.values(), *exported}):
            yield session[start:end]
            start = end
