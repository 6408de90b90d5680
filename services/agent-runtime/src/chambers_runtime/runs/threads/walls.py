"""A thread holds what was read in its matters, so it is closed to a person who has lost any of them."""

from collections.abc import Awaitable, Callable, Iterable, Sequence

from chambers_core.errors import Denied
from chambers_runtime.runs.storage.records import ThreadRecord
from chambers_vfs.ops import REACHABLE, Scope
from chambers_vfs.oversight import MOST_CHECKED, MatterAccess

MatterCheck = Callable[[Iterable[str], Iterable[str]], Awaitable[MatterAccess]]
"""Asks the gateway about one person's matters and threads."""


async def open_threads(threads: Sequence[ThreadRecord], check: MatterCheck) -> dict[str, frozenset[str]]:
    """For each of the threads that is still open, the matters that it touched, opened or had a file of."""
    matters = sorted({matter for thread in threads for matter in thread.matters})
    ids = [each.id for each in threads if each.from_inbox or Scope.MATTER in REACHABLE[each.scope]]
    visible: set[str] = set()
    touched = {thread.id: thread.matters for thread in threads}
    for at in range(0, max(len(matters), len(ids)), MOST_CHECKED):
        access = await check(matters[at : at + MOST_CHECKED], ids[at : at + MOST_CHECKED])
        visible |= access.visible
        for thread, opened in access.opened.items():
            touched[thread] |= opened | access.filed_in[thread]
    return {thread: matters for thread, matters in touched.items() if matters <= visible}


async def check_open(thread: ThreadRecord, check: MatterCheck) -> None:
    if not await open_threads([thread], check):
        raise Denied(
            "The thread is closed, because you no longer have access to a matter that it touched; "
            "begin a new one."
        )
