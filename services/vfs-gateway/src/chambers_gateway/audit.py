"""The audit log, which records every decision and no content. No call is served while it is unwritable."""

import asyncio
import base64
import logging
import struct
import time
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

import sqlalchemy as sa

from chambers_core.database import Database
from chambers_core.errors import ChambersError, Invalid, Unavailable, as_chambers_error
from chambers_gateway.rules import Rule, denial
from chambers_gateway.tables import audit
from chambers_vfs.admin import AuditFilter, AuditPage, AuditRecord
from chambers_vfs.tickets import Caller

log = logging.getLogger(__name__)

MAX_PAGE_SIZE = 500
_POSITION = struct.Struct(">dq")
_BATCH_SECONDS = 0.04
_RETRY_SECONDS = 1
_OVERDUE_SECONDS = 0.1
_MAX_REQUEST_ID_LENGTH = 200


@dataclass(frozen=True)
class AuditEvent:
    """What a call asked for. The caller and the path are empty until they have been validated."""

    op: str
    caller: Caller | None = None
    path: str = ""
    request_id: str = ""
    matter: str = ""
    detail: str = ""


class _QueuedRecord(NamedTuple):
    row: dict[str, object]
    queued_at: float
    committed: "asyncio.Future[str] | None"
    """Resolves to the error message, or to an empty string on success."""


class AuditLog:
    """One task commits the queued records in batches, so concurrent calls share one disk write."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._queue: list[_QueuedRecord] = []
        self._has_records = asyncio.Event()
        self._flush_now = asyncio.Event()
        self._failure = ""
        self._closing = False

    async def record(self, event: AuditEvent, rule: Rule, *, durable: bool = False) -> None:
        """Queue the record. Wait until it is on disk if it must be `durable`, or if the log is behind."""
        now = time.monotonic()
        overdue = bool(self._queue) and now - self._queue[0].queued_at > _OVERDUE_SECONDS
        committed = asyncio.Future[str]() if durable or overdue or self._failure else None
        self._queue.append(_QueuedRecord(_to_row(event, rule), now, committed))
        self._has_records.set()
        if committed:
            self._flush_now.set()
            if failure := await committed:
                raise Unavailable(f"The audit log cannot be written, so calls are refused. {failure}")

    async def enforce(
        self, event: AuditEvent, rule: Rule, action: str = "", *, durable: bool = False
    ) -> None:
        """Record a decision, and raise if it is a denial. `durable` applies only to an allowed call."""
        await self.record(event, rule, durable=durable and rule is Rule.ALLOWED)
        if rule is not Rule.ALLOWED:
            raise denial(rule, action)

    @asynccontextmanager
    async def on_refusal(self, event: AuditEvent, rule: Rule) -> AsyncIterator[None]:
        """Record the event under `rule` if the block raises a `ChambersError`."""
        try:
            yield
        except ChambersError:
            await self.record(event, rule)
            raise

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Write records until the block ends, then flush the queue."""
        writer = asyncio.create_task(self._write_until_closed())
        try:
            yield
        finally:
            self._closing = True
            self._has_records.set()
            self._flush_now.set()
            await writer
            await self._commit()

    async def _write_until_closed(self) -> None:
        while not self._closing:
            await self._has_records.wait()
            with suppress(TimeoutError):
                async with asyncio.timeout(_RETRY_SECONDS if self._failure else _BATCH_SECONDS):
                    await self._flush_now.wait()
            self._has_records.clear()
            self._flush_now.clear()
            await self._commit()

    async def _commit(self) -> None:
        if not (batch := self._queue[:]):
            return
        try:
            await self._database.write(_insert, [each.row for each in batch])
        except Exception as error:
            self._failure = as_chambers_error(error).message
            log.error("The audit log cannot be written: %s", self._failure)
            # Calls that did not wait have been served, so their records are kept for the next try.
            self._queue[: len(batch)] = [each for each in batch if each.committed is None]
            self._has_records.set()
        else:
            self._failure = ""
            del self._queue[: len(batch)]
        for each in batch:
            if each.committed and not each.committed.cancelled():
                each.committed.set_result(self._failure)


def _to_row(event: AuditEvent, rule: Rule) -> dict[str, object]:
    person, run = (event.caller.person, event.caller.run) if event.caller else (None, None)
    return {
        # In whole microseconds, so that a record's time as it is shown finds that record again.
        "at": datetime.now(UTC).timestamp(),
        "firm": person.firm if person else "",
        "person": person.id if person else "",
        "agent": run.agent.slug if run else "",
        "run": run.id if run else "",
        "op": str(event.op),
        "path": event.path,
        "matter": event.matter,
        "detail": event.detail,
        "request_id": event.request_id[:_MAX_REQUEST_ID_LENGTH],
        "outcome": "allowed" if rule is Rule.ALLOWED else "denied",
        "rule": rule.value,
    }


def _insert(connection: sa.Connection, rows: list[dict[str, object]]) -> None:
    connection.execute(audit.insert(), [_replace_nuls(row) for row in rows])


def _replace_nuls(row: dict[str, object]) -> dict[str, object]:
    # PostgreSQL refuses a NUL, and one row that cannot be written would stop the whole log.
    with_nul = (name for name, value in row.items() if isinstance(value, str) and "\0" in value)
    return row | {name: str(row[name]).replace("\0", "\ufffd") for name in with_nul}


def find_rows(
    connection: sa.Connection,
    firm: str,
    filters: AuditFilter,
    page_size: int,
    page_token: str,
    hidden_matters: Collection[str] = (),
) -> Sequence[sa.RowMapping]:
    """Return a page of rows, newest first, and one extra row if there is another page."""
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
