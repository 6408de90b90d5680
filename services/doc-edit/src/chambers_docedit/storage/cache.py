"""The documents that are open in this process. They are a cache, checked against the store on every use."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar
from weakref import WeakValueDictionary

from chambers_core.database import Database
from chambers_docedit.storage import store
from chambers_docedit.storage.keys import Key
from chambers_docedit.storage.open_document import OpenDocument
from chambers_docedit.workers import Workers

T = TypeVar("T")


class OpenDocuments:
    def __init__(self, database: Database, workers: Workers, most_bytes: int) -> None:
        self._workers = workers
        self._database = database
        self._most_bytes = most_bytes
        self._open: dict[Key, tuple[OpenDocument, int]] = {}
        """The one used longest ago first, each with the size at which it was counted."""
        self._bytes = 0
        self._locks: WeakValueDictionary[Key, asyncio.Lock] = WeakValueDictionary()

    async def use(self, key: Key, work: Callable[[OpenDocument], Awaitable[T]]) -> T:
        """Give `work` the document at its stored version, to itself.

        If the caller gives up, loading or work that has begun goes on, since a thread may be at the document.
        """

        async def job() -> T:
            try:
                opened = await self._current(key)
                if outcome.cancelled():
                    raise asyncio.CancelledError
                return await work(opened)
            finally:
                lock.release()

        await (lock := self._locks.setdefault(key, asyncio.Lock())).acquire()
        outcome: asyncio.Future[T] = asyncio.shield(job())
        return await outcome

    async def use_past(self, key: Key, version: int, work: Callable[[OpenDocument], Awaitable[T]]) -> T:
        opened = await self._load(key, version)
        try:
            return await work(opened)
        finally:
            _let_go(opened)

    async def work_on(self, opened: OpenDocument, work: Callable[[], T]) -> T:
        """Work that may grow with the document, and so could hold up the event loop."""
        return await self._workers.aside(opened.key.firm, work) if opened.is_long else work()

    def drop_matter(self, firm: str, matter: str) -> None:
        for key in [key for key in self._open if (key.firm, key.matter) == (firm, matter)]:
            self._drop(key)

    async def _current(self, key: Key) -> OpenDocument:
        if key in self._open and not self._open[key][0].sound:
            self._drop(key)
        opened = self._open[key][0] if key in self._open else await self._load(key, None)
        if log := await self._database.read(store.log_since, key, opened.version):
            await self.work_on(opened, partial(opened.catch_up, log))
        self._keep(opened)
        return opened

    async def _load(self, key: Key, version: int | None) -> OpenDocument:
        package, log = await self._database.read(store.package_and_log, key, version)
        return await self._workers.in_thread(key.firm, OpenDocument.load, key, package, log)

    def _keep(self, opened: OpenDocument) -> None:
        self._bytes += opened.size - self._open.pop(opened.key, (None, 0))[1]
        self._open[opened.key] = opened, opened.size
        while self._bytes > self._most_bytes and len(self._open) > 1:
            self._drop(next(iter(self._open)))

    def _drop(self, key: Key) -> None:
        opened, counted = self._open.pop(key)
        self._bytes -= counted
        _let_go(opened)


def _let_go(opened: OpenDocument) -> None:
    """Freeing a long document all at once would hold the GIL throughout, so a thread does it piecemeal."""
    if opened.is_long:
        loop = asyncio.get_running_loop()
        # Not at once, since our callers still hold it.
        loop.call_soon(loop.run_in_executor, None, _free, opened.replica.pieces())


def _free(pieces: list[object]) -> None:
    while pieces:
        pieces.pop()
