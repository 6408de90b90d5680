"""A zip file that is streamed as it is written, with names that are safe to unpack anywhere."""

import hashlib
import io
import re
import time
import unicodedata
import zipfile
from itertools import count
from pathlib import PurePosixPath
from typing import IO, Any

_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"\\|?*]|^[. ]|[. ]$')
_DEVICE = re.compile(r"^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))", re.IGNORECASE)
_MAX_STEM_BYTES = 150
_MAX_SUFFIX_LENGTH = 12


class _OutputBuffer(io.RawIOBase):
    """This is not seekable, so `zipfile` never goes back to what has been sent."""

    def __init__(self) -> None:
        self.unsent = bytearray()

    def write(self, data: Any) -> int:
        self.unsent += data
        return len(data)


class ZipStream:
    def __init__(self) -> None:
        self._buffer = _OutputBuffer()
        self._zip = zipfile.ZipFile(self._buffer, "w")
        self._file: IO[bytes] | None = None
        self._digests: dict[str, Any] = {}
        self._used_names: set[str] = set()

    def add(self, name: str, data: bytes) -> bytes:
        """Start a file, or with an empty name append to the last one. Returns the bytes ready to send."""
        if name or self._file is None:
            self._end_file()
            entry = zipfile.ZipInfo(self._unique_name(name), time.gmtime()[:6])
            entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, 0o100600 << 16
            self._file = self._zip.open(entry, "w", force_zip64=True)
            self._digest = self._digests[entry.filename] = hashlib.sha256()
        self._file.write(data)
        self._digest.update(data)
        return self._drain()

    @property
    def digests(self) -> dict[str, str]:
        return {name: digest.hexdigest() for name, digest in self._digests.items()}

    def close(self) -> bytes:
        self._end_file()
        self._zip.close()
        return self._drain()

    def _end_file(self) -> None:
        if self._file:
            self._file.close()

    def _drain(self) -> bytes:
        ready, self._buffer.unsent = bytes(self._buffer.unsent), bytearray()
        return ready

    def _unique_name(self, name: str) -> str:
        path = first = PurePosixPath(*map(_sanitize, name.split("/")))
        others = (first.with_stem(f"{first.stem} ({number})") for number in count(2))
        # Windows and macOS treat two names as the same if they differ only in case or composition.
        while (folded := unicodedata.normalize("NFC", name := str(path)).casefold()) in self._used_names:
            path = next(others)
        self._used_names.add(folded)
        return name


def _sanitize(segment: str) -> str:
    name = PurePosixPath(_DEVICE.sub("_", _UNSAFE.sub("_", segment)) or "_")
    suffix = name.suffix if len(name.suffix) <= _MAX_SUFFIX_LENGTH else ""
    stem = name.name.removesuffix(suffix).encode()[:_MAX_STEM_BYTES].decode(errors="ignore")
    return stem + suffix
