"""Uploads a whole folder or zip, several files at once."""

import asyncio
import hashlib
import os
import pathlib
import unicodedata
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field

from pydantic import BaseModel

from chambers_core.errors import ChambersError, Denied, Unauthenticated, Unavailable
from chambers_core.rpc.paging import iterate_pages
from chambers_vfs.client import Progress, Vfs
from chambers_vfs.local_files import LocalFile, list_files
from chambers_vfs.ops import Op
from chambers_vfs.paths import Path
from chambers_vfs.results import Created, Entry


class UploadedFile(BaseModel):
    name: str
    """Its path within the folder or zip."""
    path: Path
    notice: str = ""
    """It is stored, but this says why some or all of its text cannot be read."""


class FailedFile(BaseModel):
    name: str
    reason: str


class FolderUpload(BaseModel):
    files: list[UploadedFile]
    """Includes those that were already there."""
    failed: list[FailedFile]


async def upload_folder(
    vfs: Vfs,
    source: str | os.PathLike[str],
    path: Path | str,
    *,
    concurrency: int = 6,
    progress: Progress | None = None,
) -> FolderUpload:
    """Upload every file in a folder or a zip to `path`, which is a root or a folder under one.

    One file's failure does not stop the others. A file that is already there, with the same name, folder and
    bytes, is not sent again. `progress` is called with the bytes that are done and the total.
    An outage that outlasts the retries of `vfs` fails the files that are left.
    """
    root, folder = split_folder(path)
    with ExitStack() as zips:
        files = await asyncio.to_thread(list_files, pathlib.Path(source), zips)
        total = sum(each.size for each in files)
        uploader = _Uploader(vfs, root, folder, await _list_stored(vfs, root), total, progress)
        remaining = enumerate(files)
        async with asyncio.TaskGroup() as tasks:
            for _ in range(concurrency):
                tasks.create_task(uploader.upload_each(remaining))
    results = [result for _, result in sorted(uploader.results.items())]
    return FolderUpload(
        files=[each for each in results if isinstance(each, UploadedFile)],
        failed=[each for each in results if isinstance(each, FailedFile)],
    )


def split_folder(path: Path | str) -> tuple[Path, str]:
    """An upload goes to a root, and names its folder separately."""
    target = Path.parse(str(path).removesuffix("/"))
    return target.root, "/".join(target.rest)


async def _list_stored(vfs: Vfs, root: Path) -> dict[str, Entry]:
    """The files that are there, by `_file_key`. Attachments are not files that someone uploaded."""
    namespace = (await vfs.catalogue()).namespaces.get(root.namespace)
    if namespace and Op.LIST not in namespace.ops:
        return {}
    return {
        _file_key(each.details.get("folder", ""), each.title, sha256): each
        async for listing in iterate_pages(lambda token: vfs.list(root, page_token=token))
        for each in listing.entries
        if len(each.path.rest) == 1 and (sha256 := each.details.get("sha256"))
    }


def _file_key(folder: str, name: str, sha256: str) -> str:
    # macOS spells accents differently from other systems.
    return hashlib.sha256(unicodedata.normalize("NFC", repr((folder, name, sha256))).encode()).hexdigest()


@dataclass
class _Uploader:
    vfs: Vfs
    root: Path
    folder: str
    stored: dict[str, Entry]
    total_bytes: int
    progress: Progress | None
    done_bytes: int = 0
    results: dict[int, UploadedFile | FailedFile] = field(default_factory=dict)
    fatal: ChambersError | None = None
    """An error that every other file would get too."""

    async def upload_each(self, files: Iterator[tuple[int, LocalFile]]) -> None:
        for number, file in files:
            self.results[number] = await self._upload(file)

    async def _upload(self, file: LocalFile) -> UploadedFile | FailedFile:
        # A name that is not valid in the system's encoding has surrogates.
        shown, counted = file.name.encode(errors="replace").decode(), 0
        *folders, name = shown.split("/")
        folder = "/".join(filter(None, (self.folder, *folders)))

        def count(received: int, _: int) -> None:
            nonlocal counted
            self.done_bytes, counted = self.done_bytes + received - counted, received
            if self.progress:
                self.progress(self.done_bytes, self.total_bytes)

        try:
            content = await asyncio.to_thread(file.read)
            key = _file_key(folder, name, (await asyncio.to_thread(hashlib.sha256, content)).hexdigest())
            item = self.stored.get(key) or await self._send(folder, name, content, key, count)
            return UploadedFile(name=shown, path=item.path, notice=item.details.get("notice", ""))
        except ChambersError as error:
            return FailedFile(name=shown, reason=error.message)
        finally:
            count(file.size, file.size)

    async def _send(self, folder: str, name: str, content: bytes, key: str, progress: Progress) -> Created:
        """With `key` as the request's id, a repeat continues a file that was cut off, and adds no copy."""
        if self.fatal:
            raise type(self.fatal)(self.fatal.message)
        try:
            return await self.vfs.upload(
                self.root, name, content, folder=folder, request_id=key, progress=progress
            )
        except (Denied, Unauthenticated, Unavailable) as error:
            self.fatal = error
            raise
