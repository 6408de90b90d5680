"""The record of every decision. It holds no content, and no call is served while it cannot be written."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

import sqlalchemy as sa

from chambers_core.database import Database
from chambers_core.errors import ChambersError, Unavailable, as_chambers_error
from chambers_gateway import tables
from chambers_gateway.policy import Rule
from chambers_vfs.callers import Caller

log = logging.getLogger(__name__)

_GROUP_SECONDS = 0.04
_RETRY_SECONDS = 1
_OVERDUE_SECONDS = 0.1
_LONGEST_REQUEST_ID = 200


@dataclass(frozen=True)
class Attempt:
    """What a call asked for. The caller and the path are empty until they are known to be sound."""

    op: str
    caller: Caller | None = None
    path: str = ""
    request_id: str = ""
    matter: str = ""
    detail: str = ""


class _Queued(NamedTuple):
    row: dict[str, object]
    since: float
    committed: "asyncio.Future[str] | None"
    """Gives why it could not be, or nothing."""


class AuditLog:
    """One task writes whatever has gathered, so calls that arrive together share a trip to the disk."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._queue: list[_Queued] = []
        self._anything = asyncio.Event()
        self._urgent = asyncio.Event()
        self._trouble = ""
        self._closing = False

    async def record(self, attempt: Attempt, rule: Rule, *, durable: bool = False) -> None:
        """Queue the record. Wait until it is on disk if it must be `durable`, or if the log is in trouble."""
        now = time.monotonic()
        overdue = bool(self._queue) and now - self._queue[0].since > _OVERDUE_SECONDS
        committed = asyncio.Future[str]() if durable or overdue or self._trouble else None
        self._queue.append(_Queued(_row(attempt, rule), now, committed))
        self._anything.set()
        if committed:
            self._urgent.set()
            if trouble := await committed:
                raise Unavailable(f"The audit log cannot be written, so calls are refused. {trouble}")

    def refusals(self, attempt: Attempt, rule: Rule) -> "_Refusals":
        """Record under `rule` any refusal that the block raises."""
        return _Refusals(self, attempt, rule)

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[None]:
        writer = asyncio.create_task(self._write_until_closed())
        try:
            yield
        finally:
            self._closing = True
            self._anything.set()
            self._urgent.set()
            await writer
            await self._commit()

    async def _write_until_closed(self) -> None:
        while not self._closing:
            await self._anything.wait()
            with suppress(TimeoutError):
                async with asyncio.timeout(_RETRY_SECONDS if self._trouble else _GROUP_SECONDS):
                    await self._urgent.wait()
            self._anything.clear()
            self._urgent.clear()
            await self._commit()

    async def _commit(self) -> None:
        if not (batch := self._queue[:]):
            return
        try:
            await self._database.write(_insert, [each.row for each in batch])
        except Exception as error:
            self._trouble = as_chambers_error(error).message
            log.error("The audit log cannot be written: %s", self._trouble)
            # Calls that did not wait have been served, so their records are kept for the next try.
            self._queue[: len(batch)] = [each for each in batch if each.committed is None]
            self._anything.set()
        else:
            self._trouble = ""
            del self._queue[: len(batch)]
        for each in batch:
            if each.committed and not each.committed.cancelled():
                each.committed.set_result(self._trouble)


class _Refusals(NamedTuple):
    """Every call enters several of these, and a generator would cost five times as much."""

    log: AuditLog
    attempt: Attempt
    rule: Rule

    async def __aenter__(self) -> None:
        pass

    async def __aexit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, ChambersError):
            await self.log.record(self.attempt, self.rule)


def _row(attempt: Attempt, rule: Rule) -> dict[str, object]:
    person, run = (attempt.caller.person, attempt.caller.run) if attempt.caller else (None, None)
    return {
        # In whole microseconds, so that a record's time as it is shown finds that record again.
        "at": datetime.now(UTC).timestamp(),
        "firm": person.firm if person else "",
        "person": person.id if person else "",
        "agent": run.agent.slug if run else "",
        "run": run.id if run else "",
        "op": str(attempt.op),
        "path": attempt.path,
        "matter": attempt.matter,
        "detail": attempt.detail,
        "request_id": attempt.request_id[:_LONGEST_REQUEST_ID],
        "outcome": "allowed" if rule is Rule.ALLOWED else "denied",
        "rule": rule.value,
    }


def _insert(connection: sa.Connection, rows: list[dict[str, object]]) -> None:
    connection.execute(tables.audit.insert(), [_storable(row) for row in rows])


def _storable(row: dict[str, object]) -> dict[str, object]:
    # PostgreSQL refuses a NUL, and one row that cannot be written would stop the whole log.
    odd = (name for name, value in row.items() if isinstance(value, str) and "\0" in value)
    return row | {name: str(row[name]).replace("\0", "\ufffd") for name in odd}
