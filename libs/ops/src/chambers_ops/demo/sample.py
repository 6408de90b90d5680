"""The sample matter: we act for the customer, and the supplier has sent a first draft in its own favour.

The companies are fictional. The agreement is stored as its XML parts, so that a change to it has a diff.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Final

from chambers_client import Chambers
from chambers_ops.services import Service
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
    """Returns the supplier's draft as a Word file."""
    paths = sorted([*_PARTS.rglob("*.xml"), *_PARTS.rglob("*.rels")])
    return write_entries(
        [ZipEntry.of(path.relative_to(_PARTS).as_posix(), path.read_bytes()) for path in paths]
    )


async def create_sample_matter(
    addresses: Mapping[Service, str], token: str, firm: str, request_id: str
) -> tuple[str, str]:
    """Returns the matter's id and the agreement's path. A repeated `request_id` returns the same ones."""
    gateway, doc_edit = addresses[Service.GATEWAY], addresses[Service.DOC_EDIT]
    async with Chambers(addresses[Service.RUNTIME], token, gateway=gateway, doc_edit=doc_edit) as chambers:
        matter = await chambers.create_matter(firm, **MATTER, request_id=request_id)
        document = await matter.upload_document(agreement(), name=FILE_NAME, request_id=request_id)
        # The person may have changed it since the first time.
        if not (await document.baseline()).origin:
            await document.set_origin("theirs")
        return matter.id, document.path
