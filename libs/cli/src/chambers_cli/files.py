"""Reads and writes the user's files.

An input is never changed. An output is written atomically, and its extension must match its format, since
programs go by the extension and Word refuses a file that has the wrong one.
"""

import io
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import BinaryIO

from chambers_core.errors import Invalid, TooLarge

_MAX_INPUT_BYTES = 100 * 2**20
_MAX_STEM_BYTES = 200

_WORD = (".docx", ".dotx", ".docm", ".dotm")
_OFFICE = (".pdf", ".doc", ".dot", ".rtf", ".odt", ".pages", ".xlsx", ".xls", ".pptx", ".msg")
_ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".7z")
_IMAGES = (".png", ".jpg", ".tif", ".gif")
_TEXT = (".txt", ".md", ".csv", ".json", ".xml", ".html", ".eml")
_ALIASES = {".jpeg": ".jpg", ".tiff": ".tif", ".htm": ".html"}


def open_input(path: Path) -> io.BufferedReader:
    """Opens a file that is to be streamed, not read into memory."""
    with _translate_read_errors(path):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Invalid(f"{path} is not a file; give the path of a file.")
        _check_size(path, status.st_size)
        return path.open("rb")


def read_input(path: Path) -> bytes:
    with _translate_read_errors(path), path.open("rb") as file:
        data = file.read(_MAX_INPUT_BYTES + 1)
    _check_size(path, len(data))
    return data


def check_not_input(out: Path, source: Path) -> None:
    if source.exists() and out.exists() and out.samefile(source):
        raise Invalid(f"{out} is the input, which is never changed; give the output another name.")


def check_writable(path: Path) -> None:
    """An output replaces what is at its path, so that must not be a folder, a pipe or a device."""
    if path.exists() and not path.is_file():
        raise Invalid(f"Cannot write {path}, which is not an ordinary file; choose another path.")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise Invalid(f"Cannot write {path}; name a file in a folder that exists and is writable.")


def internal_copy_path(out: Path) -> Path:
    """A path beside `out` for the firm's own copy. The user did not choose it, so it is one that is free.

    The warning comes first in the name, where an email's attachment shows it and `redline*` does not match.
    """
    stem = os.fsencode(out.stem)[:_MAX_STEM_BYTES].decode(errors="ignore")
    suffix = _known_extension(out) or ".docx"
    names = (f"INTERNAL-DO-NOT-SEND-{stem}{f'-{n}' if n > 1 else ''}{suffix}" for n in count(1))
    return next(path for path in map(out.with_name, names) if not os.path.lexists(path))


def write_output(path: Path, data: bytes) -> None:
    with open_output(path) as file:
        file.write(data)


@contextmanager
def open_output(path: Path) -> Iterator[BinaryIO]:
    """Yields a temporary file, which is renamed to `path` when the block ends, or deleted if it raises."""
    check_writable(path)
    # Follow a symbolic link, since replacing the link would leave its target unchanged.
    target = Path(os.path.realpath(path))
    staged = target.parent / f".chambers-{secrets.token_hex(6)}"
    try:
        try:
            with staged.open("xb") as file:
                if target.exists():
                    staged.chmod(target.stat().st_mode)
                yield file
                file.flush()
                os.fsync(file.fileno())
            staged.replace(target)
        finally:
            staged.unlink(missing_ok=True)
    except OSError as error:
        raise Invalid(f"Cannot write {path} ({error.strerror}); choose another path.") from None


def check_extension(out: Path, real_name: str) -> None:
    """Rejects an extension for another format than `real_name`'s. An unknown one, like `.tmp`, passes."""
    named, real = _known_extension(out), _known_extension(Path(real_name))
    if named and real and named != real and not (named == ".txt" and real in _TEXT):
        raise Invalid(
            f"The output is a {real} file, and Chambers does not convert it to {named}; "
            f"name it {out.with_suffix(real)}."
        )


def convert_for_extension(out: Path, word_file: bytes) -> bytes:
    """Makes a Word file a document or a template to match `out`'s extension, as Word's Save As does."""
    from chambers_word.opc.package import Package

    if (extension := _known_extension(out)) in _WORD:
        return Package.open(word_file).convert_to(extension[1:])
    check_extension(out, "output.docx")
    return word_file


def _known_extension(path: Path) -> str:
    suffix = _ALIASES.get(path.suffix.lower(), path.suffix.lower())
    return suffix if suffix in (*_WORD, *_OFFICE, *_ARCHIVES, *_IMAGES, *_TEXT) else ""


@contextmanager
def _translate_read_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Invalid(f"Cannot read {path} ({error.strerror}); check the path.") from None


def _check_size(path: Path, size: int) -> None:
    if size > _MAX_INPUT_BYTES:
        raise TooLarge(f"{path} is larger than 100 MB; compress its pictures or split it.")
