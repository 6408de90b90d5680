"""The documents that are loaded in this process. Each is checked against the database whenever it is used."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Self, TypeVar
from weakref import WeakValueDictionary

from chambers_core.database import Database
from chambers_core.errors import NotFound
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.storage import store
from chambers_docedit.storage.keys import DocumentKey, new_version_tag
from chambers_docedit.storage.store import RESTORE, LogEntry, SuggestionOwner
from chambers_docedit.workers import Workers, raise_if_cancelled, run_to_completion
from chambers_docedit.yjs.first_update import unpacked_size
from chambers_docedit.yjs.replica import Replica
from chambers_word.comments.model import next_comment_id
from chambers_word.formatting.definitions import Definitions
from chambers_word.ids import suggestion_number
from chambers_word.markup.wml import parse_int
from chambers_word.opc.package import Package
from chambers_word.tree import Suggestion

T = TypeVar("T")

# The tree, its index and the Yjs document together take about this many bytes for each byte of updates.
_MEMORY_PER_UPDATE_BYTE = 12
# Above either limit, one pass over a document can take 10 ms.
_LARGE_NODE_COUNT = 500
_LARGE_BYTES = 16 * 2**20


@dataclass
class OpenDocument:
    """A stored document in memory, with the facts that come from its log."""

    key: DocumentKey
    replica: Replica
    size: int
    """An estimate of its memory use, in bytes."""
    version: int = 0
    tag: str = ""
    own_tag: str = field(default_factory=new_version_tag)
    """The tag of each version that is committed from this copy."""
    growth: int = 0
    """The total size of every update but the first."""
    owners: dict[str, SuggestionOwner] = field(default_factory=dict)
    made_by_agent: bool = False
    is_dirty: bool = False
    """True while the replica may hold an uncommitted change. The cache never serves a dirty document."""

    @classmethod
    def load(
        cls, key: DocumentKey, package: bytes, log: list[LogEntry], known: EditableDocument | None = None
    ) -> Self:
        """`known` is the tree that the log holds, if the caller has it."""
        definitions = known.definitions if known else Definitions(Package.open(package))
        replica = Replica.load([entry.update for entry in log], definitions, known.stories if known else None)
        opened = cls(key, replica, 2 * len(package), made_by_agent=log[0].is_agents_text)
        for entry in log:
            opened.advance(entry)
        # Computed now, so that a slow first edit does not give other processes time to commit ahead of it.
        _ = opened.document.labels, opened.document.folded
        return opened

    @property
    def document(self) -> EditableDocument:
        return self.replica.document

    @property
    def version_id(self) -> str:
        return self.key.version_id(self.version, self.tag)

    @property
    def is_large(self) -> bool:
        return self.document.node_count > _LARGE_NODE_COUNT or self.size > _LARGE_BYTES

    def is_owner(self, owner: SuggestionOwner, suggestion: Suggestion) -> bool:
        return self.owners.get(suggestion.id) == owner

    def catch_up(self, log: list[LogEntry]) -> None:
        """Apply the versions that other processes have committed."""
        self.is_dirty = True
        for entry in log:
            self.replica.receive(entry.update)
            self.advance(entry)
        self.is_dirty = False

    def advance(self, entry: LogEntry) -> None:
        """Move to a version whose update is both committed and applied to the replica."""
        self.growth += len(entry.update) if self.version else 0
        self.version, self.tag = entry.version, entry.tag
        self.replica.block_versions.record(entry.version)
        self.size += unpacked_size(entry.update) * _MEMORY_PER_UPDATE_BYTE
        if entry.action in ("create", "edit"):
            self.owners.update(dict.fromkeys(entry.suggestions, entry.owner))
        # An id is never reused, even after its suggestion has gone.
        numbers = (self.document.last_suggestion, *map(suggestion_number, entry.suggestions))
        # After a backup is restored, editors may resend later suggestions, so new ids must skip past theirs.
        self.document.last_suggestion = max(*numbers, entry.version if entry.action == RESTORE else 0)
        comment_ids = (self.document.last_comment_id, *entry.suggestions)
        self.document.last_comment_id = max(comment_ids, key=lambda each: parse_int(each) or 0)
        if entry.action == RESTORE:
            skipped_to = int(next_comment_id([self.document.last_comment_id])) + entry.version
            self.document.last_comment_id = str(skipped_to)


class DocumentCache:
    """A least-recently-used cache that is bounded in bytes, with a lock for each document."""

    def __init__(self, database: Database, workers: Workers, max_bytes: int) -> None:
        self._database = database
        self._workers = workers
        self._max_bytes = max_bytes
        self._documents: dict[DocumentKey, tuple[OpenDocument, int]] = {}
        """Least recently used first, each with the size that it adds to `_bytes`."""
        self._bytes = 0
        self._locks: WeakValueDictionary[DocumentKey, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def open(self, key: DocumentKey) -> AsyncIterator[OpenDocument]:
        """Lock the document and yield it at its latest committed version.

        If the block leaves it dirty, the next caller gets a fresh copy from the database. A cancellation
        that `run_to_completion` deferred is raised when the block ends.
        """
        async with self._locks.setdefault(key, asyncio.Lock()):
            # A cancelled load still fills the cache, so a caller with a short deadline succeeds on a retry.
            opened = await run_to_completion(self._get_current(key))
            raise_if_cancelled()
            yield opened
        raise_if_cancelled()

    async def add(self, key: DocumentKey, first_version: EditableDocument) -> None:
        """Keep the tree of a document that was just stored, so that its first reader need not rebuild it."""
        async with self._locks.setdefault(key, asyncio.Lock()):
            with suppress(NotFound):
                if key not in self._documents:
                    self._put(await self._load(key, 1, first_version))

    @asynccontextmanager
    async def open_version(self, key: DocumentKey, version: int) -> AsyncIterator[OpenDocument]:
        """Yield a private copy of one version, which is not cached."""
        opened = await self._load(key, version)
        try:
            yield opened
        finally:
            _free_in_background(opened)
        raise_if_cancelled()

    async def run(self, opened: OpenDocument, work: Callable[[OpenDocument], T]) -> T:
        """Call `work`, in a thread if the document is large enough to hold up the event loop."""
        return await self._workers.run(opened.key.firm, work, opened) if opened.is_large else work(opened)

    def evict_matter(self, firm: str, matter: str) -> None:
        for key in [key for key in self._documents if (key.firm, key.matter) == (firm, matter)]:
            self.evict(key)

    async def _get_current(self, key: DocumentKey) -> OpenDocument:
        if key in self._documents and self._documents[key][0].is_dirty:
            self.evict(key)
        opened = self._documents[key][0] if key in self._documents else await self._load(key, None)
        if log := await self._database.read(store.get_log_since, key, opened.version):
            await self.run(opened, lambda each: each.catch_up(log))
        self._put(opened)
        return opened

    async def _load(
        self, key: DocumentKey, version: int | None, known: EditableDocument | None = None
    ) -> OpenDocument:
        package, log = await self._database.read(store.get_package_and_log, key, version)
        return await self._workers.convert_in_thread(key.firm, OpenDocument.load, key, package, log, known)

    def _put(self, opened: OpenDocument) -> None:
        self._bytes += opened.size - self._documents.pop(opened.key, (None, 0))[1]
        self._documents[opened.key] = opened, opened.size
        while self._bytes > self._max_bytes and len(self._documents) > 1:
            self.evict(next(iter(self._documents)))

    def evict(self, key: DocumentKey) -> None:
        if key in self._documents:
            opened, size = self._documents.pop(key)
            self._bytes -= size
            _free_in_background(opened)


def _free_in_background(opened: OpenDocument) -> None:
    """Free a large document object by object in a thread. Freeing it at once would hold the GIL."""
    if opened.is_large:
        loop = asyncio.get_running_loop()
        # Wait for the next turn of the loop, since our callers still hold references.
        loop.call_soon(loop.run_in_executor, None, _free, opened.replica.large_objects())


def _free(objects: list[object]) -> None:
    while objects:
        objects.pop()
