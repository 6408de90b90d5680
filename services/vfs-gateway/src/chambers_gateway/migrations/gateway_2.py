"""Which inbox files have been filed in which matters, starting with those that the audit log shows."""

import json
from collections.abc import Iterator

import sqlalchemy as sa
from alembic import op

revision = "gateway_2"
down_revision = "gateway_1"

_COLUMNS = ("firm", "person", "upload", "path", "matter")

# A path in a body was recorded as a read, under the write's own request id.
_NAMED_IN_WRITES = sa.text("""
    SELECT DISTINCT named.firm, named.person, named.path, written.matter, runs.terms
    FROM audit AS named
    CROSS JOIN audit AS written
    LEFT JOIN runs ON runs.firm = written.firm AND runs.id = written.run
    WHERE named.op = 'read' AND named.outcome = 'allowed' AND named.request_id != ''
      AND named.matter = '' AND named.path LIKE '%://inbox/%'
      AND written.firm = named.firm AND written.person = named.person
      AND written.at BETWEEN named.at AND named.at + 300 AND written.request_id = named.request_id
      AND written.op IN ('create', 'edit') AND written.outcome = 'allowed'
      AND (written.matter != '' OR written.path = 'matters://' || written.firm)
""")
_OPENED = sa.text(
    "SELECT matter FROM opened_matters WHERE firm = :firm AND person = :person AND thread = :thread"
)


def upgrade() -> None:
    filings = op.create_table("filings", *(sa.Column(name, sa.Text, primary_key=True) for name in _COLUMNS))
    op.create_index("filings_by_matter", "filings", ["firm", "matter"])
    op.bulk_insert(filings, [dict(zip(_COLUMNS, row, strict=True)) for row in set(_on_record(op.get_bind()))])


def _on_record(connection: sa.Connection) -> Iterator[tuple[str, ...]]:
    for firm, person, path, written_to, run in connection.execute(_NAMED_IN_WRITES).all():
        matters = [written_to] if written_to else []
        # The record of an opening does not name the new matter, but a run's thread does.
        if run and not written_to:
            terms = json.loads(run)
            thread = f"thread/{terms['thread_id']}" if terms["thread_id"] else f"run/{terms['run_id']}"
            matters += connection.scalars(_OPENED, {"firm": firm, "person": person, "thread": thread})
        for matter in matters:
            yield firm, person, "/".join(path.split("/")[:4]), path, matter
