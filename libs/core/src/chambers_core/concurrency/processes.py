"""Worker processes, for work that holds the GIL, is not thread-safe, or may crash on a bad file."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from multiprocessing import get_context, parent_process
from threading import Thread
from typing import TypeVar, TypeVarTuple

from chambers_core.tuning import collect_old_garbage, tune_garbage_collector

Arguments = TypeVarTuple("Arguments")
T = TypeVar("T")


class ProcessPool:
    """Each process starts when first needed and runs one job at a time, so a crash fails only that job."""

    def __init__(self, count: int, niceness: int = 0) -> None:
        """A higher `niceness` gives the processes a lower CPU priority."""
        self._new_pool = partial(
            ProcessPoolExecutor, 1, get_context("spawn"), _initialize_worker, (niceness,)
        )
        self._pools = [self._new_pool() for _ in range(count)]
        self._idle: asyncio.LifoQueue[int] = asyncio.LifoQueue()
        for slot in range(count):
            self._idle.put_nowait(slot)

    async def run(self, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """Raises `BrokenProcessPool` if the process dies during this job."""
        slot = await self._idle.get()
        try:
            job = self._pools[slot].submit(_run_job, partial(work, *arguments))
        except BrokenProcessPool:
            self._pools[slot] = self._new_pool()
            job = self._pools[slot].submit(_run_job, partial(work, *arguments))
        outcome = asyncio.wrap_future(job)
        # The process stays busy even if the caller is cancelled.
        outcome.add_done_callback(lambda _: self._idle.put_nowait(slot))
        return await asyncio.shield(outcome)

    def close(self) -> None:
        for pool in self._pools:
            pool.shutdown(cancel_futures=True)


def _initialize_worker(niceness: int) -> None:
    os.nice(niceness)
    tune_garbage_collector()
    Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A worker would otherwise wait for ever if its service were killed."""
    if parent := parent_process():
        parent.join()
        os._exit(1)


def _run_job(work: Callable[[], T]) -> T:
    try:
        return work()
    finally:
        # Reference cycles can keep a whole parsed file alive, and the collector cannot see how large that is.
        collect_old_garbage()
