"""The user's files: an input is never changed, and an output appears whole or not at all."""

import io
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from chambers_core.errors import Invalid, TooLarge

LARGEST_INPUT_BYTES = 100 * 2**20


def open_input(path: Path) -> io.BufferedReader:
    """For a file that should not be held in memory whole."""
    with _reading(path):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Invalid(f"{path} is not a file; name one.")
        _check_size(path, status.st_size)
        return path.open("rb")


def read_input(path: Path) -> bytes:
    with _reading(path), path.open("rb") as file:
        data = file.read(LARGEST_INPUT_BYTES + 1)
    _check_size(path, len(data))
    return data


def refuse_overwriting_input(source: Path, out: Path) -> None:
    if source.exists() and out.exists() and out.samefile(source):
        raise Invalid(f"{out} is the input, which is never changed; give the output another name.")


def check_output(path: Path) -> None:
    """An output takes the place of what was there, which must not be a folder, a pipe or a device."""
    if path.exists() and not path.is_file():
        raise Invalid(f"Cannot write {path}, which is not an ordinary file; name one.")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise Invalid(f"Cannot write {path}; name a file in a folder that exists and is writable.")


def write_output(path: Path, data: bytes) -> None:
    with output_file(path) as file:
        file.write(data)


@contextmanager
def output_file(path: Path) -> Iterator[BinaryIO]:
    """What is written appears at `path` when the block ends, and not at all if it raises."""
    check_output(path)
    # Replacing a link would leave the file that it leads to as it was.
    target = Path(os.path.realpath(path))
    draft = target.parent / f".chambers-{secrets.token_hex(6)}"
    try:
        try:
            with draft.open("xb") as file:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise Invalid(f"Cannot write {path} ({error.strerror}); choose another place.") from None


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Invalid(f"Cannot read {path} ({error.strerror}); check the path.") from None


def _check_size(path: Path, size: int) -> None:
    if size > LARGEST_INPUT_BYTES:
        raise TooLarge(f"{path} is larger than 100 MB; compress its pictures or split it.")
