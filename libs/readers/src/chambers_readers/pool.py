"""The worker processes in which files are opened, and the scratch directories that they work in."""

import asyncio
import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import TypeVar, TypeVarTuple

from chambers_core.concurrency.processes import ProcessPool
from chambers_core.errors import TooLarge, Unavailable
from chambers_core.passages import Passage, PassageSpan
from chambers_readers.extraction import INTERRUPTED, TOO_BIG, Extraction, extract, run_with_limits
from chambers_readers.pages import decode_passages
from chambers_readers.scans.pages import NOT_RECOGNISED, RecognisedPages, is_installed, recognise_page
from chambers_vfs.kit import SourceFile

Arguments = TypeVarTuple("Arguments")
T = TypeVar("T")

RECOGNISERS = min(max((os.cpu_count() or 1) // 2, 1), 4)

_EXTRACTIONS_AT_ONCE = min(max(os.cpu_count() or 1, 2), 4)
_RECOGNITION_ATTEMPTS = 3
# Extraction has a lower CPU priority than serving calls, and recognition has the lowest.
_READER_NICENESS, _RECOGNISER_NICENESS = 5, 10
_ABANDONED_AFTER_SECONDS = 3600


class ExtractionPool:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # With one process to spare, indexing and page images do not wait behind a folder of uploads.
        self._processes = ProcessPool(_EXTRACTIONS_AT_ONCE + 1, _READER_NICENESS)
        self._extractions = asyncio.Semaphore(_EXTRACTIONS_AT_ONCE)
        # Recognition can take hours, so it has its own processes and never delays an upload.
        self._recognisers = ProcessPool(RECOGNISERS, _RECOGNISER_NICENESS)
        self.remove_abandoned()

    def remove_abandoned(self) -> None:
        """Removes the scratch directories that crashes left. One in use is locked, or is new and empty."""
        for scratch in self._folder.glob("*"):
            with suppress(FileNotFoundError, BlockingIOError), _lock(scratch, fcntl.LOCK_EX | fcntl.LOCK_NB):
                if any(scratch.iterdir()) or time.time() - scratch.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                    shutil.rmtree(scratch)

    @contextmanager
    def scratch_directory(self) -> Iterator[Path]:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with (
                tempfile.TemporaryDirectory(dir=self._folder, ignore_cleanup_errors=True) as folder,
                _lock(Path(folder), fcntl.LOCK_SH),
            ):
                yield Path(folder)
        except OSError as error:
            raise Unavailable(f"The file cannot be opened ({error.strerror}); tell the operator.") from None

    async def run(self, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """Raises `TooLarge` if the job runs out of time or memory, or crashes its process."""
        try:
            return await self._processes.run(run_with_limits, work, *arguments)
        except (BrokenProcessPool, MemoryError):
            raise TooLarge(TOO_BIG) from None

    async def extract(
        self,
        file: Path,
        name: str,
        scratch: Path,
        with_attachments: bool = True,
        recognised: RecognisedPages | None = None,
    ) -> Extraction:
        try:
            async with self._extractions:
                return await self._processes.run(
                    run_with_limits, extract, file, name, scratch, with_attachments, recognised
                )
        except (TooLarge, MemoryError):
            return Extraction(name, file, notice=TOO_BIG)
        except BrokenProcessPool:
            # A timeout or a killed worker may say nothing about the file itself.
            return Extraction(name, file, notice=INTERRUPTED)

    async def read(self, file: Path, name: str) -> tuple[list[Passage], str]:
        """For any adapter. Returns the file's passages, and a notice if some of its text is missing.

        Scanned pages are recognised before it returns, which takes seconds for each.
        """
        with self.scratch_directory() as scratch:
            found = await self.extract(file, name, scratch, with_attachments=False)
            if found.waiting_pages and is_installed():
                pages = {
                    page: await self.recognise(file, found.media_type, page) for page in found.waiting_pages
                }
                found = await self.extract(file, name, scratch, with_attachments=False, recognised=pages)
            if found.notice == INTERRUPTED:
                raise Unavailable("Reading the file was interrupted; try again.")
            parts = (decode_passages(encoded, page) for page, _, _, encoded in found.encoded_parts())
            return await asyncio.to_thread(list, chain.from_iterable(parts)), found.notice

    async def recognise(self, file: Path, media_type: str, page: int) -> list[PassageSpan]:
        """A page that cannot be recognised gives a marker that says so."""
        for _ in range(_RECOGNITION_ATTEMPTS):
            # A timeout or a killed worker may say nothing about the page itself.
            with suppress(BrokenProcessPool):
                return await self._recognisers.run(run_with_limits, recognise_page, file, media_type, page)
        return [NOT_RECOGNISED]

    def close(self) -> None:
        self._processes.close()
        self._recognisers.close()


@contextmanager
def _lock(folder: Path, operation: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, operation)
        yield
    finally:
        os.close(descriptor)


async def save_to_scratch(source: SourceFile | AsyncIterator[bytes], scratch: Path) -> Path:
    """Writes the bytes to a file that a worker can open."""
    with tempfile.NamedTemporaryFile(dir=scratch, delete=False) as target:
        if isinstance(source, SourceFile):
            await asyncio.to_thread(shutil.copyfileobj, source.stream, target)
        else:
            async for chunk in source:
                await asyncio.to_thread(target.write, chunk)
    return Path(target.name)
