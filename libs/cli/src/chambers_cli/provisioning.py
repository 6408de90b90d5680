"""`python -m chambers_cli.provisioning FOLDER` generates a deployment's secrets, keeping any that exist.

Each subfolder is a separate volume, so that a service can be given only the secrets that it needs.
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
    for name, file in private_keys.items():
        if not (published := folder / "public" / f"{name}.pub").exists():
            private, public = generate_key_pair()
            _write_atomically(file, private, 0o600)
            _write_atomically(published, public, 0o644)
    # PostgreSQL runs as another user, and libpq refuses a file that others can read, so each gets a copy.
    if not (password := folder / "database" / "password").exists():
        _write_atomically(password, secrets.token_hex(32).encode(), 0o644)
    _write_atomically(folder / "database" / "pgpass", b"*:*:*:chambers:" + password.read_bytes(), 0o600)


def _write_atomically(file: Path, content: bytes, mode: int) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    (staged := file.with_suffix(".draft")).touch(mode)
    staged.write_bytes(content)
    staged.replace(file)


if __name__ == "__main__":
    provision(Path(sys.argv[1]))
