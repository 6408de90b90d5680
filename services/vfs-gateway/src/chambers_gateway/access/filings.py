"""Queries on which inbox files were attached to which threads, and filed in which matters.

A file is filed when a write to a matter names it. Threads are identified by `RunTerms.thread_key`.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from chambers_core.auth.people import Person
from chambers_gateway.tables import attachments, filings, opened_matters
from chambers_vfs.paths import Path

_UPLOADS_PER_QUERY = 1000


class InboxFile(NamedTuple):
    person: str
    path: Path


@dataclass(frozen=True)
class MatterFilings:
    """The inbox files that were filed in one matter, and the threads to which they were attached."""

    files: frozenset[InboxFile]
    threads: Mapping[str, bool]
    """For each thread, whether it has also touched client data outside this matter."""


def attach(connection: sa.Connection, person: Person, thread: str, paths: Collection[Path]) -> None:
    key = {"firm": person.firm, "person": person.id, "thread": thread}
    for path in set(paths) - attached_paths(connection, person, thread):
        connection.execute(attachments.insert().values(**key, path=str(path)))


def attached_paths(connection: sa.Connection, person: Person, thread: str) -> frozenset[Path]:
    query = sa.select(attachments.c.path).filter_by(firm=person.firm, person=person.id, thread=thread)
    return frozenset(map(Path.parse, connection.scalars(query)))


def add(connection: sa.Connection, firm: str, matter: str, files: Collection[InboxFile]) -> None:
    for person, path in files:
        row = {"firm": firm, "person": person, "path": str(path), "matter": matter}
        row["upload"] = _upload_of(path)
        if not connection.execute(sa.select(filings).filter_by(**row)).first():
            connection.execute(filings.insert().values(**row))


def remove(connection: sa.Connection, firm: str, matter: str, files: Collection[InboxFile]) -> None:
    in_matter = filings.delete().filter_by(firm=firm, matter=matter)
    for person, path in files:
        connection.execute(in_matter.filter_by(person=person, path=str(path)))


def matters_by_path(
    connection: sa.Connection, person: Person, paths: Collection[Path]
) -> dict[Path, set[str]]:
    """For each path in the person's inbox, find the matters in which all or part of it was filed."""
    found = _overlapping_filings(connection, person.firm, person.id, paths)
    return {path: {matter for _, matter in found[path]} for path in paths}


def matters_by_thread(
    connection: sa.Connection, person: Person, threads: Collection[str]
) -> dict[str, set[str]]:
    """For each of the person's threads, find the matters in which its attachments were filed."""
    attached = _attachments_by_thread(connection, person.firm, person.id, attachments.c.thread.in_(threads))
    matters = matters_by_path(connection, person, set[Path]().union(*attached.values()))
    return {thread: set[str]().union(*map(matters.__getitem__, paths)) for thread, paths in attached.items()}


def find_for_matter(connection: sa.Connection, firm: str, matter: str) -> MatterFilings:
    rows = connection.execute(sa.select(filings).filter_by(firm=firm, matter=matter))
    files = frozenset(InboxFile(row.person, Path.parse(row.path)) for row in rows)
    threads: dict[str, bool] = {}
    for person in {each.person for each in files}:
        threads |= _threads_with_files(connection, firm, person, matter)
    return MatterFilings(files, threads)


def _threads_with_files(connection: sa.Connection, firm: str, person: str, matter: str) -> dict[str, bool]:
    attached = _attachments_by_thread(connection, firm, person, sa.true())
    found = _overlapping_filings(connection, firm, person, set[Path]().union(*attached.values()))
    opened = sa.select(opened_matters.c.thread).filter_by(firm=firm, person=person)
    opened_others = set(connection.scalars(opened.where(opened_matters.c.matter != matter)))
    filed_here = {path for path in found if any(each == matter for _, each in found[path])}
    # An email of which only an attachment was filed here may be another client's.
    only_here = {
        path
        for path in filed_here
        if all(each == matter for _, each in found[path])
        and any(filed.covers(path) for filed, _ in found[path])
    }
    return {
        thread: thread in opened_others or not paths <= only_here
        for thread, paths in attached.items()
        if paths & filed_here
    }


def _attachments_by_thread(
    connection: sa.Connection, firm: str, person: str, threads: sa.ColumnElement[bool]
) -> dict[str, set[Path]]:
    attached = defaultdict[str, set[Path]](set)
    for row in connection.execute(sa.select(attachments).filter_by(firm=firm, person=person).where(threads)):
        attached[row.thread].add(Path.parse(row.path))
    return attached


def _overlapping_filings(
    connection: sa.Connection, firm: str, person: str, paths: Collection[Path]
) -> dict[Path, list[tuple[Path, str]]]:
    """Find what was filed at, above or below each path, and where. An email contains its attachments."""
    uploads, filed = list(set(map(_upload_of, paths))), defaultdict[str, list[tuple[Path, str]]](list)
    query = sa.select(filings).filter_by(firm=firm, person=person)
    for start in range(0, len(uploads), _UPLOADS_PER_QUERY):
        in_batch = filings.c.upload.in_(uploads[start : start + _UPLOADS_PER_QUERY])
        for row in connection.execute(query.where(in_batch)):
            filed[row.upload].append((Path.parse(row.path), row.matter))
    return {
        path: [
            (each, matter)
            for each, matter in filed[_upload_of(path)]
            if each.covers(path) or path.covers(each)
        ]
        for path in paths
    }


def _upload_of(path: Path) -> str:
    return str(Path(path.namespace, path.scope_ref, path.rest[:1]))
