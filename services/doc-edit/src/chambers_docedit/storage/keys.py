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

    def version_id(self, version: int, tag: str = "") -> str:
        """Format a version id. Its suffix is random or from the document's id, so no other accepts it."""
        return f"v{version}-{tag or self.document[:5]}"


def new_version_tag() -> str:
    """A restored database counts versions again from the backup's, so a number alone may be a lost one's."""
    return secrets.token_hex(3)


def parse_version_number(version_id: str) -> int:
    if not (match := re.match("v([1-9][0-9]{0,8})-", version_id)):
        raise version_not_found()
    return int(match.group(1))


def parse_matter(path: Path) -> str:
    if path.rest:
        raise Invalid("Documents are not stored in folders; use documents://<matter>.")
    return path.scope_ref


def version_not_found() -> NotFound:
    return NotFound("The document has no such version; list its versions.")
