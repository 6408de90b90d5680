"""Records in the database."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any

import sqlalchemy as sa

from chambers_adapters.records.record import Record, Shelf
from chambers_adapters.records.tables import contents, earlier_versions, records
from chambers_core import search
from chambers_core.errors import NotFound
from chambers_core.words import words_in

_EXCERPT_CHARACTERS = 200
_BATCH = 500
_IDS_AT_ONCE = 10_000
_COLUMNS = [records.c[each.name] for each in fields(Record)]
_EXCERPT = sa.func.substr(records.c.text, 1, _EXCERPT_CHARACTERS).label("text")
_LISTED = [_EXCERPT if each.name == "text" else each for each in _COLUMNS]
_VERSIONED = ("version", "title", "content", "stamp", "fields", "text")
# What is known about a file, rather than what it says. Otherwise `text` would find every text file.
_UNSEARCHED = {"media_type", "sha256", "notice", "attachments", "held_by"}


def add(connection: sa.Connection, shelf: Shelf, new: Sequence[Record]) -> None:
    for start in range(0, len(new), _BATCH):
        batch = {each.id: each for each in new[start : start + _BATCH]}
        rows = [shelf._asdict() | vars(each) for each in batch.values()]
        added = connection.execute(records.insert().returning(records.c.number, records.c.id), rows).all()
        search.add(connection, shelf, {number: _words(connection, shelf, batch[id]) for number, id in added})


def revise(connection: sa.Connection, shelf: Shelf, record: Record) -> None:
    """Put the record in place of its last version, which is kept."""
    number = connection.execute(_number_of(shelf, record.id)).scalar_one()
    kept = ("firm", "number", *_VERSIONED)
    last = sa.select(*records.c[kept]).where(records.c.number == number)
    connection.execute(earlier_versions.insert().from_select(kept, last))
    connection.execute(records.update().where(records.c.number == number).values(vars(record)))
    search.remove(connection, number)
    search.add(connection, shelf, {number: _words(connection, shelf, record)})


def find(connection: sa.Connection, shelf: Shelf, record_id: str) -> Record | None:
    row = connection.execute(sa.select(*_COLUMNS).filter_by(**shelf._asdict(), id=record_id)).first()
    return Record(*row) if row else None


def get(connection: sa.Connection, shelf: Shelf, rest: Sequence[str]) -> Record:
    """The record at the rest of a path."""
    if (record := find(connection, shelf, "/".join(rest))) is None:
        raise NotFound(f"There is nothing at that path; list {shelf.namespace} to find the right one.")
    return record


def attachments_of(connection: sa.Connection, shelf: Shelf, mail: Record) -> list[Record]:
    """With those of any email among them. One in an inbox may have been erased with a matter."""
    found = []
    for number in range(1, mail.fields.get("attachments", 0) + 1):
        if attachment := find(connection, shelf, f"{mail.id}/{number}"):
            found += [attachment, *attachments_of(connection, shelf, attachment)]
    return found


def known(connection: sa.Connection, shelf: Shelf, ids: Sequence[str]) -> Iterator[str]:
    """Those of the ids that are on the shelf."""
    query = sa.select(records.c.id).filter_by(**shelf._asdict())
    for start in range(0, len(ids), _IDS_AT_ONCE):
        yield from connection.scalars(query.where(records.c.id.in_(ids[start : start + _IDS_AT_ONCE])))


def history(connection: sa.Connection, shelf: Shelf, record: Record, limit: int) -> list[dict[str, Any]]:
    """Who wrote each earlier version, and when, newest first."""
    query = _earlier(shelf, record, "version", "stamp").order_by(earlier_versions.c.version.desc())
    return [
        {
            "version": str(version),
            "author": stamp.get("editor", stamp["author"]),
            "at": stamp.get("edited", stamp["created"]),
        }
        for version, stamp in connection.execute(query.limit(limit))
    ]


def as_it_was(connection: sa.Connection, shelf: Shelf, record: Record, version: str) -> Record:
    if not (version.isdecimal() and 0 < int(version) <= record.version):
        raise NotFound(f"There is no such version; ask for one from 1 to {record.version}.")
    if int(version) == record.version:
        return record
    row = connection.execute(_earlier(shelf, record, *_VERSIONED).filter_by(version=int(version))).one()
    return Record(**row._asdict(), id=record.id, place=record.place)


def listed(
    connection: sa.Connection,
    shelf: Shelf,
    *,
    limit: int,
    query: str = "",
    after: tuple[int, str] | None = None,
) -> list[Record]:
    """In order, from after that place and id, each with only the start of its text."""
    source: sa.FromClause = records
    if query.strip():
        # Found first and on their own, or the planner would walk the whole shelf in order, testing each.
        found = sa.select(*records.c["number", "firm", "namespace", "scope", "place", "id"])
        found = found.where(search.matches(connection, records.c.number, shelf, query))
        source = found.cte("found").prefix_with("MATERIALIZED")
    order = (source.c.place, source.c.id)
    page = sa.select(source.c.number).filter_by(**shelf._asdict()).order_by(*order).limit(limit)
    if after:
        page = page.where(sa.tuple_(*order) > sa.tuple_(sa.literal(after[0], sa.BigInteger), after[1]))
    rows = sa.select(*_LISTED).where(records.c.number.in_(page.correlate(None)))
    return [Record(*row) for row in connection.execute(rows.order_by(records.c.place, records.c.id))]


def _number_of(shelf: Shelf, record_id: str) -> sa.Select[int]:
    return sa.select(records.c.number).filter_by(**shelf._asdict(), id=record_id)


def _earlier(shelf: Shelf, record: Record, *columns: str) -> sa.Select[*tuple[Any, ...]]:
    number = _number_of(shelf, record.id).scalar_subquery()
    return sa.select(*earlier_versions.c[columns]).filter_by(firm=shelf.firm, number=number)


def _words(connection: sa.Connection, shelf: Shelf, record: Record) -> set[str]:
    said = [value for name, value in record.fields.items() if name not in _UNSEARCHED]
    words = words_in(" ".join((record.title, record.text, *_strings(said))))
    if record.content:
        held = sa.select(contents.c.words).filter_by(firm=shelf.firm, id=record.content)
        words.update(connection.execute(held).scalar_one().split())
    return words


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)
