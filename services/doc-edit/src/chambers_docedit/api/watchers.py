"""Streams a document's changes to the editors that watch it.

Each watcher reads the log at its own pace, so a slow one costs no memory, and any replica can serve it.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress
from typing import NamedTuple
from weakref import WeakValueDictionary

import sqlalchemy as sa
from pycrdt import merge_updates

from chambers_core.database import Database
from chambers_core.settings import ServiceSettings
from chambers_docedit.storage import store
from chambers_docedit.storage.keys import DocumentKey
from chambers_docedit.storage.store import PresentEditor

POLL_SECONDS = 0.5
"""How long a change that another process stored may go unseen. This process's changes are sent at once."""
POLL_SECONDS_WITH_NOTIFICATIONS = 2.0
"""On PostgreSQL, replicas notify each other of changes, so polling only covers a lost notification."""
HEARTBEAT_SECONDS = 15


class WatchUpdate(NamedTuple):
    version: int
    tag: str
    update: bytes
    present: list[PresentEditor]
    state_vector: bytes = b""
    """Set only in a stream's first update."""


class Watchers:
    def __init__(self, database: Database, settings: ServiceSettings) -> None:
        self._channel = None
        if settings.database:
            # Imported here because the PostgreSQL driver is slow to import.
            from chambers_core.db.notifications import NotificationChannel

            self._channel = NotificationChannel(settings.database.get_secret_value(), "chambers_documents")
        self._database = database
        self._events: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()
        self._closed = False

    def notify(self, key: DocumentKey) -> None:
        self._wake_streams(key.document)
        if self._channel:
            self._channel.publish(key.document)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        """Listen for changes. On exit, end every stream so that editors move to another process."""
        try:
            async with self._channel.connect(self._wake_streams) if self._channel else nullcontext():
                yield
        finally:
            self._closed = True
            for document in list(self._events):
                self._wake_streams(document)

    async def stream(
        self, key: DocumentKey, latest: WatchUpdate, *, until: float
    ) -> AsyncIterator[WatchUpdate]:
        """Yield `latest` with the current participants, and then every later change until the deadline."""
        yield (latest := latest._replace(present=await self._database.read(store.list_participants, key)))
        sent, sent_at = WatchUpdate(latest.version, latest.tag, b"", latest.present), time.time()
        while not self._closed and time.time() < until:
            changed = self._events.setdefault(key.document, asyncio.Event())
            latest = await self._database.read(_read_changes, key, sent)
            if time.time() < until and (latest != sent or time.time() - sent_at > HEARTBEAT_SECONDS):
                yield latest
                sent, sent_at = latest._replace(update=b""), time.time()
            with suppress(TimeoutError):
                interval = POLL_SECONDS_WITH_NOTIFICATIONS if self._channel else POLL_SECONDS
                await asyncio.wait_for(changed.wait(), min(interval, until - time.time()))

    def _wake_streams(self, document: str) -> None:
        if changed := self._events.pop(document, None):
            changed.set()


def _read_changes(connection: sa.Connection, key: DocumentKey, sent: WatchUpdate) -> WatchUpdate:
    log = store.get_log_since(connection, key, sent.version)
    last = log[-1] if log else sent
    update = merge_updates(*(each.update for each in log)) if log else b""
    return WatchUpdate(last.version, last.tag, update, store.list_participants(connection, key))
