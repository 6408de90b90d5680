"""Puts a file together from its pieces. They wait in a database, since each may reach another replica."""

import asyncio
import hashlib
import os
import pathlib
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import sqlalchemy as sa

from chambers.vfs.v1.verbs_pb2 import UploadRequest
from chambers_core.concurrency.limits import ConcurrencyLimiter
from chambers_core.database import Database
from chambers_core.errors import Invalid, TooLarge, Unavailable
from chambers_core.requests import RequestKey
from chambers_vfs.kit import pieces
from chambers_vfs.paths import check_segment
from chambers_vfs.results import LARGEST_FILE_BYTES, LONGEST_FILE_NAME


@dataclass(frozen=True)
class Upload:
    """A whole file, checked against its digest."""

    name: str
    size: int
    sha256: str
    location: pathlib.Path
    """Where it is until the adapter's method returns."""


class Spool:
    """The last piece is never stored, so a file that comes in one costs the database no write."""

    def __init__(self, database: Database, folder: pathlib.Path, allowance: ConcurrencyLimiter) -> None:
        self._database = database
        self._folder = folder
        self._allowance = allowance

    async def add(self, key: RequestKey, piece: UploadRequest) -> int:
        """Take the piece if it follows on from what is here, and say how much is here."""
        _check(piece)
        if piece.offset + len(piece.data) < piece.size:
            return await self._database.write(pieces.add, key, piece.offset, piece.data, self._allowance)
        received = await self._database.read(pieces.received, key) if piece.offset else 0
        return piece.size if piece.offset <= received else received

    @asynccontextmanager
    async def whole(self, key: RequestKey, last: UploadRequest) -> AsyncIterator[Upload]:
        file = self._folder / f"{_prefix(key.firm, key.root)}{secrets.token_hex(16)}"
        try:
            try:
                await self._database.read(_assemble, key, last, file)
            except OSError as error:
                raise Unavailable(
                    f"The upload cannot be stored ({error.strerror}); tell the operator."
                ) from None
            yield Upload(last.name, last.size, last.sha256, file)
        finally:
            file.unlink(missing_ok=True)
            if last.offset:
                # The file's own outcome stands, and the sweep will see to what is left.
                with suppress(Unavailable):
                    await self._database.write(pieces.forget, key)

    async def erase(self, firm: str, root: str) -> None:
        await self._database.erase(pieces.forget_under, firm, root)
        await asyncio.to_thread(self._remove, f"{_prefix(firm, root)}*", before=time.time())

    async def sweep(self) -> None:
        """Delete what senders have abandoned, and whole files that a crash left behind."""
        await asyncio.to_thread(self._remove, "*", before=time.time() - pieces.ABANDONED_AFTER_SECONDS)
        await self._database.write(pieces.forget_abandoned)

    def _remove(self, pattern: str, *, before: float) -> None:
        for file in self._folder.glob(pattern):
            with suppress(FileNotFoundError):
                if file.stat().st_mtime <= before:
                    file.unlink()


def _prefix(firm: str, root: str) -> str:
    return hashlib.sha256(repr((firm, root)).encode()).hexdigest()


def _check(piece: UploadRequest) -> None:
    if piece.size > LARGEST_FILE_BYTES:
        raise TooLarge(f"The file is larger than {LARGEST_FILE_BYTES // 2**20} MB; send a smaller one.")
    if piece.offset + len(piece.data) > piece.size:
        raise Invalid("The piece runs past the end of the file; check its offset and the file's size.")
    if not 0 < len(piece.name) <= LONGEST_FILE_NAME:
        raise Invalid(f"The file needs a name of 1 to {LONGEST_FILE_NAME} characters; give it one.")
    check_segment(piece.name)


def _assemble(connection: sa.Connection, key: RequestKey, last: UploadRequest, file: pathlib.Path) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with os.fdopen(os.open(file, os.O_RDWR | os.O_CREAT, 0o600), "r+b") as content:
        if last.offset:
            pieces.copy(connection, key, content)
        if content.tell() < last.offset:
            raise Unavailable("Another call is finishing this upload; repeat it to get the result.")
        content.seek(last.offset)
        content.write(last.data)
        content.seek(0)
        if hashlib.file_digest(content, "sha256").hexdigest() != last.sha256:
            raise Invalid("The file that arrived does not match its sha256; upload it again.")
