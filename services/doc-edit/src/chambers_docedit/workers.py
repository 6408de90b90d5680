"""Runs slow work off the event loop, in threads or in processes."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import ParamSpec, TypeVar, TypeVarTuple

from chambers_core.concurrency.limits import FairSemaphore
from chambers_core.concurrency.processes import ProcessPool
from chambers_core.errors import Unavailable
from chambers_word.opc.archive import list_entries

Arguments = TypeVarTuple("Arguments")
P = ParamSpec("P")
T = TypeVar("T")

# About 3,000 paragraphs. Below this, no step holds the GIL for long, and a process would only add delay.
_LARGE_XML_BYTES = 4 * 2**20
# More threads would only compete for the GIL, with each other and with the event loop.
_CONVERSION_THREADS = 2
# A separate limit, so that no call on an open document waits for a conversion.
_DOCUMENT_THREADS = 4


class Workers:
    """Shares threads and processes fairly: a firm waits for at most one job of another firm's backlog."""

    def __init__(self, processes: int) -> None:
        self._pool = ProcessPool(processes)
        self._process_slots = FairSemaphore(processes)
        self._conversion_slots = FairSemaphore(_CONVERSION_THREADS)
        self._document_slots = FairSemaphore(_DOCUMENT_THREADS)

    async def run(self, firm: str, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run work on an open document in a thread.

        Cancellation is deferred, so the document stays locked for as long as the thread uses it.
        """
        return await run_to_completion(
            self._document_slots.run(firm, lambda: asyncio.to_thread(work, *args, **kwargs))
        )

    async def convert(
        self, firm: str, work: Callable[[bytes, *Arguments], T], package: bytes, *args: *Arguments
    ) -> T:
        """Run `work(package, …)` on a Word file. A large one would hold the GIL, so it gets a process."""
        run = self.run_in_process if await is_large(package) else self.convert_in_thread
        return await run(firm, work, package, *args)

    async def run_in_process(self, firm: str, work: Callable[[*Arguments], T], *args: *Arguments) -> T:
        try:
            return await self._process_slots.run(firm, lambda: self._pool.run(work, *args))
        except BrokenProcessPool:
            raise Unavailable(
                "The process that converts Word files died, perhaps out of memory; try again."
            ) from None

    async def convert_in_thread(self, firm: str, work: Callable[[*Arguments], T], *args: *Arguments) -> T:
        return await self._conversion_slots.run(firm, lambda: asyncio.to_thread(work, *args))

    def close(self) -> None:
        self._pool.close()


async def run_to_completion(work: Awaitable[T]) -> T:
    """Await `work` even if this task is cancelled. Call `raise_if_cancelled` later, when it is safe."""
    job = asyncio.ensure_future(work)
    while not job.done():
        with suppress(asyncio.CancelledError):
            await asyncio.wait([job])
    return job.result()


def raise_if_cancelled() -> None:
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError


async def is_large(package: bytes) -> bool:
    entries = await asyncio.to_thread(list_entries, package)
    return (
        sum(each.file_size for each in entries if each.filename.lower().endswith(".xml")) >= _LARGE_XML_BYTES
    )
