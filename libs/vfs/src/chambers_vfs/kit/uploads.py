"""Assembles an uploaded file. Chunks are kept in a database, since each may reach a different replica."""

import asyncio
import hashlib
import os
import pathlib
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import astuple, dataclass

import sqlalchemy as sa

from chambers.vfs.v1.verbs_pb2 import UploadRequest
from chambers_core.concurrency.limits import ConcurrencyLimiter
from chambers_core.database import Database
from chambers_core.errors import Invalid, TooLarge, Unavailable
from chambers_core.requests import RequestKey
from chambers_vfs.limits import MAX_FILE_BYTES, MAX_FILE_NAME_LENGTH
from chambers_vfs.paths import check_segment

MIGRATIONS = pathlib.Path(__file__).with_name("migrations")
ABANDONED_AFTER_SECONDS = 3600
MAX_FOLDER_BYTES = 800

_uploads = sa.table("uploads", *map(sa.column, ("id", "firm", "person", "root", "received", "touched_at")))
_chunks = sa.table("pieces", *map(sa.column, ("upload", "start", "data")))


@dataclass(frozen=True)
class Upload:
    """A complete file whose digest has been verified."""

    name: str
    size: int
    sha256: str
    location: pathlib.Path
    """A temporary file, which is deleted when the adapter's method returns."""
    folder: str = ""
    """Such as `Leases/London`. It is empty for a file at the top."""


class UploadStore:
    """Holds unfinished uploads. The last chunk is never stored, so a file in one chunk needs no write."""

    def __init__(self, database: Database, folder: pathlib.Path, limiter: ConcurrencyLimiter) -> None:
        self._database = database
        self._folder = folder
        self._limiter = limiter

    async def add(self, key: RequestKey, chunk: UploadRequest) -> int:
        """Accept the chunk if it continues the stored data, and return how many bytes have arrived."""
        _check_chunk(chunk)
        if chunk.offset + len(chunk.data) < chunk.size:
            return await self._database.write(_add_chunk, key, chunk.offset, chunk.data, self._limiter)
        received = await self._database.read(_received_bytes, key) if chunk.offset else 0
        return chunk.size if chunk.offset <= received else received

    @asynccontextmanager
    async def assemble(self, key: RequestKey, last: UploadRequest) -> AsyncIterator[Upload]:
        file = self._folder / f"{_file_prefix(key.firm, key.root)}{secrets.token_hex(16)}"
        try:
            try:
                await self._database.read(_assemble, key, last, file)
            except OSError as error:
                raise Unavailable(
                    f"The upload cannot be stored ({error.strerror}); tell the operator."
                ) from None
            yield Upload(last.name, last.size, last.sha256, file, last.folder)
        finally:
            file.unlink(missing_ok=True)
            if last.offset:
                # A failure here must not hide the upload's result. `delete_abandoned` cleans up later.
                with suppress(Unavailable):
                    await self._database.write(_delete, _uploads.c.id == _id(key))

    async def erase(self, firm: str, root: str) -> None:
        await self._database.erase(_delete, (_uploads.c.firm == firm) & (_uploads.c.root == root))
        await asyncio.to_thread(self._remove_files, f"{_file_prefix(firm, root)}*", before=time.time())

    async def delete_abandoned(self) -> None:
        """Delete abandoned uploads, and assembled files that a crash left behind."""
        cutoff = time.time() - ABANDONED_AFTER_SECONDS
        await asyncio.to_thread(self._remove_files, "*", before=cutoff)
        await self._database.write(_delete, _uploads.c.touched_at < cutoff)

    def _remove_files(self, pattern: str, *, before: float) -> None:
        for file in self._folder.glob(pattern):
            with suppress(FileNotFoundError):
                if file.stat().st_mtime <= before:
                    file.unlink()


def _file_prefix(firm: str, root: str) -> str:
    return hashlib.sha256(repr((firm, root)).encode()).hexdigest()


def _check_chunk(chunk: UploadRequest) -> None:
    if chunk.size > MAX_FILE_BYTES:
        raise TooLarge(f"The file is larger than {MAX_FILE_BYTES // 2**20} MB; send a smaller one.")
    if chunk.offset + len(chunk.data) > chunk.size:
        raise Invalid("The chunk runs past the end of the file; check its offset and the file's size.")
    if not 0 < len(chunk.name) <= MAX_FILE_NAME_LENGTH:
        raise Invalid(f"The file needs a name of 1 to {MAX_FILE_NAME_LENGTH} characters; give it one.")
    check_segment(chunk.name)
    if len(chunk.folder.encode()) > MAX_FOLDER_BYTES:
        raise Invalid(f"The folder's path is longer than {MAX_FOLDER_BYTES} bytes; shorten its names.")
    for name in chunk.folder.split("/") if chunk.folder else ():
        check_segment(name)


def _assemble(connection: sa.Connection, key: RequestKey, last: UploadRequest, file: pathlib.Path) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with os.fdopen(os.open(file, os.O_RDWR | os.O_CREAT, 0o600), "r+b") as content:
        if last.offset:
            # One query for each chunk, so that memory does not grow with the file.
            query = sa.select(_chunks.c.data).filter_by(upload=_id(key), start=sa.bindparam("at"))
            while data := connection.scalar(query, {"at": content.tell()}):
                content.write(data)
        if content.tell() < last.offset:
            raise Unavailable("Another call is finishing this upload; repeat it to get the result.")
        content.seek(last.offset)
        content.write(last.data)
        content.seek(0)
        if hashlib.file_digest(content, "sha256").hexdigest() != last.sha256:
            raise Invalid("The file that arrived does not match its sha256; upload it again.")


def _received_bytes(connection: sa.Connection, key: RequestKey) -> int:
    return connection.scalar(sa.select(_uploads.c.received).filter_by(id=_id(key))) or 0


def _add_chunk(
    connection: sa.Connection, key: RequestKey, offset: int, data: bytes, limiter: ConcurrencyLimiter
) -> int:
    """Store the new part of the chunk, unless it would leave a gap. Return how many bytes are stored."""
    start, end = _received_bytes(connection, key), offset + len(data)
    if not offset <= start < end:
        return start
    progress = {"received": end, "touched_at": time.time()}
    if start:
        connection.execute(_uploads.update().filter_by(id=_id(key)), progress)
    else:
        people = connection.scalars(sa.select(_uploads.c.person).filter_by(firm=key.firm)).all()
        limiter.check_room(people.count(key.person), len(people))
        owner = {"id": _id(key), "firm": key.firm, "person": key.person, "root": key.root}
        connection.execute(_uploads.insert(), owner | progress)
    connection.execute(_chunks.insert(), {"upload": _id(key), "start": start, "data": data[start - offset :]})
    return end


def _delete(connection: sa.Connection, condition: sa.ColumnElement[bool]) -> None:
    connection.execute(_uploads.delete().where(condition))


def _id(key: RequestKey) -> str:
    return hashlib.sha256(repr(astuple(key)).encode()).hexdigest()
