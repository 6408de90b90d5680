"""Worker processes, for work that holds the GIL, is not thread-safe, or may crash on a bad file."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import get_context, parent_process
from threading import Thread
from typing import TypeVar, TypeVarTuple

Arguments = TypeVarTuple("Arguments")
T = TypeVar("T")


class Processes:
    """Each starts when first needed and does one job at a time, so its death fails only that job."""

    def __init__(self, count: int) -> None:
        self._pools = [_new_pool() for _ in range(count)]
        self._idle: asyncio.LifoQueue[int] = asyncio.LifoQueue()
        for slot in range(count):
            self._idle.put_nowait(slot)

    async def run(self, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """Raises `BrokenProcessPool` if the process dies at this job."""
        slot = await self._idle.get()
        try:
            job = self._pools[slot].submit(work, *arguments)
        except BrokenProcessPool:
            self._pools[slot] = _new_pool()
            job = self._pools[slot].submit(work, *arguments)
        outcome = asyncio.wrap_future(job)
        # The process stays busy even if the caller gives up.
        outcome.add_done_callback(lambda _: self._idle.put_nowait(slot))
        return await asyncio.shield(outcome)

    def close(self) -> None:
        for pool in self._pools:
            pool.shutdown(cancel_futures=True)


def _new_pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, get_context("spawn"), _end_with_parent)


def _end_with_parent() -> None:
    """A pool's process would otherwise wait for ever on a service that was killed."""

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    Thread(target=watch, daemon=True).start()
