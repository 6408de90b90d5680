"""The five verbs, as a run's own code uses them."""

from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, Self

from pydantic import BaseModel

from chambers_core.errors import Denied
from chambers_runtime.framework.vfs_config import Access
from chambers_vfs.bodies import Body
from chambers_vfs.client import Vfs
from chambers_vfs.namespaces import MATTERS
from chambers_vfs.ops import Op
from chambers_vfs.paths import Path
from chambers_vfs.results import Created, Entry, Listing, Page


class VfsActivity(BaseModel):
    """What a thread's runs have done in the VFS, as far as later turns must know."""

    matters: set[str] = set()
    """Those that it touched. The gateway keeps those that it opened."""
    created: list[str] = []


@dataclass(frozen=True)
class RunVfs:
    """Failures are `ChambersError`s.

    Each write's `request_id` follows from its place in the run. So code that a crash makes run again
    writes nothing twice, provided that it makes the same writes in the same order.
    """

    _vfs: Vfs
    _footprint: VfsActivity
    _needs_approval: Access
    _request_id: str = ""
    _read_only: bool = True
    _writes: "count[int]" = field(default_factory=count)

    def for_call(self, request_id: str, *, approved: bool = False, read_only: bool = False) -> Self:
        return replace(
            self,
            _request_id=request_id,
            _needs_approval={} if approved else self._needs_approval,
            _read_only=read_only,
            _writes=count(),
        )

    async def read(self, path: Path | str, options: Body | None = None, *, page_token: str = "") -> Page:
        self._check(Op.READ, path)
        return await self._vfs.read(path, options, page_token=page_token)

    async def list(self, path: Path | str, *, query: str = "", page_token: str = "") -> Listing:
        self._check(Op.LIST, path)
        listing = await self._vfs.list(path, query=query, page_token=page_token)
        # This is the one call that shows anything of a matter beyond the run's reach: its title.
        self._footprint.matters.update(
            each.path.rest[0] for each in listing.entries if each.path.namespace == MATTERS and each.path.rest
        )
        return listing

    async def stat(self, path: Path | str) -> Entry:
        self._check(Op.STAT, path)
        return await self._vfs.stat(path)

    async def create(self, path: Path | str, body: Body) -> Created:
        self._check(Op.CREATE, path)
        created = await self._vfs.create(path, body, request_id=self._next_id())
        if str(created.path) not in self._footprint.created:
            self._footprint.created.append(str(created.path))
        return created

    async def edit(self, path: Path | str, body: Body) -> dict[str, Any]:
        self._check(Op.EDIT, path)
        return await self._vfs.edit(path, body, request_id=self._next_id())

    def _check(self, op: Op, path: Path | str) -> None:
        if op.writes and self._read_only:
            raise Denied(f"This code may only read; {op} in `at_end`, or in a tool that is not `read_only`.")
        if covers(self._needs_approval, op, path):
            raise Denied(
                f"This {op} needs the person's approval, which was not asked; "
                "the agent's author must make it in a tool that has `approval`."
            )

    def _next_id(self) -> str:
        return f"{self._request_id}:{number}" if (number := next(self._writes)) else self._request_id


def covers(marked: Access, op: str, path: object) -> bool:
    return op in marked.get(str(path).partition("://")[0], ())
