"""Follows a document for one editor.

Each watcher reads the log at its own pace, so a slow one costs no memory, and any replica can serve it.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import NamedTuple
from weakref import WeakValueDictionary

import sqlalchemy as sa
from pycrdt import merge_updates

from chambers_core.database import Database
from chambers_core.settings import ServiceSettings
from chambers_docedit.storage import presence, store
from chambers_docedit.storage.keys import DocumentKey
from chambers_docedit.storage.presence import Participant

POLL_SECONDS = 0.5
"""How long a change that another replica stored may go unseen. This one's own are sent at once."""
POLL_SECONDS_WITH_NOTICES = 2.0
"""On PostgreSQL, where replicas tell each other of changes, and polling only makes up for a lost notice."""
HEARTBEAT_SECONDS = 15


class WatchUpdate(NamedTuple):
    version: int
    update: bytes
    present: list[Participant]
    state_vector: bytes = b""
    """With the first only."""


class Watchers:
    def __init__(self, database: Database, settings: ServiceSettings) -> None:
        self._notices = None
        if settings.database:
            # Only now, since the driver is slow to import.
            from chambers_core.db.notifications import NotificationChannel

            self._notices = NotificationChannel(settings.database.get_secret_value(), "chambers_documents")
        self._database = database
        self._bells: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()
        self._closed = False

    def wake(self, key: DocumentKey) -> None:
        self._ring(key.document)
        if self._notices:
            self._notices.publish(key.document)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        """On leaving, every stream ends, so that editors move to another replica and this one can drain."""
        async with AsyncExitStack() as stack:
            stack.callback(self._close)
            if self._notices:
                await stack.enter_async_context(self._notices.connect(self._ring))
            yield

    async def follow(
        self, key: DocumentKey, news: WatchUpdate, *, until: float
    ) -> AsyncIterator[WatchUpdate]:
        """This news, with who is present, and then each that comes after it."""
        yield (news := news._replace(present=await self._database.read(presence.present, key)))
        last, sent_at = WatchUpdate(news.version, b"", news.present), time.time()
        while not self._closed and time.time() < until:
            bell = self._bells.setdefault(key.document, asyncio.Event())
            news = await self._database.read(_since, key, last.version)
            if time.time() < until and (news != last or time.time() - sent_at > HEARTBEAT_SECONDS):
                yield news
                last, sent_at = news._replace(update=b""), time.time()
            with suppress(TimeoutError):
                pause = POLL_SECONDS_WITH_NOTICES if self._notices else POLL_SECONDS
                await asyncio.wait_for(bell.wait(), min(pause, until - time.time()))

    def _ring(self, document: str) -> None:
        if bell := self._bells.pop(document, None):
            bell.set()

    def _close(self) -> None:
        self._closed = True
        for document in list(self._bells):
            self._ring(document)


def _since(connection: sa.Connection, key: DocumentKey, version: int) -> WatchUpdate:
    log = store.log_since(connection, key, version)
    update = merge_updates(*(each.update for each in log)) if log else b""
    return WatchUpdate(log[-1].version if log else version, update, presence.present(connection, key))
