"""Reads the audit log, newest first."""

import base64
import struct
from collections.abc import Collection, Sequence
from datetime import UTC, datetime

import sqlalchemy as sa

from chambers_core.errors import Invalid
from chambers_gateway.tables import audit
from chambers_vfs.admin import AuditFilter, AuditPage, AuditRecord

MAX_PAGE_SIZE = 500
_POSITION = struct.Struct(">dq")


def find_rows(
    connection: sa.Connection,
    firm: str,
    filters: AuditFilter,
    page_size: int,
    page_token: str,
    hidden_matters: Collection[str] = (),
) -> Sequence[sa.RowMapping]:
    """Return a page of rows, and one extra row if there is another page."""
    exact = filters.model_dump(exclude={"path", "since", "until"}, exclude_defaults=True)
    query = sa.select(audit).filter_by(firm=firm, **exact).where(audit.c.matter.not_in(hidden_matters))
    if filters.path:
        # Not LIKE, which ignores case in SQLite.
        under = sa.func.substr(audit.c.path, 1, len(filters.path) + 1) == f"{filters.path}/"
        query = query.where((audit.c.path == filters.path) | under)
    if filters.since:
        query = query.where(audit.c.at >= filters.since.timestamp())
    if filters.until:
        query = query.where(audit.c.at < filters.until.timestamp())
    if page_token:
        query = query.where(sa.tuple_(audit.c.at, audit.c.id) < _decode_token(page_token))
    query = query.order_by(audit.c.at.desc(), audit.c.id.desc()).limit(page_size + 1)
    return connection.execute(query).mappings().all()


def to_page(rows: Sequence[sa.RowMapping], page_size: int) -> AuditPage:
    records = [
        AuditRecord.model_validate({**row, "time": datetime.fromtimestamp(row["at"], UTC)})
        for row in rows[:page_size]
    ]
    next_page_token = _encode_token(rows[page_size - 1]) if len(rows) > page_size else ""
    return AuditPage(records=records, next_page_token=next_page_token)


def _encode_token(row: sa.RowMapping) -> str:
    return base64.urlsafe_b64encode(_POSITION.pack(row["at"], row["id"])).decode()


def _decode_token(token: str) -> tuple[float, int]:
    try:
        return _POSITION.unpack(base64.urlsafe_b64decode(token))
    except (ValueError, struct.error):
        raise Invalid("That page token is not from the audit log; list it again from the start.") from None
