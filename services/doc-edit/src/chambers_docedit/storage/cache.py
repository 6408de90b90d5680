"""The documents that are open in this process. They are a cache, checked against the store on every use."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

import sqlalchemy as sa

from chambers_core.collector import age_newcomers, collector_paused
from chambers_core.database import Database
from chambers_docedit.model.bundles import unpacked_size
from chambers_docedit.model.document import Document
from chambers_docedit.model.replica import Replica
from chambers_docedit.storage import store
from chambers_docedit.storage.custody import RESTORE
from chambers_docedit.storage.keys import Key, no_such_version
from chambers_docedit.storage.store import Logged, Owner
from chambers_docedit.workers import Workers
from chambers_word.definitions import Definitions
from chambers_word.ids import suggestion_number
from chambers_word.package import Package

# The tree, its index and the Yjs document together take about this many bytes for each byte of updates.
_EXPANSION = 12


@dataclass
class OpenDocument:
    key: Key
    replica: Replica
    size: int
    version: int = 0
    growth: int = 0
    """The bytes of every update but the first."""
    owners: dict[str, Owner] = field(default_factory=dict)
    sound: bool = True
    """False while the replica holds a change that the store may not."""

    @property
    def document(self) -> Document:
        return self.replica.document

    @property
    def version_id(self) -> str:
        return self.key.version_id(self.version)

    def advance(self, logged: Logged) -> None:
        """Count an update that is both stored and in the replica."""
        self.growth += len(logged.update) if self.version else 0
        self.version = logged.version
        self.size += unpacked_size(logged.update) * _EXPANSION
        self.owners.update(dict.fromkeys(logged.made, logged.owner))
        # An id is never given twice, even once its suggestion has gone.
        numbers = (self.document.last_suggestion, *map(suggestion_number, logged.suggestions))
        # Editors may bring back suggestions that a restore lost, so new ones' ids leap as the version did.
        self.document.last_suggestion = max(*numbers, logged.version if logged.action == RESTORE else 0)
        comments = (self.document.last_comment, *filter(str.isdecimal, logged.made))
        self.document.last_comment = max(comments, key=int)
        self.sound = True


class OpenDocuments:
    def __init__(self, database: Database, workers: Workers, most_bytes: int) -> None:
        self._workers = workers
        self._database = database
        self._most_bytes = most_bytes
        self._open: dict[Key, tuple[OpenDocument, int]] = {}
        """The one used longest ago first, each with the size at which it was counted."""
        self._bytes = 0
        self._locks: WeakValueDictionary[Key, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def current(self, key: Key) -> AsyncIterator[OpenDocument]:
        """The document at its stored version, for this caller alone until the block ends."""
        async with self._locks.setdefault(key, asyncio.Lock()):
            opened, _ = self._open.get(key, (None, 0))
            if opened is None or not opened.sound:
                self._drop(key)
                opened = await self.past(key, None)
            for logged in await self._database.read(store.log_since, key, opened.version):
                opened.sound = False
                opened.replica.receive(logged.update)
                opened.advance(logged)
            self._keep(opened)
            yield opened

    async def past(self, key: Key, version: int | None) -> OpenDocument:
        """A copy of its own, which is not kept."""
        package, log = await self._database.read(stored, key, version)
        return await self._workers.in_thread(key.firm, _opened, key, package, log)

    def drop_matter(self, firm: str, matter: str) -> None:
        for key in [key for key in self._open if (key.firm, key.matter) == (firm, matter)]:
            self._drop(key)

    def _keep(self, opened: OpenDocument) -> None:
        self._drop(opened.key)
        self._open[opened.key] = opened, opened.size
        self._bytes += opened.size
        while self._bytes > self._most_bytes and len(self._open) > 1:
            self._drop(next(iter(self._open)))

    def _drop(self, key: Key) -> None:
        self._bytes -= self._open.pop(key, (None, 0))[1]


def stored(connection: sa.Connection, key: Key, version: int | None) -> tuple[bytes, list[Logged]]:
    """The package and the log, up to this version or else the current one."""
    wanted = version or store.head(connection, key).version
    log = store.log(connection, key, after=0, through=wanted)
    if not log or log[-1].version != wanted:
        raise no_such_version()
    return store.package(connection, key), log


@collector_paused()
def _opened(key: Key, package: bytes, log: list[Logged]) -> OpenDocument:
    replica = Replica.load([each.update for each in log], Definitions(Package.open(package)))
    opened = OpenDocument(key, replica, 2 * len(package))
    for logged in log:
        opened.advance(logged)
    # Worked out now, in this thread, or the first read and edit would do it on the event loop.
    _ = opened.document.labels, opened.document.folded
    age_newcomers()
    return opened
