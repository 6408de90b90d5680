"""Looking after a service's database while it serves."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from functools import partial

import sqlalchemy as sa

from chambers_core import chores
from chambers_core.database import Database
from chambers_core.errors import Unavailable
from chambers_core.requests import forget_old

CHECK_SECONDS = 2.0
_PATIENCE_SECONDS = 5
_ANY_READ = sa.text("SELECT count(*) FROM alembic_version")


def upkeep(
    database: Database, report: Callable[[bool], Awaitable[None]]
) -> AbstractAsyncContextManager[None]:
    """Forget old requests, and `report` whether the database answers."""

    async def check() -> None:
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                await database.read(lambda connection: connection.scalar(_ANY_READ))
        except (Unavailable, TimeoutError):
            await report(False)
        else:
            await report(True)

    return chores.meanwhile(
        chores.every(CHECK_SECONDS, check),
        chores.every(chores.SWEEP_SECONDS, partial(database.write, forget_old)),
    )
