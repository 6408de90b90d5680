"""Runs one of the tests' adapters as a separate process, which a test can kill."""

import asyncio
import sys

from chambers_core.serving import run
from chambers_vfs.kit import AdapterSettings, FileStream, serve
from tests.support.memos import Hung, Memos, Precedents


class Stalling(Precedents):
    async def download(self, call):
        async def chunks():
            yield b"half"
            print("midway", flush=True)
            await asyncio.Event().wait()

        return FileStream("nda", "text/plain", 8, chunks())


if __name__ == "__main__":
    adapter = {each.name: each for each in (Memos, Stalling, Hung)}[sys.argv[1]]()
    run(AdapterSettings, lambda settings: serve(settings, [adapter]))
