"""Identifiers of documents and their versions."""

import re
import secrets
from typing import NamedTuple, Self

from chambers_core.errors import Invalid, NotFound
from chambers_vfs.kit import Call
from chambers_vfs.paths import Path

NAMESPACE = "documents"


class DocumentKey(NamedTuple):
    firm: str
    matter: str
    document: str

    @classmethod
    def from_path(cls, firm: str, path: Path) -> Self:
        if len(path.rest) != 1:
            raise Invalid("That path is not one document; use documents://<matter>/<id>, or list the matter.")
        return cls(firm, path.scope_ref, path.rest[0])

    @classmethod
    def from_call(cls, call: Call) -> Self:
        return cls.from_path(call.firm, call.path)

    @classmethod
    def generate(cls, firm: str, path: Path) -> Self:
        return cls(firm, parse_matter(path), secrets.token_hex(6))

    @property
    def path(self) -> Path:
        return Path(NAMESPACE, self.matter, (self.document,))

    @property
    def params(self) -> dict[str, object]:
        """The bind parameters for `tables.rows_of`."""
        return {f"the_{name}": value for name, value in self._asdict().items()}

    def version_id(self, version: int) -> str:
        """Format a version id. It includes part of the document's id, so no other document accepts it."""
        return f"v{version}-{self.document[:5]}"

    def parse_version(self, version_id: str) -> int:
        match = re.match("v([1-9][0-9]{0,8})-", version_id)
        if not match or self.version_id(int(match[1])) != version_id:
            raise version_not_found()
        return int(match[1])


def parse_matter(path: Path) -> str:
    if path.rest:
        raise Invalid("Documents are not stored in folders; use documents://<matter>.")
    return path.scope_ref


def version_not_found() -> NotFound:
    return NotFound("The document has no such version; list its versions.")
