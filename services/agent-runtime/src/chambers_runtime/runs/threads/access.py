"""One person's threads, as one caller may see them."""

from dataclasses import dataclass

from chambers_core.auth.people import Person
from chambers_core.database import Database
from chambers_core.errors import Invalid, NotFound
from chambers_runtime.runs.storage import threads as store
from chambers_runtime.runs.storage.records import ThreadRecord
from chambers_runtime.runs.threads.walls import MatterCheck, check_open, open_threads
from chambers_vfs.callers import Reach
from chambers_vfs.ops import Scope

PAGE_THREADS = 50
BAD_TOKEN = "The page token is not one of ours; give the previous page's, or none to start again."

_BATCH = 250


@dataclass(frozen=True)
class VisibleThreads:
    database: Database
    person: Person
    check: MatterCheck
    reach: Reach | None = None
    """A run's. The person has no such limit."""

    async def get(self, thread_id: str) -> ThreadRecord:
        thread = await self.database.read(store.get, self.person, thread_id)
        if self.reach is None:
            await check_open(thread, self.check)
        elif not await self._visible([thread]):
            raise NotFound(store.MISSING)
        return thread

    async def page(self, wanted: store.ThreadFilter, page_token: str) -> tuple[list[ThreadRecord], str]:
        """The token names only a thread that was shown, so it says nothing of those that were not."""
        before, found = _place(page_token), list[ThreadRecord]()
        while len(found) <= PAGE_THREADS:
            batch = await self.database.read(store.latest, self.person, wanted, before, _BATCH)
            found += await self._visible(batch)
            if len(batch) < _BATCH:
                break
            before = batch[-1].updated_at, batch[-1].id
        shown = found[:PAGE_THREADS]
        return shown, f"{shown[-1].updated_at.hex()}_{shown[-1].id}" if len(found) > PAGE_THREADS else ""

    async def _visible(self, threads: list[ThreadRecord]) -> list[ThreadRecord]:
        matters = await open_threads(threads, self.check)
        return [each for each in threads if each.id in matters and self._reaches(each, matters[each.id])]

    def _reaches(self, thread: ThreadRecord, matters: frozenset[str]) -> bool:
        if self.reach is None:
            return True
        # Inbox files are some client's, and a matter that the thread listed or opened may be another's.
        if thread.from_inbox and thread.scope is not Scope.MATTER:
            return False
        return all(self.reach.includes(Scope.MATTER, matter) for matter in matters)


def _place(page_token: str) -> tuple[float, str] | None:
    if not page_token:
        return None
    updated_at, _, thread_id = page_token.partition("_")
    try:
        if thread_id.isalnum():
            return float.fromhex(updated_at), thread_id
    except (ValueError, OverflowError):
        pass
    raise Invalid(BAD_TOKEN)
