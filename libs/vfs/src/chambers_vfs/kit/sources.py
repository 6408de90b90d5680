"""The files behind the paths in a body, which the gateway fetches from the adapters that hold them."""

import asyncio
import pathlib
import tempfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import IO, Self

from chambers.adapter.v1.adapter_pb2 import SourcePiece
from chambers_core.errors import Denied, Unavailable
from chambers_vfs.paths import Path
from chambers_vfs.results import check_delivered_size


@dataclass(frozen=True)
class SourceFile:
    """Another adapter's file. It can be read until the adapter's method returns."""

    name: str
    media_type: str
    size: int
    stream: IO[bytes]
    """At its start, for a file that should not be held in memory whole."""

    async def read(self) -> bytes:
        self.stream.seek(0)
        return await asyncio.to_thread(self.stream.read)


class Delivery:
    """Gathers one call's files on disk. They have no names there, so not even a crash leaves one behind."""

    def __init__(self, folder: pathlib.Path, allowed: Collection[Path]) -> None:
        self._folder = folder
        self._allowed = allowed
        self._files: dict[Path, SourceFile] = {}
        self._received = 0

    async def add(self, piece: SourcePiece) -> None:
        if (path := Path.parse(piece.path)) not in self._allowed:
            raise Denied("The ticket does not name that source; send the call through the gateway.")
        self._received += len(piece.content.data)
        check_delivered_size(self._received)
        try:
            if path not in self._files:
                first = piece.content
                self._files[path] = SourceFile(first.name, first.media_type, first.size, self._new_stream())
            await asyncio.to_thread(self._files[path].stream.write, piece.content.data)
        except OSError as error:
            raise Unavailable(f"The source cannot be stored ({error.strerror}); tell the operator.") from None

    def whole(self) -> Mapping[Path, SourceFile]:
        for file in self._files.values():
            if file.stream.tell() != file.size:
                raise Unavailable("A file that the body names did not arrive whole; try again.")
            file.stream.seek(0)
        return self._files

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for file in self._files.values():
            file.stream.close()

    def _new_stream(self) -> IO[bytes]:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return tempfile.TemporaryFile(dir=self._folder)
