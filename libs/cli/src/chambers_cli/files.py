"""The user's files: an input is never changed, and an output appears whole or not at all."""

import os
import secrets
from pathlib import Path

from chambers_core.errors import Invalid, TooLarge

LARGEST_INPUT_BYTES = 100 * 2**20


def read_input(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_INPUT_BYTES + 1)
    except OSError as error:
        raise Invalid(f"Cannot read {path} ({error.strerror}); check the path.") from None
    if len(data) > LARGEST_INPUT_BYTES:
        raise TooLarge(f"{path} is larger than 100 MB; compress its pictures or split it.")
    return data


def refuse_overwriting_input(source: Path, out: Path) -> None:
    if source.exists() and out.exists() and out.samefile(source):
        raise Invalid(f"{out} is the input, which is never changed; give the output another name.")


def write_output(path: Path, data: bytes) -> None:
    draft = path.parent / f".chambers-{secrets.token_hex(6)}"
    try:
        try:
            with draft.open("xb") as file:
                if path.exists():
                    draft.chmod(path.stat().st_mode)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise Invalid(f"Cannot write {path} ({error.strerror}); choose another place.") from None
