"""Where files are opened: in worker processes, and in folders that last as long as the job."""

import asyncio
import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar, TypeVarTuple

from chambers_core.concurrency.processes import ProcessPool
from chambers_core.errors import TooLarge, Unavailable
from chambers_readers.extraction import TOO_BIG, Extraction, extract
from chambers_readers.limits import bounded
from chambers_vfs.kit import SourceFile

Arguments = TypeVarTuple("Arguments")
T = TypeVar("T")

_PROCESSES = 2
_ABANDONED_AFTER_SECONDS = 3600


class Workshop:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._processes = ProcessPool(_PROCESSES)
        self.sweep()

    def sweep(self) -> None:
        """Remove what crashes have left. A folder that any replica is using is locked, or still empty."""
        for left in self._folder.glob("*"):
            with suppress(FileNotFoundError, BlockingIOError), _locked(left, fcntl.LOCK_EX | fcntl.LOCK_NB):
                if any(left.iterdir()) or time.time() - left.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                    shutil.rmtree(left)

    @contextmanager
    def bench(self) -> Iterator[Path]:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with (
                tempfile.TemporaryDirectory(dir=self._folder, ignore_cleanup_errors=True) as folder,
                _locked(Path(folder), fcntl.LOCK_SH),
            ):
                yield Path(folder)
        except OSError as error:
            raise Unavailable(f"The file cannot be opened ({error.strerror}); tell the operator.") from None

    async def run(self, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        try:
            return await self._processes.run(bounded, work, *arguments)
        except (BrokenProcessPool, MemoryError):
            raise TooLarge(TOO_BIG) from None

    async def extract(self, file: Path, name: str, bench: Path) -> Extraction:
        try:
            return await self.run(extract, file, name, bench)
        except TooLarge as error:
            return Extraction(name, file, notice=error.message)

    def close(self) -> None:
        self._processes.close()


@contextmanager
def _locked(folder: Path, how: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)


async def laid_out(source: SourceFile | AsyncIterator[bytes], bench: Path) -> Path:
    """The bytes as a file that a worker can open."""
    with tempfile.NamedTemporaryFile(dir=bench, delete=False) as target:
        if isinstance(source, SourceFile):
            await asyncio.to_thread(shutil.copyfileobj, source.stream, target)
        else:
            async for piece in source:
                await asyncio.to_thread(target.write, piece)
    return Path(target.name)
