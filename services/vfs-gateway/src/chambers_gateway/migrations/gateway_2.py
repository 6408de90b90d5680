"""Which inbox files have been filed in which matters, starting with those that the audit log shows."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "gateway_2"
down_revision = "gateway_1"

_COLUMNS = ("firm", "person", "upload", "path", "matter")

# A path in a body was recorded as a read, just ahead of the write and under its request id.
_NAMING_INBOXES = sa.text("""
    SELECT audit.*, runs.terms
    FROM audit LEFT JOIN runs ON runs.firm = audit.firm AND runs.id = audit.run
    WHERE audit.request_id IN (
        SELECT request_id FROM audit WHERE op = 'read' AND request_id != '' AND path LIKE '%://inbox/%'
    )
    ORDER BY audit.firm, audit.person, audit.request_id, audit.id
""")
_OPENED = sa.text(
    "SELECT matter FROM opened_matters WHERE firm = :firm AND person = :person AND thread = :thread"
)


def upgrade() -> None:
    filings = op.create_table("filings", *(sa.Column(name, sa.Text, primary_key=True) for name in _COLUMNS))
    op.create_index("filings_by_matter", "filings", ["firm", "matter"])
    op.bulk_insert(filings, [dict(zip(_COLUMNS, row, strict=True)) for row in set(_on_record(op.get_bind()))])


def _on_record(connection: sa.Connection) -> Iterator[tuple[str, ...]]:
    records = connection.execute(_NAMING_INBOXES).all()
    for _, alike in groupby(records, lambda each: (each.firm, each.person, each.request_id)):
        for write, paths in _writes(alike):
            if matter := write.matter or _opened_by(connection, write):
                for path in paths:
                    yield write.firm, write.person, "/".join(path.split("/")[:4]), path, matter


def _writes(records: Iterable[sa.Row[Any]]) -> list[tuple[sa.Row[Any], list[str]]]:
    """Those that nobody refused, each with the inbox files that it named. Several may share a request id."""
    writes: list[tuple[sa.Row[Any], list[str]]] = []
    named: list[str] = []
    for record in records:
        if record.op == "read":
            if record.outcome == "allowed" and not record.matter and "://inbox/" in record.path:
                named.append(record.path)
            continue
        if record.outcome == "allowed" and record.op in ("create", "edit"):
            writes.append((record, named))
        elif record.rule == "adapter-refused" and writes and writes[-1][0].path == record.path:
            writes.pop()
        named = []
    return writes


def _opened_by(connection: sa.Connection, write: sa.Row[Any]) -> str:
    """The record of an opening does not name the new matter, but a thread that opened only one does."""
    if not write.terms or write.path != f"matters://{write.firm}":
        return ""
    terms = json.loads(write.terms)
    thread = f"thread/{terms['thread_id']}" if terms["thread_id"] else f"run/{terms['run_id']}"
    matters = connection.scalars(
        _OPENED, {"firm": write.firm, "person": write.person, "thread": thread}
    ).all()
    return str(matters[0]) if len(matters) == 1 else ""
