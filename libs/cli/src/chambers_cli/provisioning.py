"""`python -m chambers_cli.provisioning FOLDER` makes whichever of a deployment's secrets are missing.

Each subfolder is for one audience, so that a service can be given only its own.
"""

import secrets
import sys
from pathlib import Path

from chambers_core.auth.keys import generate_key_pair
from chambers_ops.keys import LocalKeys


def provision(folder: Path) -> None:
    identity = LocalKeys.of(folder / "identity")
    private_keys = {
        "gateway": folder / "gateway" / "gateway.key",
        "runtime": folder / "runtime" / "runtime.key",
        "identity": identity.private("identity"),
    }
    for holder, file in private_keys.items():
        if not (published := folder / "public" / f"{holder}.pub").exists():
            private, public = generate_key_pair()
            _write(file, private, 0o600)
            _write(published, public, 0o644)
    # PostgreSQL runs as another user, and libpq refuses a file that others can read, so each has its own.
    if not (password := folder / "database" / "password").exists():
        _write(password, secrets.token_hex(32).encode(), 0o644)
    _write(folder / "database" / "pgpass", b"*:*:*:chambers:" + password.read_bytes(), 0o600)


def _write(file: Path, content: bytes, mode: int) -> None:
    """Whole or not at all."""
    file.parent.mkdir(parents=True, exist_ok=True)
    (draft := file.with_suffix(".draft")).touch(mode)
    draft.write_bytes(content)
    draft.replace(file)


if __name__ == "__main__":
    provision(Path(sys.argv[1]))
