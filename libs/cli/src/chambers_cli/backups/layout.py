"""What a backup holds."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, Self

from pydantic import AwareDatetime, BaseModel, ValidationError

from chambers_cli.local.services import Service
from chambers_core.errors import Conflict, Invalid

MANIFEST = "backup.json"
DUMP = "postgresql.dump"

SCHEMAS = {
    Service.RUNTIME: "runtime",
    Service.DOC_EDIT: "doc-edit",
    Service.ADAPTERS: "adapters",
    Service.GATEWAY: "gateway",
}
"""In the order in which SQLite's are copied. All that one refers to was stored before it, in a later one: a
thread's writes, a document's matter, and every write's audit record."""


def sqlite_file(service: Service) -> str:
    return f"{service}/{SCHEMAS[service]}.sqlite"


class Manifest(BaseModel):
    format: Literal[1] = 1
    taken: AwareDatetime
    sha256: dict[str, str]

    @classmethod
    def checked(cls, backup: Path) -> Self:
        try:
            manifest = cls.model_validate_json((backup / MANIFEST).read_bytes())
        except (OSError, ValidationError):
            raise Invalid(f"{backup} is not a backup that this release knows; check the path.") from None
        found = digests_in(backup)
        for name, digest in manifest.sha256.items():
            if found.get(name) != digest:
                raise Invalid(f"The backup's {name} is missing or damaged; use another copy of the backup.")
        return manifest


def digests_in(folder: Path) -> dict[str, str]:
    digests = {}
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        with path.open("rb") as file:
            digests[path.relative_to(folder).as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
    return digests


def copy_privately(source: Path, target: Path) -> None:
    target.parent.mkdir(mode=0o700, exist_ok=True)
    target.touch(mode=0o600)
    shutil.copyfile(source, target)


@contextmanager
def new_folder(target: Path) -> Iterator[Path]:
    """What is put in the folder is on disk at `target` when the block ends, and nowhere if it raises."""
    if target.exists() and any(target.iterdir()):
        raise Conflict(
            f"{target} is not empty, and nothing is ever overwritten; move it, or name a new folder."
        )
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=".chambers-", dir=target.parent))
    try:
        yield draft
        for path in (*draft.rglob("*"), draft):
            _flush(path)
        draft.rename(target)
        _flush(target.parent)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
