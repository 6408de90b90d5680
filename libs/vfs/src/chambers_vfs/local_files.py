"""Lists the files in a local folder or zip, which are to be uploaded. A zip is unpacked under limits."""

import os
import pathlib
import shutil
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import IO, NamedTuple

from chambers_core.errors import ChambersError, Invalid, TooLarge
from chambers_vfs.limits import MAX_FILE_BYTES

MAX_ZIP_FILES = 50_000
MAX_ZIP_DEPTH = 3
MAX_ZIP_RATIO = 200
"""How many times larger a zip, or a file in one, may become. Text becomes about 10 times larger."""

_ALWAYS_UNPACKED_BYTES = 10 * 2**20
_ENCRYPTED_FLAG, _UTF8_FLAG = 0x1, 0x800
_SYSTEM_NAMES = {"__macosx", ".ds_store", "thumbs.db", "desktop.ini"}
_SYSTEM_PREFIXES = ("._", "~$", ".~lock.")
_TOO_LARGE = f"It is larger than {MAX_FILE_BYTES // 2**20} MB; compress its pictures or split it."
_ZIP_BOMB = (
    f"It would unpack to over {MAX_ZIP_RATIO} times its size, as a zip bomb does; "
    "if you trust it, unpack it yourself and upload the folder."
)


class LocalFile(NamedTuple):
    name: str
    """Its path within the folder or zip, with `/` between the parts."""
    size: int
    read: Callable[[], bytes]
    """Raises a `ChambersError` that says why, if the file cannot be uploaded."""


def is_zip(name: str) -> bool:
    """Goes by the name, since Word and Excel files are zips too."""
    return name.lower().endswith(".zip")


def list_files(source: pathlib.Path, zips: ExitStack) -> list[LocalFile]:
    """The files can be read until `zips` is closed. A zip inside the source counts as a folder."""
    with _translate_errors():
        if source.is_dir():
            return list(_walk(source, "", zips))
        if is_zip(source.name):
            return list_zip(source, zips)
        return [LocalFile(source.name, source.stat().st_size, partial(_read_file, source))]


def list_zip(source: pathlib.Path, zips: ExitStack) -> list[LocalFile]:
    """Like `list_files`, for a zip of any name."""
    with _translate_errors():
        return _Unzipper(source, zips).list_files("")


def _walk(folder: pathlib.Path, prefix: str, zips: ExitStack) -> Iterator[LocalFile]:
    for path in sorted(each for each in folder.iterdir() if not _is_system_file(each.name)):
        name = prefix + path.name
        try:
            with _translate_errors():
                status = path.lstat()
                if stat.S_ISDIR(status.st_mode):
                    yield from _walk(path, f"{name}/", zips)
                elif not stat.S_ISREG(status.st_mode):
                    # A link may lead to another client's folder.
                    raise Invalid("It is a link or a device, and not a file; upload the file itself.")
                elif is_zip(name):
                    yield from _Unzipper(path, zips).list_files(f"{name}/")
                else:
                    yield LocalFile(name, status.st_size, partial(_read_file, path))
        except ChambersError as error:
            yield _refused(name, error)


def _read_file(path: pathlib.Path) -> bytes:
    with _translate_errors(), path.open("rb") as stream:
        if os.fstat(stream.fileno()).st_size > MAX_FILE_BYTES:
            raise TooLarge(_TOO_LARGE)
        return stream.read(MAX_FILE_BYTES + 1)


class _Unzipper:
    """One zip, which shares its limits with the zips inside it."""

    def __init__(self, path: pathlib.Path, zips: ExitStack) -> None:
        self._path, self._zips = path, zips
        self._bytes_left = _max_unpacked(path.stat().st_size)
        self._files_left = MAX_ZIP_FILES

    def list_files(self, prefix: str) -> list[LocalFile]:
        files = []
        for each in self._list(self._path, prefix, depth=1):
            self._files_left -= 1
            if self._files_left < 0:
                raise TooLarge(f"The zip holds more than {MAX_ZIP_FILES:,} files; split it.")
            if self._bytes_left < 0:
                raise TooLarge(_ZIP_BOMB)
            files.append(each)
        return files

    def _list(self, file: pathlib.Path | IO[bytes], prefix: str, depth: int) -> Iterator[LocalFile]:
        archive = self._zips.enter_context(zipfile.ZipFile(file))
        for entry in archive.infolist():
            parts = [each for each in _entry_name(entry).split("/") if each not in ("", ".")]
            if _entry_name(entry).endswith("/") or any(map(_is_system_file, parts)):
                continue
            name = prefix + "/".join(parts)
            try:
                _check_entry(entry)
                self._bytes_left -= entry.file_size
                if not is_zip(name) or self._bytes_left < 0:
                    yield LocalFile(name, entry.file_size, partial(_read_entry, archive, entry))
                    continue
                if depth == MAX_ZIP_DEPTH:
                    raise TooLarge(f"It is inside {depth} other zips; unpack it yourself and upload that.")
                with _translate_errors(), archive.open(entry) as stream:
                    shutil.copyfileobj(stream, inner := self._zips.enter_context(tempfile.TemporaryFile()))  # noqa: SIM115
                    yield from self._list(inner, f"{name}/", depth + 1)
            except ChambersError as error:
                yield _refused(name, error)


def _entry_name(entry: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8 without saying so, and old Windows programs write backslashes."""
    name = entry.filename
    if not entry.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def _check_entry(entry: zipfile.ZipInfo) -> None:
    if entry.flag_bits & _ENCRYPTED_FLAG:
        raise Invalid("It is encrypted; unpack the zip with its password, and upload the folder.")
    # `zipfile` stops at an entry's declared size only for these methods.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Invalid("It is compressed in an unusual way; unpack the zip yourself, and upload the folder.")
    if stat.S_ISLNK(entry.external_attr >> 16):
        raise Invalid("It is a link, and not a file; upload the file itself.")
    if entry.file_size > _max_unpacked(entry.compress_size):
        raise TooLarge(_ZIP_BOMB)
    if entry.file_size > MAX_FILE_BYTES:
        raise TooLarge(_TOO_LARGE)


def _max_unpacked(packed_bytes: int) -> int:
    return max(packed_bytes * MAX_ZIP_RATIO, _ALWAYS_UNPACKED_BYTES)


def _read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    with _translate_errors(), archive.open(entry) as stream:
        # With no size, it would unpack a gigabyte before it noticed that the declared size is false.
        return stream.read(entry.file_size + 1)


def _is_system_file(name: str) -> bool:
    """Finder, Explorer and Office leave these beside people's files."""
    return name.lower() in _SYSTEM_NAMES or name.startswith(_SYSTEM_PREFIXES)


def _refused(name: str, error: ChambersError) -> LocalFile:
    def refuse() -> bytes:
        raise error

    return LocalFile(name, 0, refuse)


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Invalid(f"It cannot be read ({error.strerror}); check the path.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError):
        raise Invalid("The zip is damaged or incomplete; get a fresh copy.") from None
