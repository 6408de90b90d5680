"""Work that a service does on the side."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any

from chambers_core.statuses import as_expected

SWEEP_SECONDS = 600.0
"""How often what has been kept long enough is deleted."""


async def every(seconds: float, chore: Callable[[], Awaitable[object]]) -> None:
    while True:
        await asyncio.sleep(seconds)
        try:
            await chore()
        except Exception as error:
            # It is in the log, and the next round may do better.
            as_expected(error)


@asynccontextmanager
async def meanwhile(*chores: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    """Run the chores until the block ends."""
    tasks = [asyncio.create_task(chore) for chore in chores]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
