"""Wraps each request to a model: checks the caps, counts the tokens, and reports how it went."""

import asyncio
import logging
import time
import uuid
from collections import Counter
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from chambers_core.concurrency.background import run_periodically
from chambers_core.database import Database
from chambers_core.errors import as_chambers_error
from chambers_runtime.framework.hooks import ModelAttempt, RunTrace, name_error
from chambers_runtime.models.protocol import Json, ModelRequest
from chambers_runtime.usage import caps, store

_RETRY_SECONDS = 5
_log = logging.getLogger(__name__)


class UsageOwner(NamedTuple):
    """Whom a run's tokens are counted against."""

    firm: str
    matter: str
    person: str
    agent: str


@dataclass
class _Row:
    key: Mapping[str, str]
    counts: Counter[str] = field(default_factory=lambda: Counter(dict.fromkeys(store.COUNT_FIELDS, 0)))
    revision: int = 0
    saved_revision: int = 0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class UsageRecorder:
    """This process's rows of the usage table. A row that cannot be saved is tried again until it is."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._rows: dict[tuple[UsageOwner, str, str], _Row] = {}
        self._saves: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        self._retries = asyncio.create_task(run_periodically(_RETRY_SECONDS, self._save_all))
        return self

    async def __aexit__(self, *_: object) -> None:
        self._retries.cancel()
        await asyncio.gather(self._retries, *self._saves, return_exceptions=True)
        await self._save_all()

    async def check_caps(self, owner: UsageOwner) -> None:
        """Raises `CapReached`."""
        await self._database.read(caps.check_caps, owner.firm, owner.matter)

    def add(self, owner: UsageOwner, model: str, counts: Mapping[str, int]) -> asyncio.Task[None]:
        """Returns the task that saves the counts."""
        day = store.today().isoformat()
        if (row := self._rows.get((owner, model, day))) is None:
            key = owner._asdict() | {"id": uuid.uuid4().hex, "model": model, "day": day}
            row = self._rows[owner, model, day] = _Row(key)
        row.counts.update(counts)
        row.revision += 1
        self._saves.add(task := asyncio.create_task(self._save(row)))
        task.add_done_callback(self._saves.discard)
        return task

    async def _save(self, row: _Row) -> None:
        # Calls that end together, as a table's do, share one write.
        async with row.lock:
            if (revision := row.revision) > row.saved_revision:
                try:
                    await self._database.write(
                        store.save_row, {**row.key, **row.counts, "revision": revision}
                    )
                    row.saved_revision = revision
                except Exception as error:
                    _log.warning("Usage is not saved yet. %s", as_chambers_error(error).message)

    async def _save_all(self) -> None:
        await asyncio.gather(*(self._save(r) for r in self._rows.values() if r.revision > r.saved_revision))
        day = store.today().isoformat()
        self._rows = {
            key: row
            for key, row in self._rows.items()
            if row.key["day"] == day or row.revision > row.saved_revision
        }


@dataclass(frozen=True)
class RunMeter:
    recorder: UsageRecorder
    owner: UsageOwner
    run_id: str
    trace: RunTrace

    async def stream(
        self, attempt: ModelAttempt, request: ModelRequest
    ) -> AsyncGenerator[Sequence[Json], None]:
        """Like `Model.stream`, and fills in `attempt`.

        Tokens are saved as the model reports them, so a crash keeps the input's.
        """
        await self.recorder.check_caps(self.owner)
        model, save = attempt.model, None
        end_span = self.trace.attempt(attempt)
        try:
            async with aclosing(model.stream(request)) as batches:
                async for events in batches:
                    if counts := _read_events(attempt, events):
                        save = self.recorder.add(self.owner, model.name, counts)
                    yield events
        except Exception as error:
            attempt.error_type = name_error(error)
            attempt.request_id = getattr(error, "request_id", attempt.request_id)
            raise
        finally:
            end_span()
            if attempt.error_type:
                fields = {"run": self.run_id, "firm": self.owner.firm, "model": model.name}
                fields |= {"error": attempt.error_type, "model_request": attempt.request_id}
                _log.warning("A model call failed.", extra={"fields": fields})
            if save:
                await asyncio.shield(save)


def _read_events(attempt: ModelAttempt, events: Sequence[Json]) -> Counter[str] | None:
    """Updates `attempt`, and returns what the events add to its counts."""
    if not (found := [event for event in events if event["type"].startswith("message_")]):
        return None
    added, before = Counter[str](), Counter(attempt.usage)
    for event in found:
        message = event.get("message", event)
        if event["type"] == "message_start":
            attempt.response_id, attempt.response_model = message.get("id", ""), message.get("model", "")
            attempt.request_id = event.get("request_id", "")
            attempt.began_at, added["calls"] = time.perf_counter(), 1
        elif event["type"] == "message_delta":
            attempt.stop_reason = event["delta"].get("stop_reason") or attempt.stop_reason
        # Counts are running totals, so a later one replaces an earlier one.
        reported = message.get("usage") or {}
        attempt.usage |= {name: reported[name] for name in store.TOKEN_FIELDS if reported.get(name)}
    added.update(
        {name: count - before[name] for name, count in attempt.usage.items() if count != before[name]}
    )
    return added
