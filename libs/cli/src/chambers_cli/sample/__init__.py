"""The demo's matter: we act for the customer, and the supplier has sent a first draft in its own favour.

The companies are fictional. The agreement is kept as its XML parts, so that a change to it reads as a diff.
"""

from pathlib import Path
from typing import Any, Final

from chambers_word.opc.archive import ZipEntry, write_entries

MATTER: Final[dict[str, Any]] = {
    "title": "Marlowe & Finch: services agreement with Halvergate",
    "market": "uk",
    "jurisdiction": "england-wales",
    "participants": [
        {"name": "Marlowe & Finch Limited", "role": "client"},
        {"name": "Halvergate Systems Limited", "role": "counterparty"},
    ],
}

FILE_NAME: Final = "Services Agreement.docx"

_PARTS = Path(__file__).parent / "agreement"


def agreement() -> bytes:
    """The supplier's draft, as a Word file."""
    paths = sorted([*_PARTS.rglob("*.xml"), *_PARTS.rglob("*.rels")])
    return write_entries(
        [ZipEntry.of(path.relative_to(_PARTS).as_posix(), path.read_bytes()) for path in paths]
    )
