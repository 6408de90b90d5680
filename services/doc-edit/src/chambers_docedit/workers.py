"""Keeps slow conversions off the event loop. pycrdt holds the GIL, so for a large one a thread will not
do."""

import asyncio
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool
from typing import Self, TypeVar, TypeVarTuple

from chambers_core.errors import Unavailable
from chambers_core.processes import Processes
from chambers_word.package import Package

Arguments = TypeVarTuple("Arguments")
T = TypeVar("T")

# Below this much XML, starting a process would take longer than the work.
_LARGE_XML_BYTES = 2 * 2**20
_PROCESSES = 2


class Workers:
    def __init__(self) -> None:
        self._processes = Processes(_PROCESSES)

    async def run(self, work: Callable[[bytes, *Arguments], T], package: bytes, *arguments: *Arguments) -> T:
        """`work(package, …)`, where `package` is a Word file."""
        if await asyncio.to_thread(_xml_size, package) < _LARGE_XML_BYTES:
            return await asyncio.to_thread(work, package, *arguments)
        try:
            return await self._processes.run(work, package, *arguments)
        except BrokenProcessPool:
            raise Unavailable(
                "The process that converts Word files died, perhaps out of memory; try again."
            ) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._processes.close()


def _xml_size(package: bytes) -> int:
    opened = Package.open(package)
    return sum(opened.size(name) for name in opened.parts if name.endswith(".xml"))
