"""A thread holds what was read in its matters, so it is closed to a person who has lost any of them."""

from collections.abc import Awaitable, Callable, Iterable, Sequence

from chambers_core.errors import Denied
from chambers_runtime.storage.records import ThreadRecord
from chambers_vfs.ops import REACHABLE, Scope
from chambers_vfs.oversight import MatterAccess

MatterCheck = Callable[[Iterable[str], Iterable[str]], Awaitable[MatterAccess]]
"""Asks the gateway about one person's matters and threads."""

_MOST_NAMED = 500


async def open_threads(threads: Sequence[ThreadRecord], check: MatterCheck) -> dict[str, frozenset[str]]:
    """For each of the threads that is still open, all the matters that it touched or opened."""
    matters = sorted({matter for thread in threads for matter in thread.matters})
    openers = [thread.id for thread in threads if Scope.MATTER in REACHABLE[thread.scope]]
    visible: set[str] = set()
    opened: dict[str, frozenset[str]] = {}
    for at in range(0, max(len(matters), len(openers)), _MOST_NAMED):
        access = await check(matters[at : at + _MOST_NAMED], openers[at : at + _MOST_NAMED])
        visible |= access.visible
        opened |= access.opened
    touched = {thread.id: thread.matters | opened.get(thread.id, frozenset()) for thread in threads}
    return {thread: matters for thread, matters in touched.items() if matters <= visible}


async def check_open(thread: ThreadRecord, check: MatterCheck) -> None:
    if not await open_threads([thread], check):
        raise Denied(
            "The thread is closed, because you no longer have access to a matter that it touched; "
            "begin a new one."
        )
