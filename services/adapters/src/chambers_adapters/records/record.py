"""A record, and the shelf that it stands on."""

import secrets
import time
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, NamedTuple, Self

from chambers_vfs.callers import Caller
from chambers_vfs.namespaces import INBOX
from chambers_vfs.paths import Path


class Shelf(NamedTuple):
    """One namespace's records under one scopeRef. Every lookup names one."""

    firm: str
    namespace: str
    scope: str

    @classmethod
    def of(cls, caller: Caller, path: Path) -> Self:
        if path.scope_ref == INBOX:
            return cls.inbox(caller.person.firm, path.namespace, caller.person.id)
        return cls(caller.person.firm, path.namespace, path.scope_ref)

    @classmethod
    def inbox(cls, firm: str, namespace: str, person: str) -> Self:
        # No scopeRef holds a slash, so no path can name another person's inbox.
        return cls(firm, namespace, f"{INBOX}/{person}")

    def path_to(self, record_id: str) -> Path:
        return Path(self.namespace, self.scope.partition("/")[0], tuple(record_id.split("/")))


def new_id() -> str:
    return secrets.token_hex(6)


def place_of(moment: float | None = None) -> int:
    """Where something of that moment, or of now, stands in a listing that has the newest first."""
    return -int((time.time() if moment is None else moment) * 1_000_000)


@dataclass(frozen=True)
class Record:
    title: str
    fields: dict[str, Any]
    stamp: dict[str, str]
    """Who made it, and who last changed it."""
    text: str = ""
    content: str | None = None
    """The id of the file that it holds."""
    id: str = field(default_factory=new_id)
    place: int = field(default_factory=place_of)
    """A listing has the lowest first."""
    version: int = 1

    def revised(self, caller: Caller, **changes: Any) -> Self:
        edit = {"editor": caller.author, "editorPersonId": caller.person.id, "edited": _now()}
        return replace(self, **changes, version=self.version + 1, stamp=self.stamp | edit)


def stamp_of(caller: Caller) -> dict[str, str]:
    return {
        "author": caller.author,
        "personId": caller.person.id,
        "actorIdentityId": caller.person.actor_identity_id,
        "created": _now(),
    }


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
