"""How a document and its versions are named."""

import re
import secrets
from typing import NamedTuple, Self

from chambers_core.errors import Invalid, NotFound
from chambers_vfs.paths import Path

NAMESPACE = "documents"


class DocumentKey(NamedTuple):
    firm: str
    matter: str
    document: str

    @classmethod
    def at(cls, firm: str, path: Path) -> Self:
        if len(path.rest) != 1:
            raise Invalid("That path is not one document; use documents://<matter>/<id>, or list the matter.")
        return cls(firm, path.scope_ref, path.rest[0])

    @classmethod
    def new(cls, firm: str, path: Path) -> Self:
        return cls(firm, matter_at(path), secrets.token_hex(6))

    @property
    def path(self) -> Path:
        return Path(NAMESPACE, self.matter, (self.document,))

    @property
    def bound(self) -> dict[str, object]:
        """The parameters of `tables.rows_of`."""
        return {f"the_{name}": value for name, value in self._asdict().items()}

    def version_id(self, version: int) -> str:
        """With part of the document's id, so that one document's version is not taken for another's."""
        return f"v{version}-{self.document[:5]}"

    def version(self, version_id: str) -> int:
        found = re.match("v([1-9][0-9]{0,8})-", version_id)
        if not found or self.version_id(int(found[1])) != version_id:
            raise no_such_version()
        return int(found[1])


def matter_at(path: Path) -> str:
    if path.rest:
        raise Invalid("Documents are not kept in folders; use documents://<matter>.")
    return path.scope_ref


def no_such_version() -> NotFound:
    return NotFound("The document has no such version; list its versions.")
