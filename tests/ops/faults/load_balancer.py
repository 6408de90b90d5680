"""A load balancer for one service, whose connections can be cut."""

import asyncio
from contextlib import suppress


class LoadBalancer:
    def __init__(self, replicas):
        self._replicas = list(replicas)
        self._open = set()
        self._muted = set()
        self.unhealthy = set()
        """These replicas get no new connections, and keep those that they have."""

    async def start(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.address = f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    def cut(self):
        for writer in self._open:
            writer.transport.abort()

    async def drop_responses(self, seconds):
        """Forwards requests and drops their responses for a while, and then cuts the connections."""
        self._muted = set(self._open)
        await asyncio.sleep(seconds)
        self.cut()

    async def close(self):
        self._server.close()
        while self._open:
            self.cut()
            await asyncio.sleep(0.01)

    async def _serve(self, reader, writer):
        self._replicas.append(self._replicas.pop(0))
        for address in [each for each in self._replicas if each not in self.unhealthy]:
            with suppress(OSError):
                from_replica, to_replica = await asyncio.open_connection(*address.split(":"))
                self._open.add(writer)
                await asyncio.gather(self._forward(reader, to_replica), self._forward(from_replica, writer))
                self._open.discard(writer)
                break
        writer.close()

    async def _forward(self, reader, writer):
        with suppress(OSError):
            while data := await reader.read(2**16):
                if writer not in self._muted:
                    writer.write(data)
                    await writer.drain()
        writer.transport.abort()
