"""Keeps slow work off the event loop. A large conversion holds the GIL for long, so it gets a process."""

import asyncio
import gc
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool
from typing import Self, TypeVar, TypeVarTuple

from chambers_core.concurrency.limits import FairSemaphore
from chambers_core.concurrency.processes import ProcessPool
from chambers_core.errors import Unavailable
from chambers_word.opc.package import Package

Arguments = TypeVarTuple("Arguments")
T = TypeVar("T")

# Below this much XML, starting a process would take longer than the work.
_LARGE_XML_BYTES = 2 * 2**20
# More would only compete for the GIL, with each other and with the event loop.
_THREADS = 2
# Apart from those, so that no call on an open document waits for a conversion.
_THREADS_FOR_CALLS = 4


class Workers:
    """Firms take turns, so another firm's file waits for one job at most, however long the backlog."""

    def __init__(self, processes: int) -> None:
        self._processes = ProcessPool(processes)
        self._at_processes = FairSemaphore(processes)
        self._at_threads = FairSemaphore(_THREADS)
        self._at_threads_for_calls = FairSemaphore(_THREADS_FOR_CALLS)

    async def run(
        self, firm: str, work: Callable[[bytes, *Arguments], T], package: bytes, *arguments: *Arguments
    ) -> T:
        """`work(package, …)`, where `package` is a Word file."""
        if await self.in_thread(firm, _xml_size, package) < _LARGE_XML_BYTES:
            return await self.in_thread(firm, work, package, *arguments)
        try:
            return await self._at_processes.run(
                firm, lambda: self._processes.run(_tidily, work, package, *arguments)
            )
        except BrokenProcessPool:
            raise Unavailable(
                "The process that converts Word files died, perhaps out of memory; try again."
            ) from None

    async def in_thread(self, firm: str, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        return await self._at_threads.run(firm, lambda: asyncio.to_thread(work, *arguments))

    async def aside(self, firm: str, work: Callable[[], T]) -> T:
        """Part of a call on an open document."""
        return await self._at_threads_for_calls.run(firm, lambda: asyncio.to_thread(work))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._processes.close()


def _tidily(work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """A file's parsed XML hangs from cycles, and the collector cannot see how large it is."""
    try:
        return work(*arguments)
    finally:
        gc.collect()


def _xml_size(package: bytes) -> int:
    opened = Package.open(package)
    return sum(opened.size(name) for name in opened.parts if name.endswith(".xml"))
