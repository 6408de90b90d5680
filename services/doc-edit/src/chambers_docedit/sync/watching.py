"""Follows a document for one editor.

Each watcher reads the log at its own pace, so a slow one costs no memory, and any replica can serve it.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import NamedTuple
from weakref import WeakValueDictionary

import sqlalchemy as sa
from pycrdt import merge_updates

from chambers_core.database import Database
from chambers_docedit.storage import presence, store
from chambers_docedit.storage.keys import Key
from chambers_docedit.storage.presence import Present

POLL_SECONDS = 0.5
"""How long a change that another replica stored may go unseen. This one's own are sent at once."""
HEARTBEAT_SECONDS = 15


class News(NamedTuple):
    version: int
    update: bytes
    present: list[Present]


class Watchers:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._bells: WeakValueDictionary[Key, asyncio.Event] = WeakValueDictionary()
        self._closed = False

    def wake(self, key: Key) -> None:
        if bell := self._bells.pop(key, None):
            bell.set()

    def close(self) -> None:
        """End every stream, so that editors move to another replica and this one can drain."""
        self._closed = True
        for key in list(self._bells):
            self.wake(key)

    async def follow(self, key: Key, sent: News, *, until: float) -> AsyncIterator[News]:
        last, sent_at = sent._replace(update=b""), time.time()
        while not self._closed and time.time() < until:
            bell = self._bells.setdefault(key, asyncio.Event())
            news = await self._database.read(_since, key, last.version)
            if time.time() < until and (news != last or time.time() - sent_at > HEARTBEAT_SECONDS):
                yield news
                last, sent_at = news._replace(update=b""), time.time()
            with suppress(TimeoutError):
                await asyncio.wait_for(bell.wait(), POLL_SECONDS)


def _since(connection: sa.Connection, key: Key, version: int) -> News:
    log = store.log_since(connection, key, version)
    update = merge_updates(*(each.update for each in log)) if log else b""
    return News(log[-1].version if log else version, update, presence.present(connection, key))
