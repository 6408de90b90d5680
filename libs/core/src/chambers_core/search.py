"""Full-text search over a table's rows: FTS5 in SQLite, and a GIN index in PostgreSQL.

Each word is indexed as a hash of itself and its partition, such as one matter's notes. So a search never
scans another partition's rows, both databases agree on what a word is, and no query reaches a parser.
"""

from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql

from chambers_core.words import query_words

TABLE = "search"

_SCHEMA = {
    "sqlite": [f"CREATE VIRTUAL TABLE {TABLE} USING fts5(terms, detail=none, columnsize=0, tokenize=ascii)"],
    "postgresql": [
        # An array, because a tsvector stops at 1 MB.
        f"CREATE TABLE {TABLE} (rowid bigint PRIMARY KEY, terms bigint[] NOT NULL)",
        # With fastupdate, every search would scan all partitions' newest rows.
        f"CREATE INDEX {TABLE}_by_term ON {TABLE} USING gin (terms) WITH (fastupdate = off)",
    ],
}
_ROWS_SCANNED_PER_READ = 50
_TERMS = postgresql.ARRAY(sa.BigInteger)
_index = sa.table(TABLE, sa.column("rowid", sa.BigInteger), sa.column("terms"))


def create_index(connection: sa.Connection) -> None:
    """Create the search table. Call this from a service's migration."""
    for statement in _SCHEMA[connection.dialect.name]:
        connection.exec_driver_sql(statement)


def add(connection: sa.Connection, partition: Sequence[str], rows: Mapping[int, Iterable[str]]) -> None:
    """Index each row number under its words, which come from `words_in`."""
    indexed = [{"rowid": row, "terms": _hash_words(connection, partition, rows[row])} for row in rows]
    connection.execute(sa.text(f"INSERT INTO {TABLE} (rowid, terms) VALUES (:rowid, :terms)"), indexed)


def remove(connection: sa.Connection, row: int) -> None:
    connection.execute(_index.delete().where(_index.c.rowid == row))


def remove_all(connection: sa.Connection, rows: sa.Select[int]) -> None:
    connection.execute(_index.delete().where(_index.c.rowid.in_(rows)))


def matches(
    connection: sa.Connection, row: sa.ColumnElement[int], partition: Sequence[str], query: str
) -> sa.ColumnElement[bool]:
    """Build the condition that `row` contains every word of the query. An empty query matches nothing."""
    if not query_words(query):
        return sa.false()
    matching = sa.select(_index.c.rowid).where(_has_words(connection, partition, query))
    if connection.dialect.name == "sqlite":
        return row.in_(matching)
    # Given a join, the planner would guess at many matches and read the whole table.
    return row == sa.any_(sa.func.array(matching.scalar_subquery()))


def find(connection: sa.Connection, partition: Sequence[str], query: str, limit: int) -> list[int]:
    """Return up to `limit` rows, in no order, that have every word of the query. No words match nothing."""
    if not query_words(query):
        return []
    found = sa.select(_index.c.rowid).where(_has_words(connection, partition, query))
    if connection.dialect.name != "sqlite":
        # Given a limit, the planner would guess at many matches and read the table instead of its index.
        found = sa.select(found.cte().prefix_with("MATERIALIZED"))
    return list(connection.scalars(found.limit(limit)))


def keep_matching(
    connection: sa.Connection, partition: Sequence[str], query: str, rows: Sequence[int]
) -> list[int]:
    """Return those of the rows that have every word. Unlike `matches`, it suits words that many rows have."""
    if not rows:
        return []
    has_words, row = _has_words(connection, partition, query), _index.c.rowid
    if connection.dialect.name == "sqlite":
        if max(rows) - min(rows) < _ROWS_SCANNED_PER_READ * len(rows):
            # FTS5 scans a range far faster than it looks up rows. Adding 0 stops it from trying that.
            found = sa.select(row).where(has_words, row.between(min(rows), max(rows)), (row + 0).in_(rows))
            return list(connection.scalars(found))
        # Scattered rows would make every page of a listing scan every match, so their own terms are read.
        terms = _hash_words(connection, partition, query_words(query)).split()
        has_words = sa.and_(*(sa.func.instr(_index.c.terms, each) > 0 for each in terms))
    tested = connection.execute(sa.select(row, has_words).where(row.in_(rows)))
    return [number for number, is_match in tested if is_match]


def _has_words(connection: sa.Connection, partition: Sequence[str], query: str) -> sa.ColumnElement[bool]:
    terms = _hash_words(connection, partition, query_words(query))
    if connection.dialect.name == "sqlite":
        return sa.column(TABLE).match(terms)
    return _index.c.terms.bool_op("@>")(sa.cast(sa.literal(terms), _TERMS))


def _hash_words(connection: sa.Connection, partition: Sequence[str], words: Iterable[str]) -> str:
    key = blake2b(repr(tuple(partition)).encode()).digest()
    hashes = (blake2b(key + word.encode(), digest_size=8).digest() for word in words)
    if connection.dialect.name == "sqlite":
        return " ".join(each.hex() for each in hashes)
    return "{" + ",".join(str(int.from_bytes(each, signed=True)) for each in hashes) + "}"
