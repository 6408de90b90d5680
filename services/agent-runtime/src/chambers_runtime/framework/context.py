"""`RunContext`, which is passed to an agent's tools, hooks and prompt, and the VFS client in it."""

import pathlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, Self, TypeVar, cast

from pydantic import BaseModel

from chambers_core.auth.people import Person
from chambers_core.errors import Denied, Unavailable
from chambers_runtime.framework.readings import Readings
from chambers_runtime.framework.vfs_config import Access
from chambers_vfs.bodies import Body
from chambers_vfs.client import Vfs
from chambers_vfs.namespaces import MATTERS
from chambers_vfs.ops import Op
from chambers_vfs.paths import Path
from chambers_vfs.results import Created, Entry, Listing, Page

T = TypeVar("T")


class VfsActivity(BaseModel):
    """What later turns need to know about a thread's use of the VFS."""

    matters: set[str] = set()
    """The matters that it touched. The gateway records the ones that it opened."""
    created: list[str] = []


@dataclass(frozen=True)
class RunVfs:
    """The five verbs, under the run's grant. Failures are `ChambersError`s.

    Each write's `request_id` is derived from its position in the run. So code that runs again after a crash
    writes nothing twice, provided that it makes the same writes in the same order.
    """

    _vfs: Vfs
    _activity: VfsActivity
    _approval: Access
    _request_id: str = ""
    _read_only: bool = True
    _writes: "count[int]" = field(default_factory=count)

    def for_call(self, request_id: str, *, approved: bool = False, read_only: bool = False) -> Self:
        return replace(
            self,
            _request_id=request_id,
            _approval={} if approved else self._approval,
            _read_only=read_only,
            _writes=count(),
        )

    async def read(self, path: Path | str, options: Body | None = None, *, page_token: str = "") -> Page:
        self._check(Op.READ, path)
        return await self._vfs.read(path, options, page_token=page_token)

    async def list(self, path: Path | str, *, query: str = "", page_token: str = "") -> Listing:
        self._check(Op.LIST, path)
        listing = await self._vfs.list(path, query=query, page_token=page_token)
        # This is the only call that shows anything about a matter outside the run's reach: its title.
        self._activity.matters.update(
            each.path.rest[0] for each in listing.entries if each.path.namespace == MATTERS and each.path.rest
        )
        return listing

    async def stat(self, path: Path | str) -> Entry:
        self._check(Op.STAT, path)
        return await self._vfs.stat(path)

    async def create(self, path: Path | str, body: Body) -> Created:
        self._check(Op.CREATE, path)
        created = await self._vfs.create(path, body, request_id=self._next_request_id())
        if str(created.path) not in self._activity.created:
            self._activity.created.append(str(created.path))
        return created

    async def edit(self, path: Path | str, body: Body) -> dict[str, Any]:
        self._check(Op.EDIT, path)
        return await self._vfs.edit(path, body, request_id=self._next_request_id())

    def needs_approval(self, op: str, path: object) -> bool:
        """`path` may be whatever the model wrote."""
        return op in self._approval.get(str(path).partition("://")[0], ())

    def _check(self, op: Op, path: Path | str) -> None:
        if op.writes and self._read_only:
            raise Denied(f"This code may only read; {op} in `at_end`, or in a tool that is not `read_only`.")
        if self.needs_approval(op, path):
            raise Denied(
                f"This {op} needs the person's approval, which was not asked; "
                "the agent's author must make it in a tool that has `approval`."
            )

    def _next_request_id(self) -> str:
        return f"{self._request_id}:{number}" if (number := next(self._writes)) else self._request_id


@dataclass(frozen=True)
class RunContext:
    run_id: str
    thread_id: str
    """Empty for an agent that keeps no thread."""
    agent: str
    """The agent's slug."""
    folder: pathlib.Path | None
    """The agent's own folder."""
    person: Person
    scope_ref: str
    """The matter or jurisdiction, for an agent of that scope."""
    message: str
    params: Any
    """An instance of the agent's `params` model, or None if it has none."""
    attachments: Sequence[str]
    roots: Sequence[Path]
    """Where the run can start from, such as `documents://<matter>`."""
    vfs: RunVfs
    """The only way to the firm's data. It acts under the run's grant."""
    readings: Readings
    created: Sequence[str]
    """The paths of everything that the thread has created so far."""
    resources: Mapping[type, object]

    def resource(self, kind: type[T]) -> T:
        """Returns an object that all runs share, such as an index of public authorities."""
        if kind not in self.resources:
            raise Unavailable(f"This runtime has no {kind.__name__}; ask its operator to set one up.")
        return cast(T, self.resources[kind])
