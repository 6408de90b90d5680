"""`ListAudit`: an admin reads their firm's log, less the matters from which they are walled off."""

import base64
import struct
from collections.abc import AsyncIterator, Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from chambers_core.database import Database
from chambers_core.errors import Invalid
from chambers_gateway.audit import Attempt, AuditLog
from chambers_gateway.denials import denial
from chambers_gateway.membership import Membership
from chambers_gateway.policy import Rule, Standing, oversight
from chambers_gateway.tables import audit
from chambers_vfs.callers import Caller
from chambers_vfs.oversight import AuditFilter, AuditPage, AuditRecord, GatewayCall

_USUAL_PAGE = 100
_LARGEST_PAGE = 500
_POSITION = struct.Struct(">dq")


@dataclass(frozen=True)
class AuditSearch:
    database: Database
    log: AuditLog
    membership: Membership

    async def page(self, caller: Caller, wanted: AuditFilter, page_size: int, page_token: str) -> AuditPage:
        admin, size = caller.person, min(page_size or _USUAL_PAGE, _LARGEST_PAGE)
        rule = oversight(admin, Standing.OUTSIDER)
        # Waiting for this record also puts all earlier ones on disk, where the search finds them.
        await self.log.record(Attempt(GatewayCall.LIST_AUDIT, caller), rule, durable=rule is Rule.ALLOWED)
        if rule is not Rule.ALLOWED:
            raise denial(rule, "read the audit log")

        walled: set[str] = set()
        while True:
            rows = await self.database.read(_newest, admin.firm, wanted, walled, page_token, size + 1)
            standings = await self.membership.standings(
                admin, (row["matter"] for row in rows if row["matter"])
            )
            if Standing.UNKNOWN in standings.values():
                raise denial(Rule.MEMBERSHIP_UNKNOWN)
            if Standing.WALLED not in standings.values():
                more = _token_after(rows[size - 1]) if len(rows) > size else ""
                return AuditPage(records=[_record(row) for row in rows[:size]], next_page_token=more)
            walled.update(matter for matter, standing in standings.items() if standing is Standing.WALLED)

    async def of_matter(self, firm: str, matter: str) -> AsyncIterator[list[AuditRecord]]:
        """Every page, for a caller who has been allowed to export the matter."""
        wanted, after = AuditFilter(matter=matter), ""
        while rows := await self.database.read(_newest, firm, wanted, (), after, _LARGEST_PAGE):
            yield list(map(_record, rows))
            after = _token_after(rows[-1])


def _newest(
    connection: sa.Connection, firm: str, wanted: AuditFilter, walled: Collection[str], after: str, limit: int
) -> Sequence[sa.RowMapping]:
    exact = wanted.model_dump(exclude={"path", "since", "until"}, exclude_defaults=True)
    query = sa.select(audit).filter_by(firm=firm, **exact).where(audit.c.matter.not_in(walled))
    if wanted.path:
        # Not LIKE, which ignores case in SQLite.
        under = sa.func.substr(audit.c.path, 1, len(wanted.path) + 1) == f"{wanted.path}/"
        query = query.where((audit.c.path == wanted.path) | under)
    if wanted.since:
        query = query.where(audit.c.at >= wanted.since.timestamp())
    if wanted.until:
        query = query.where(audit.c.at < wanted.until.timestamp())
    if after:
        query = query.where(sa.tuple_(audit.c.at, audit.c.id) < _position_in(after))
    query = query.order_by(audit.c.at.desc(), audit.c.id.desc()).limit(limit)
    return connection.execute(query).mappings().all()


def _record(row: sa.RowMapping) -> AuditRecord:
    return AuditRecord.model_validate({**row, "time": datetime.fromtimestamp(row["at"], UTC)})


def _token_after(row: sa.RowMapping) -> str:
    return base64.urlsafe_b64encode(_POSITION.pack(row["at"], row["id"])).decode()


def _position_in(token: str) -> tuple[float, int]:
    try:
        return _POSITION.unpack(base64.urlsafe_b64decode(token))
    except (ValueError, struct.error):
        raise Invalid("That page token is not from the audit log; list it again from the start.") from None
