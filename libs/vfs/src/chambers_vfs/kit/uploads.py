"""Puts a file together from its pieces, on disk, so that memory does not grow with the file."""

import asyncio
import hashlib
import os
import pathlib
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import astuple, dataclass

from chambers.vfs.v1.verbs_pb2 import UploadRequest
from chambers_core.errors import Invalid, TooLarge, Unavailable
from chambers_core.requests import RequestKey
from chambers_vfs.paths import check_segment
from chambers_vfs.results import LARGEST_FILE_BYTES

_ABANDONED_AFTER_SECONDS = 3600
_LONGEST_NAME = 255


@dataclass(frozen=True)
class Upload:
    """A whole file, checked against its digest."""

    name: str
    size: int
    sha256: str
    location: pathlib.Path
    """Where it is until the adapter's method returns."""


class Spool:
    """Keeps nothing in memory, so an upload outlives a restart, and replicas can share the folder."""

    def __init__(self, folder: pathlib.Path) -> None:
        self._folder = folder

    async def add(self, key: RequestKey, piece: UploadRequest) -> int:
        """Store the piece if it follows on from what is here, and say how much is here."""
        _check(piece)
        try:
            return await asyncio.to_thread(self._add, self._file(key), piece)
        except OSError as error:
            raise Unavailable(f"The upload cannot be stored ({error.strerror}); tell the operator.") from None

    @asynccontextmanager
    async def whole(self, key: RequestKey, piece: UploadRequest) -> AsyncIterator[Upload]:
        # A name of its own, so that a repeat of the upload cannot write to it or delete it.
        claimed = self._folder / secrets.token_hex(16)
        try:
            await asyncio.to_thread(_claim, self._file(key), claimed, piece.sha256)
            yield Upload(piece.name, piece.size, piece.sha256, claimed)
        finally:
            claimed.unlink(missing_ok=True)

    def _file(self, key: RequestKey) -> pathlib.Path:
        return self._folder / hashlib.sha256(repr(astuple(key)).encode()).hexdigest()

    def _add(self, file: pathlib.Path, piece: UploadRequest) -> int:
        if piece.offset == 0:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._sweep()
        elif not file.exists():
            return 0
        with os.fdopen(os.open(file, os.O_RDWR | os.O_CREAT, 0o600), "r+b") as partial:
            if piece.offset <= partial.seek(0, os.SEEK_END):
                partial.seek(piece.offset)
                partial.write(piece.data)
            return partial.seek(0, os.SEEK_END)

    def _sweep(self) -> None:
        for file in self._folder.iterdir():
            with suppress(FileNotFoundError):
                if time.time() - file.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                    file.unlink()


def _check(piece: UploadRequest) -> None:
    if piece.size > LARGEST_FILE_BYTES:
        raise TooLarge(f"The file is larger than {LARGEST_FILE_BYTES // 2**20} MB; send a smaller one.")
    if piece.offset + len(piece.data) > piece.size:
        raise Invalid("The piece runs past the end of the file; check its offset and the file's size.")
    if not 0 < len(piece.name) <= _LONGEST_NAME:
        raise Invalid(f"The file needs a name of 1 to {_LONGEST_NAME} characters; give it one.")
    check_segment(piece.name)


def _claim(file: pathlib.Path, claimed: pathlib.Path, sha256: str) -> None:
    try:
        file.rename(claimed)
    except FileNotFoundError:
        raise Unavailable("Another call is finishing this upload; repeat it to get the result.") from None
    with claimed.open("rb") as content:
        if hashlib.file_digest(content, "sha256").hexdigest() != sha256:
            raise Invalid("The file that arrived does not match its sha256; upload it again.")
