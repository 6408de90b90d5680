"""Serves a Python agent framework over HTTP, with the remote tool and a file for each thread.

Its arguments are the gateway's address, a token for it, and a folder. It prints its address.
"""

import asyncio
import os
import sys
from collections.abc import AsyncIterator, Callable
from pathlib import Path

import grpc
import uvloop
from aiohttp import web
from pydantic_core import to_json

from chambers.vfs.v1 import verbs_pb2, vfs_pb2_grpc

GATEWAY, TOKEN, FOLDER = sys.argv[1:]
MODEL = "claude-sonnet-4-6"
PROMPT = "Advise the lawyer."
MAX_TOKENS = 32_000


class Thread:
    """Appends a line for each save, which is the cheapest way to be durable."""

    def __init__(self, name: str) -> None:
        self._file = Path(FOLDER, name)

    def saves(self) -> list[bytes]:
        return self._file.read_bytes().splitlines() if self._file.exists() else []

    async def save(self, line: bytes) -> None:
        await asyncio.to_thread(self._append, line)

    def _append(self, line: bytes) -> None:
        with self._file.open("ab", buffering=0) as file:
            file.write(line + b"\n")
            os.fsync(file.fileno())


Turn = Callable[[Thread, str], AsyncIterator[dict[str, str]]]


def serve(build_agent: Callable[[Callable], Turn]) -> None:
    uvloop.run(_serve(build_agent))


async def _serve(build_agent: Callable[[Callable], Turn]) -> None:
    vfs = vfs_pb2_grpc.VfsServiceStub(grpc.aio.insecure_channel(GATEWAY))

    async def read(path: str) -> str:
        """Read the content at a path."""
        request = verbs_pb2.ReadRequest(path=path)
        return (await vfs.Read(request, metadata=[("authorization", f"Bearer {TOKEN}")])).text

    turn = build_agent(read)

    async def stream(request: web.Request) -> web.StreamResponse:
        body, response = await request.json(), web.StreamResponse()
        response.content_type = "text/event-stream"
        await response.prepare(request)
        async for event in turn(Thread(body["thread"]), body["message"]):
            await response.write(b"data: %s\n\n" % to_json(event))
        return response

    app = web.Application()
    app.router.add_post("/", stream)
    await (runner := web.AppRunner(app, access_log=None)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    print(f"127.0.0.1:{runner.addresses[0][1]}", flush=True)
    await asyncio.Event().wait()
