"""Background and periodic tasks."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any, TypeVar

from chambers_core.errors import as_chambers_error

T = TypeVar("T")

CLEANUP_SECONDS = 600.0
"""How often a service deletes data that is past its retention period."""


async def run_periodically(seconds: float, task: Callable[[], Awaitable[object]]) -> None:
    while True:
        await asyncio.sleep(seconds)
        try:
            await task()
        except Exception as error:
            # This logs an unexpected error. The next run may succeed.
            as_chambers_error(error)


@contextmanager
def prefetch(read: Coroutine[Any, Any, T]) -> Iterator[Awaitable[T]]:
    """Start a read now. Its result or its error counts only if the block awaits it."""
    task = asyncio.create_task(read)
    try:
        yield task
    finally:
        task.cancel()


@asynccontextmanager
async def background_tasks(*coroutines: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    """Run the coroutines as tasks, and cancel them when the block ends."""
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
