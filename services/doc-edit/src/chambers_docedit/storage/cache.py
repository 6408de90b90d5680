"""The documents that are open in this process. They are a cache, checked against the store on every use."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Self, TypeVar
from weakref import WeakValueDictionary

from chambers_core.database import Database
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.storage import store
from chambers_docedit.storage.keys import DocumentKey
from chambers_docedit.storage.store import RESTORE, LogEntry, SuggestionOwner
from chambers_docedit.workers import Workers
from chambers_docedit.yjs.first_update import unpacked_size
from chambers_docedit.yjs.replica import Replica
from chambers_word.formatting.definitions import Definitions
from chambers_word.ids import suggestion_number
from chambers_word.markup.elements import parse_int
from chambers_word.opc.package import Package

T = TypeVar("T")


# The tree, its index and the Yjs document together take about this many bytes for each byte of updates.
_EXPANSION = 12
# Past either, one pass over a document can take 10 ms.
_MANY_NODES = 500
_LARGE_BYTES = 16 * 2**20


@dataclass
class OpenDocument:
    key: DocumentKey
    replica: Replica
    size: int
    version: int = 0
    growth: int = 0
    """The bytes of every update but the first."""
    owners: dict[str, SuggestionOwner] = field(default_factory=dict)
    made_by_agent: bool = False
    sound: bool = True
    """False while the replica holds a change that the store may not."""

    @classmethod
    def load(cls, key: DocumentKey, package: bytes, log: list[LogEntry]) -> Self:
        replica = Replica.load([each.update for each in log], Definitions(Package.open(package)))
        opened = cls(key, replica, 2 * len(package), made_by_agent=bool(log[0].owner.agent))
        for logged in log:
            opened.advance(logged)
        # Worked out now, so that they are exempted with the rest.
        _ = opened.document.labels, opened.document.folded
        return opened

    @property
    def document(self) -> EditableDocument:
        return self.replica.document

    @property
    def version_id(self) -> str:
        return self.key.version_id(self.version)

    @property
    def is_long(self) -> bool:
        return self.document.node_count > _MANY_NODES or self.size > _LARGE_BYTES

    def catch_up(self, log: list[LogEntry]) -> None:
        for logged in log:
            self.sound = False
            self.replica.receive(logged.update)
            self.advance(logged)

    def advance(self, logged: LogEntry) -> None:
        """Count an update that is both stored and in the replica."""
        self.growth += len(logged.update) if self.version else 0
        self.version = logged.version
        self.size += unpacked_size(logged.update) * _EXPANSION
        self.owners.update(dict.fromkeys(logged.made, logged.owner))
        # An id is never given twice, even once its suggestion has gone.
        numbers = (self.document.last_suggestion, *map(suggestion_number, logged.suggestions))
        # Editors may bring back suggestions that a restore lost, so new ones' ids leap as the version did.
        self.document.last_suggestion = max(*numbers, logged.version if logged.action == RESTORE else 0)
        comments = (self.document.last_comment_id, *logged.suggestions)
        self.document.last_comment_id = max(comments, key=lambda each: parse_int(each) or 0)
        self.sound = True


class DocumentCache:
    def __init__(self, database: Database, workers: Workers, most_bytes: int) -> None:
        self._workers = workers
        self._database = database
        self._most_bytes = most_bytes
        self._open: dict[DocumentKey, tuple[OpenDocument, int]] = {}
        """The one used longest ago first, each with the size at which it was counted."""
        self._bytes = 0
        self._locks: WeakValueDictionary[DocumentKey, asyncio.Lock] = WeakValueDictionary()

    async def use(self, key: DocumentKey, work: Callable[[OpenDocument], Awaitable[T]]) -> T:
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

    async def use_past(
        self, key: DocumentKey, version: int, work: Callable[[OpenDocument], Awaitable[T]]
    ) -> T:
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

    async def _current(self, key: DocumentKey) -> OpenDocument:
        if key in self._open and not self._open[key][0].sound:
            self._drop(key)
        opened = self._open[key][0] if key in self._open else await self._load(key, None)
        if log := await self._database.read(store.log_since, key, opened.version):
            await self.work_on(opened, partial(opened.catch_up, log))
        self._keep(opened)
        return opened

    async def _load(self, key: DocumentKey, version: int | None) -> OpenDocument:
        package, log = await self._database.read(store.package_and_log, key, version)
        return await self._workers.in_thread(key.firm, OpenDocument.load, key, package, log)

    def _keep(self, opened: OpenDocument) -> None:
        self._bytes += opened.size - self._open.pop(opened.key, (None, 0))[1]
        self._open[opened.key] = opened, opened.size
        while self._bytes > self._most_bytes and len(self._open) > 1:
            self._drop(next(iter(self._open)))

    def _drop(self, key: DocumentKey) -> None:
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
