"""Best-effort notifications between replicas, over PostgreSQL's LISTEN and NOTIFY."""

import asyncio
import secrets
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress

import psycopg
from psycopg import sql
from psycopg.conninfo import make_conninfo

from chambers_core.concurrency.background import background_tasks
from chambers_core.db.backends import CONNECTION_OPTIONS

_RETRY_SECONDS = 1


class NotificationChannel:
    """Sends outside the transaction that it reports, because commits that include a NOTIFY are serialized."""

    def __init__(self, url: str, channel: str) -> None:
        self._url = url
        self._channel = channel
        self._sender = f"{secrets.token_hex(8)} "
        self._unsent: set[str] = set()
        self._has_unsent = asyncio.Event()

    def publish(self, subject: str) -> None:
        self._unsent.add(subject)
        self._has_unsent.set()

    def connect(self, on_message: Callable[[str], None]) -> AbstractAsyncContextManager[None]:
        """Until the block ends, send what is published and receive what other replicas publish."""
        return background_tasks(self._send(), self._listen(on_message))

    async def _send(self) -> None:
        while True:
            with suppress(psycopg.Error):
                async with await self._open_connection() as connection:
                    while await self._has_unsent.wait():
                        self._has_unsent.clear()
                        while self._unsent:
                            message = self._channel, self._sender + self._unsent.pop()
                            await connection.execute("SELECT pg_notify(%s, %s)", message)
            await asyncio.sleep(_RETRY_SECONDS)

    async def _listen(self, on_message: Callable[[str], None]) -> None:
        while True:
            with suppress(psycopg.Error):
                async with await self._open_connection() as connection:
                    await connection.execute(sql.SQL("LISTEN {}").format(sql.Identifier(self._channel)))
                    async for message in connection.notifies():
                        if not message.payload.startswith(self._sender):
                            on_message(message.payload.partition(" ")[2])
            await asyncio.sleep(_RETRY_SECONDS)

    async def _open_connection(self) -> psycopg.AsyncConnection:
        # By this name, other replicas end a frozen listener, which would keep the server's queue growing.
        url = make_conninfo(self._url, application_name="chambers/notifications", **CONNECTION_OPTIONS)
        return await psycopg.AsyncConnection.connect(url, autocommit=True)
