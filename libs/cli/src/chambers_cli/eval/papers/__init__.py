"""The papers that the scenarios start from. Everyone in them is fictional."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from chambers_docedit.engine.document import Document
from chambers_ops.demo.sample import FILE_NAME, agreement
from chambers_vfs.client import Vfs
from chambers_vfs.results import Created

Paper = Callable[[Vfs, str], Awaitable[Created]]
"""Puts a document under a root."""

_SUPPLIERS_CHANGES = (
    ("with reasonable care and skill", "with reasonable care and skill, through qualified staff"),
    ("for two years after", "for six months after"),
)


async def first_draft(vfs: Vfs, root: str) -> Created:
    return await vfs.upload(root, FILE_NAME, agreement())


async def suppliers_redline(vfs: Vfs, root: str) -> Created:
    document = Document(agreement())
    commands = [
        {"type": "edit", "find": old, "replace": new, "explanation": "The Supplier's position."}
        for old, new in _SUPPLIERS_CHANGES
    ]
    document.edit({"commands": commands}, author="Halvergate Legal")
    return await vfs.upload(root, FILE_NAME, document.save())


def _from_markdown(name: str, title: str) -> Paper:
    source = Path(__file__).with_name(name)
    return lambda vfs, root: vfs.create(root, {"title": title, "markdown": source.read_text("utf-8")})


nda = _from_markdown("nda.md", "Confidentiality agreement")
lease = _from_markdown("lease.md", "Lease of 12 Saddler Row")
