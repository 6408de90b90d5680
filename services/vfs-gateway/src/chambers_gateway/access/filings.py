"""Queries on which inbox files were attached to which threads, and filed in which matters.

A file is filed when a write to a matter names it. The filing is pending until the write is known to have
succeeded, and a pending filing counts in the same way. Threads are identified by `RunTerms.thread_key`.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import sqlalchemy as sa

from chambers_core.auth.people import Person
from chambers_gateway.tables import attachments, filings, opened_matters, pending_filings
from chambers_vfs.paths import Path

_UPLOADS_PER_QUERY = 1000
_ALL_FILINGS = sa.union_all(
    sa.select(filings), sa.select(*pending_filings.c[tuple(filings.c.keys())])
).subquery()
# Built once, because every turn waits for it.
_SELECT_ATTACHED = sa.select(attachments.c.path).filter_by(
    **{name: sa.bindparam(name) for name in ("firm", "person", "thread")}
)


class InboxFile(NamedTuple):
    person: str
    path: Path


@dataclass(frozen=True)
class MatterFilings:
    """The inbox files that were filed in one matter, and the threads to which they were attached."""

    files: frozenset[InboxFile]
    threads: Mapping[str, bool]
    """For each thread, whether it has also touched client data outside this matter."""
    shared: frozenset[InboxFile] = frozenset()
    """The parts of `files` that are also filed in another matter."""

    def partly_shared(self, namespace: str) -> set[InboxFile]:
        return {
            file
            for file, part in product(self.files, self.shared)
            if file.path.namespace == namespace and file.person == part.person and file.path.covers(part.path)
        }


def attach(
    connection: sa.Connection, person: Person, thread: str, paths: Collection[Path]
) -> frozenset[Path]:
    """Return all of the thread's attachments."""
    key = {"firm": person.firm, "person": person.id, "thread": thread}
    earlier = attached_paths(connection, person, thread)
    for path in set(paths) - earlier:
        connection.execute(attachments.insert().values(**key, path=str(path)))
    return earlier.union(paths)


def attached_paths(connection: sa.Connection, person: Person, thread: str) -> frozenset[Path]:
    key = {"firm": person.firm, "person": person.id, "thread": thread}
    return frozenset(map(Path.parse, connection.scalars(_SELECT_ATTACHED, key)))


def add(
    connection: sa.Connection, firm: str, matter: str, files: Collection[InboxFile], write: str = ""
) -> None:
    """File them in the matter. With `write`, the filings are pending until `settle` is called for it."""
    table, key = (pending_filings, {"write": write}) if write else (filings, {})
    for file in files:
        row = _row(firm, matter, file) | key
        if not connection.execute(sa.select(table).filter_by(**row)).first():
            connection.execute(table.insert().values(**row))


def settle(
    connection: sa.Connection, firm: str, matter: str, filed: Collection[InboxFile], write: str
) -> None:
    """Replace a write's pending filings with those that it made."""
    connection.execute(pending_filings.delete().filter_by(firm=firm, matter=matter, write=write))
    add(connection, firm, matter, filed)


def remove(connection: sa.Connection, firm: str, matter: str, files: Collection[InboxFile]) -> None:
    for table, file in product((filings, pending_filings), files):
        connection.execute(table.delete().filter_by(**_row(firm, matter, file)))


def _row(firm: str, matter: str, file: InboxFile) -> dict[str, str]:
    person, path = file
    return {"firm": firm, "person": person, "upload": _upload_of(path), "path": str(path), "matter": matter}


def matters_by_path(
    connection: sa.Connection, person: Person, paths: Collection[Path]
) -> dict[Path, set[str]]:
    """For each path in the person's inbox, find the matters in which all or part of it was filed."""
    found = _overlapping_filings(connection, person.firm, person.id, paths)
    return {path: {matter for _, matter in found[path]} for path in paths}


def filed_under(connection: sa.Connection, person: Person, root: Path) -> list[tuple[Path, str]]:
    """List what has been filed from the person's inbox at `root`, each with a matter that it is filed in."""
    rows = connection.execute(sa.select(_ALL_FILINGS).filter_by(firm=person.firm, person=person.id))
    return [(path, row.matter) for row in rows if root.covers(path := Path.parse(row.path))]


def matters_by_thread(
    connection: sa.Connection, person: Person, threads: Collection[str]
) -> dict[str, set[str]]:
    """For each of the person's threads, find the matters in which its attachments were filed."""
    attached = _attachments_by_thread(connection, person.firm, person.id, attachments.c.thread.in_(threads))
    matters = matters_by_path(connection, person, set[Path]().union(*attached.values()))
    return {thread: set[str]().union(*map(matters.__getitem__, paths)) for thread, paths in attached.items()}


def find_for_matter(connection: sa.Connection, firm: str, matter: str, for_erasure: bool) -> MatterFilings:
    """With `for_erasure`, a thread is not found through a file that another matter holds whole."""
    files = _files_of(connection, firm, matter)
    threads: dict[str, bool] = {}
    for person in {each.person for each in files}:
        threads |= _threads_with_files(connection, firm, person, matter, for_erasure)
    others = _other_filings(connection, firm, matter, files)
    shared = frozenset(other for file, other, _ in others if file.path.covers(other.path))
    return MatterFilings(files, threads, shared)


def release_shared(connection: sa.Connection, firm: str, matter: str) -> None:
    """Take out of a matter that is being erased each file that another matter holds whole.

    The last matter to hold a file is then the one that erases it, even if several are erased at once.
    """
    for file, other, holder in _other_filings(connection, firm, matter, _files_of(connection, firm, matter)):
        if other.path.covers(file.path):
            # The holder's own filing may be pending, or be of an email that it has already erased.
            add(connection, firm, holder, [file])
            remove(connection, firm, matter, [file])


def _files_of(connection: sa.Connection, firm: str, matter: str) -> frozenset[InboxFile]:
    rows = connection.execute(sa.select(_ALL_FILINGS).filter_by(firm=firm, matter=matter))
    return frozenset(InboxFile(row.person, Path.parse(row.path)) for row in rows)


def _other_filings(
    connection: sa.Connection, firm: str, matter: str, files: Collection[InboxFile]
) -> list[tuple[InboxFile, InboxFile, str]]:
    """List each of the files with whatever is filed at, above or below it in another matter, and where."""
    return [
        (InboxFile(person, path), InboxFile(person, other), holder)
        for person in {each.person for each in files}
        for path, found in _overlapping_filings(
            connection, firm, person, [each.path for each in files if each.person == person]
        ).items()
        for other, holder in found
        if holder != matter
    ]


def _threads_with_files(
    connection: sa.Connection, firm: str, person: str, matter: str, for_erasure: bool
) -> dict[str, bool]:
    attached = _attachments_by_thread(connection, firm, person, sa.true())
    found = _overlapping_filings(connection, firm, person, set[Path]().union(*attached.values()))
    opened = sa.select(opened_matters.c.thread).filter_by(firm=firm, person=person)
    opened_others = set(connection.scalars(opened.where(opened_matters.c.matter != matter)))
    filed_here = {path for path in found if any(each == matter for _, each in found[path])}
    if for_erasure:
        filed_here -= {
            path
            for path in found
            if any(each != matter and filed.covers(path) for filed, each in found[path])
        }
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
    query = sa.select(_ALL_FILINGS).filter_by(firm=firm, person=person)
    for start in range(0, len(uploads), _UPLOADS_PER_QUERY):
        in_batch = _ALL_FILINGS.c.upload.in_(uploads[start : start + _UPLOADS_PER_QUERY])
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
