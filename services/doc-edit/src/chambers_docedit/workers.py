"""Keeps slow conversions off the event loop. pycrdt holds the GIL, so for a large one a thread will not
do."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import get_context, parent_process
from threading import Thread
from typing import Self, TypeVar, TypeVarTuple

from chambers_core.errors import Unavailable
from chambers_word.package import Package

Arguments = TypeVarTuple("Arguments")
T = TypeVar("T")

# Below this much XML, starting a process would take longer than the work.
_LARGE_XML_BYTES = 2 * 2**20
_PROCESSES = 2


class Workers:
    def __init__(self) -> None:
        self._pool = _new_pool()

    async def run(self, work: Callable[[bytes, *Arguments], T], package: bytes, *arguments: *Arguments) -> T:
        """`work(package, …)`, where `package` is a Word file."""
        if await asyncio.to_thread(_xml_size, package) < _LARGE_XML_BYTES:
            return await asyncio.to_thread(work, package, *arguments)
        pool = self._pool
        try:
            return await asyncio.get_running_loop().run_in_executor(pool, work, package, *arguments)
        except BrokenProcessPool:
            if self._pool is pool:
                self._pool = _new_pool()
            raise Unavailable(
                "The process that converts Word files died, perhaps out of memory; try again."
            ) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)


def _new_pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(_PROCESSES, get_context("spawn"), _end_with_parent)


def _end_with_parent() -> None:
    """A pool's process would otherwise wait for ever on a service that was killed."""

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    Thread(target=watch, daemon=True).start()


def _xml_size(package: bytes) -> int:
    opened = Package.open(package)
    return sum(opened.size(name) for name in opened.parts if name.endswith(".xml"))
