"""Which inbox files have been filed in which matters. A file is filed when a write to a matter names it."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from chambers_core.auth.people import Person
from chambers_gateway.tables import attachments, filings, opened_matters
from chambers_gateway.terms import id_in
from chambers_vfs.paths import Path

_UPLOADS_AT_ONCE = 1000


class Original(NamedTuple):
    person: str
    path: Path


@dataclass(frozen=True)
class Trail:
    """What a matter has left in inboxes."""

    originals: frozenset[Original]
    readers: Mapping[str, bool]
    """The id of each thread that was given one, and whether it has touched anything else of a client's."""


def note(connection: sa.Connection, firm: str, matter: str, originals: Collection[Original]) -> None:
    for person, path in originals:
        key = {"firm": firm, "person": person, "upload": _upload(path), "path": str(path)}
        if not connection.execute(sa.select(filings).filter_by(**key, matter=matter)).first():
            connection.execute(filings.insert().values(**key, matter=matter))


def matters_of(connection: sa.Connection, person: Person, paths: Collection[Path]) -> dict[Path, set[str]]:
    """For each path in the person's inbox, the matters that hold all of it or a part of it."""
    found = _overlapping(connection, person.firm, person.id, paths)
    return {path: {matter for _, matter in found[path]} for path in paths}


def matters_given(connection: sa.Connection, person: Person, threads: Collection[str]) -> dict[str, set[str]]:
    """The matters of the files that each of the person's threads was given, by the thread's key."""
    given = _given(connection, person.firm, person.id, attachments.c.thread.in_(threads))
    matters = matters_of(connection, person, set[Path]().union(*given.values()))
    return {thread: set[str]().union(*map(matters.__getitem__, paths)) for thread, paths in given.items()}


def trail_of(connection: sa.Connection, firm: str, matter: str) -> Trail:
    rows = connection.execute(sa.select(filings).filter_by(firm=firm, matter=matter))
    originals = frozenset(Original(row.person, Path.parse(row.path)) for row in rows)
    readers: dict[str, bool] = {}
    for person in {each.person for each in originals}:
        readers |= _readers(connection, firm, person, matter)
    return Trail(originals, readers)


def forget(connection: sa.Connection, firm: str, matter: str, originals: Collection[Original]) -> None:
    for person, path in originals:
        connection.execute(
            filings.delete().filter_by(firm=firm, person=person, path=str(path), matter=matter)
        )


def _readers(connection: sa.Connection, firm: str, person: str, matter: str) -> dict[str, bool]:
    given = _given(connection, firm, person, sa.true())
    found = _overlapping(connection, firm, person, set[Path]().union(*given.values()))
    opened = sa.select(opened_matters.c.thread).filter_by(firm=firm, person=person)
    opened_others = set(connection.scalars(opened.where(opened_matters.c.matter != matter)))
    touching = {path for path in found if any(each == matter for _, each in found[path])}
    # An email of which only an attachment was filed here may be another client's.
    ours_alone = {
        path
        for path in touching
        if all(each == matter for _, each in found[path])
        and any(filed.covers(path) for filed, _ in found[path])
    }
    return {
        id_in(thread): thread in opened_others or not paths <= ours_alone
        for thread, paths in given.items()
        if paths & touching
    }


def _given(
    connection: sa.Connection, firm: str, person: str, threads: sa.ColumnElement[bool]
) -> dict[str, set[Path]]:
    given = defaultdict[str, set[Path]](set)
    for row in connection.execute(sa.select(attachments).filter_by(firm=firm, person=person).where(threads)):
        given[row.thread].add(Path.parse(row.path))
    return given


def _overlapping(
    connection: sa.Connection, firm: str, person: str, paths: Collection[Path]
) -> dict[Path, list[tuple[Path, str]]]:
    """What was filed at, above or below each path, and where. An email holds its attachments' bytes."""
    uploads, filed = list(set(map(_upload, paths))), defaultdict[str, list[tuple[Path, str]]](list)
    query = sa.select(filings).filter_by(firm=firm, person=person)
    for start in range(0, len(uploads), _UPLOADS_AT_ONCE):
        some = filings.c.upload.in_(uploads[start : start + _UPLOADS_AT_ONCE])
        for row in connection.execute(query.where(some)):
            filed[row.upload].append((Path.parse(row.path), row.matter))
    return {
        path: [
            (each, matter) for each, matter in filed[_upload(path)] if each.covers(path) or path.covers(each)
        ]
        for path in paths
    }


def _upload(path: Path) -> str:
    return str(Path(path.namespace, path.scope_ref, path.rest[:1]))
