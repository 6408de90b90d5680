"""Hints from one replica to the others, over PostgreSQL's LISTEN and NOTIFY. Any of them may be lost."""

import asyncio
import secrets
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress

import psycopg
from psycopg import sql

from chambers_core.chores import meanwhile

_RETRY_SECONDS = 1


class Notices:
    """Sent apart from the write that they tell of, since a NOTIFY makes all such commits go one by one."""

    def __init__(self, url: str, channel: str) -> None:
        self._url = url
        self._channel = channel
        self._sender = f"{secrets.token_hex(8)} "
        self._unsent: set[str] = set()
        self._anything = asyncio.Event()

    def tell(self, subject: str) -> None:
        self._unsent.add(subject)
        self._anything.set()

    def exchanging(self, heard: Callable[[str], None]) -> AbstractAsyncContextManager[None]:
        return meanwhile(self._send(), self._hear(heard))

    async def _send(self) -> None:
        while True:
            with suppress(psycopg.Error):
                async with await self._connect() as connection:
                    while await self._anything.wait():
                        self._anything.clear()
                        while self._unsent:
                            notice = self._channel, self._sender + self._unsent.pop()
                            await connection.execute("SELECT pg_notify(%s, %s)", notice)
            await asyncio.sleep(_RETRY_SECONDS)

    async def _hear(self, heard: Callable[[str], None]) -> None:
        while True:
            with suppress(psycopg.Error):
                async with await self._connect() as connection:
                    await connection.execute(sql.SQL("LISTEN {}").format(sql.Identifier(self._channel)))
                    async for notice in connection.notifies():
                        if not notice.payload.startswith(self._sender):
                            heard(notice.payload.partition(" ")[2])
            await asyncio.sleep(_RETRY_SECONDS)

    async def _connect(self) -> psycopg.AsyncConnection:
        return await psycopg.AsyncConnection.connect(self._url, autocommit=True, connect_timeout=10)
