"""A made-up person, who calls one namespace with the tickets that the gateway would give them."""

import hashlib
import secrets
import uuid
from dataclasses import dataclass, replace
from typing import Any, Self

from chambers.vfs.v1 import verbs_pb2
from chambers_core.auth.people import Person, Principal
from chambers_vfs.bodies import Body, json_of, object_from
from chambers_vfs.callers import Caller
from chambers_vfs.conformance.failures import require
from chambers_vfs.conformance.line import Line
from chambers_vfs.namespaces import Namespace
from chambers_vfs.ops import Op, Scope
from chambers_vfs.paths import Path
from chambers_vfs.results import Created, Entry, Listing, Page
from chambers_vfs.tickets import Ticket

THROW_AWAY = "conformance-"
"""Starts the id of every firm, org, person and scopeRef that the suite uses."""

_MOST_PAGES = 1000


@dataclass(frozen=True)
class Visitor:
    line: Line
    namespace: Namespace
    firm: str
    person: str
    place: str
    """Stands for a matter or a jurisdiction."""

    @classmethod
    def fresh(cls, line: Line, namespace: Namespace) -> Self:
        return cls(line, namespace, _fresh_name(), _fresh_name(), _fresh_name())

    def at_another_firm(self) -> Self:
        """With the same id and in a matter with the same id, since ids are unique only within a firm."""
        return replace(self, firm=_fresh_name())

    def colleague(self) -> Self:
        return replace(self, person=_fresh_name())

    @property
    def root(self) -> Path:
        refs = {Scope.FIRM: self.firm, Scope.ORG: self._org, Scope.USER: self.person}
        return Path(self.namespace.name, refs.get(self.namespace.scope, self.place))

    def supports(self, op: Op) -> bool:
        return op in self.namespace.ops

    def ticket(self, op: Op, path: Path) -> Ticket:
        person = Person(
            id=self.person,
            name="Conformance Suite",
            firm=self.firm,
            org=self._org,
            principal=Principal.ADMIN if op in (Op.LOAD, Op.EXPORT, Op.ERASE) else Principal.LAWYER,
            actor_identity_id=self.person,
        )
        return Ticket(caller=Caller(person=person), op=op, path=path)

    async def send(self, op: Op, request: Any, *, under: Path | None = None) -> Any:
        """With a ticket for `under`, or else for the request's own path."""
        ticket = self.ticket(op, under or Path.parse(request.path))
        return await self.line.send(op.title(), request, self.line.signer.cached_token(ticket))

    async def read(self, path: Path, page_token: str = "") -> Page:
        request = verbs_pb2.ReadRequest(path=str(path), page_token=page_token)
        return Page.from_proto(await self.send(Op.READ, request))

    async def page(self, query: str = "", page_token: str = "") -> Listing:
        request = verbs_pb2.ListRequest(path=str(self.root), query=query, page_token=page_token)
        return Listing.from_proto(await self.send(Op.LIST, request))

    async def entries(self, query: str = "") -> list[Entry]:
        """From every page of the root's listing."""
        entries: list[Entry] = []
        tokens = [""]
        while True:
            page = await self.page(query, tokens[-1])
            entries += page.entries
            if not page.next_page_token:
                return entries
            require(page.next_page_token not in tokens and len(tokens) < _MOST_PAGES, "The pages never end.")
            tokens.append(page.next_page_token)

    async def paths(self, query: str = "") -> list[Path]:
        return [entry.path for entry in await self.entries(query)]

    async def create(self, body: Body, request_id: str = "") -> Created:
        request = write_request(Op.CREATE, self.root, json_of(body), request_id)
        return Created.from_proto((await self.send(Op.CREATE, request)).created)

    async def edit(self, path: Path, body: Body, request_id: str = "") -> dict[str, Any]:
        request = write_request(Op.EDIT, path, json_of(body), request_id)
        return object_from((await self.send(Op.EDIT, request)).result_json)

    async def download(self, path: Path) -> list[verbs_pb2.DownloadResponse]:
        return list(await self.send(Op.DOWNLOAD, verbs_pb2.DownloadRequest(path=str(path))))

    @property
    def _org(self) -> str:
        return f"{self.firm}-org"


def write_request(
    op: Op, path: Path, body_json: str, request_id: str = ""
) -> verbs_pb2.CreateRequest | verbs_pb2.EditRequest:
    kind = verbs_pb2.CreateRequest if op is Op.CREATE else verbs_pb2.EditRequest
    return kind(path=str(path), body_json=body_json, request_id=request_id or str(uuid.uuid4()))


def file_request(path: Path, name: str, content: bytes, request_id: str = "") -> verbs_pb2.UploadRequest:
    """A whole file in one piece."""
    return verbs_pb2.UploadRequest(
        path=str(path),
        request_id=request_id or str(uuid.uuid4()),
        name=name,
        size=len(content),
        sha256=hashlib.sha256(content).hexdigest(),
        data=content,
    )


def _fresh_name() -> str:
    return THROW_AWAY + secrets.token_hex(8)
