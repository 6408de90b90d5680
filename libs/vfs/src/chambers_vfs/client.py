"""The gateway's client."""

import asyncio
import hashlib
import io
import uuid
from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import partial
from typing import Any, BinaryIO, TypeVar

import grpc

from chambers.vfs.v1 import (
    custody_pb2,
    oversight_pb2,
    search_pb2,
    staffing_pb2,
    verbs_pb2,
    vfs_pb2,
    vfs_pb2_grpc,
)
from chambers_core.auth.tokens import SignedToken
from chambers_core.errors import Unavailable
from chambers_core.rpc.channels import bearer_metadata
from chambers_core.rpc.retries import with_retries
from chambers_core.rpc.statuses import translate_errors
from chambers_vfs.admin import (
    AssignmentResult,
    AuditFilter,
    AuditPage,
    Deletion,
    ErasureResult,
    Explanation,
    MatterAccess,
    MatterState,
    MatterStatus,
    MembershipChange,
    access_to_proto,
)
from chambers_vfs.bodies import Body, dump_json_object, load_json_object
from chambers_vfs.namespaces import Catalogue, parse_catalogue
from chambers_vfs.ops import Op, Scope
from chambers_vfs.paths import Path
from chambers_vfs.results import CHUNK_BYTES, Created, Entry, File, Listing, Page
from chambers_vfs.search import DEFAULT_LIMIT, SearchResults, check_search

Request = TypeVar("Request")
Response = TypeVar("Response")
Progress = Callable[[int, int], object]

GATEWAY = "the gateway"
TIMEOUT_SECONDS = 300
_MAX_UPLOAD_REWINDS = 3


class Vfs:
    """The virtual file system, as one person or one run sees it. Failures are `ChambersError`s.

    `token` is a person's token or a grant, or a function that returns a current one. A write gets a new
    `request_id` by default. To retry a write whose response was lost, pass the same id both times.
    `retries` is how often a call, other than a stream or an erasure, is repeated during an outage.
    """

    def __init__(
        self, channel: grpc.aio.Channel, token: str | Callable[[], Awaitable[str]], *, retries: int = 0
    ) -> None:
        self._stub = vfs_pb2_grpc.VfsServiceStub(channel)
        self._token = token
        self._retries = retries

    async def read(self, path: Path | str, options: Body | None = None, *, page_token: str = "") -> Page:
        options_json = dump_json_object(options) if options else ""
        request = verbs_pb2.ReadRequest(
            path=escape_surrogates(path), options_json=options_json, page_token=page_token
        )
        return Page.from_proto(await self._call(self._stub.Read, request))

    async def list(self, path: Path | str, *, query: str = "", page_token: str = "") -> Listing:
        request = verbs_pb2.ListRequest(path=escape_surrogates(path), query=query, page_token=page_token)
        return Listing.from_proto(await self._call(self._stub.List, request))

    async def stat(self, path: Path | str) -> Entry:
        response = await self._call(self._stub.Stat, verbs_pb2.StatRequest(path=escape_surrogates(path)))
        return Entry.from_proto(response.entry)

    async def search(self, query: str, *paths: Path | str, limit: int = DEFAULT_LIMIT) -> SearchResults:
        """Find the passages that match best, in these roots, folders and items."""
        named = [escape_surrogates(each) for each in paths]
        check_search(query, named, limit)
        request = search_pb2.SearchRequest(
            query=query.encode(errors="replace").decode(), paths=named, limit=limit
        )
        return SearchResults.from_proto(await self._call(self._stub.Search, request))

    async def create(self, path: Path | str, body: Body, *, request_id: str = "") -> Created:
        request = verbs_pb2.CreateRequest(
            path=escape_surrogates(path),
            body_json=dump_json_object(body),
            request_id=request_id or _new_request_id(),
        )
        return Created.from_proto((await self._call(self._stub.Create, request)).created)

    async def edit(self, path: Path | str, body: Body, *, request_id: str = "") -> dict[str, Any]:
        request = verbs_pb2.EditRequest(
            path=escape_surrogates(path),
            body_json=dump_json_object(body),
            request_id=request_id or _new_request_id(),
        )
        return load_json_object((await self._call(self._stub.Edit, request)).result_json)

    async def upload(
        self,
        path: Path | str,
        name: str,
        content: bytes | io.BufferedReader,
        *,
        folder: str = "",
        request_id: str = "",
        progress: Progress | None = None,
    ) -> Created:
        """Upload a file. An open file is read in chunks, and is never held in memory whole.

        `folder`, such as `Leases/London`, is kept by a namespace that has folders.
        `progress` is called after each chunk, with the bytes received so far and the total.
        """
        return await self._send_file(self._stub.Upload, path, name, content, request_id, progress, folder)

    async def load(
        self,
        path: Path | str,
        name: str,
        content: bytes | io.BufferedReader,
        *,
        request_id: str = "",
        progress: Progress | None = None,
    ) -> Created:
        """Load a file of records, with the arguments of `upload`. The result's details count them."""
        return await self._send_file(self._stub.Load, path, name, content, request_id, progress)

    async def _send_file(
        self,
        rpc: "grpc.aio.UnaryUnaryMultiCallable[verbs_pb2.UploadRequest, verbs_pb2.UploadResponse]",
        path: Path | str,
        name: str,
        content: bytes | io.BufferedReader,
        request_id: str,
        progress: Progress | None,
        folder: str = "",
    ) -> Created:
        file = io.BytesIO(content) if isinstance(content, bytes) else content
        size = file.seek(0, io.SEEK_END)
        file.seek(0)
        digest = await asyncio.to_thread(hashlib.file_digest, file, "sha256")
        # Each chunk gets a new message, since a message keeps in memory every value that its fields had.
        chunk_request = partial(
            verbs_pb2.UploadRequest,
            path=escape_surrogates(path),
            request_id=request_id or _new_request_id(),
            name=name.encode(errors="replace").decode(),
            folder=folder.encode(errors="replace").decode(),
            size=size,
            sha256=digest.hexdigest(),
        )
        offset = rewinds = 0
        while rewinds <= _MAX_UPLOAD_REWINDS:
            file.seek(offset)
            data = await asyncio.to_thread(file.read, CHUNK_BYTES)
            response = await self._call(rpc, chunk_request(offset=offset, data=data))
            if progress:
                progress(response.received, size)
            if response.HasField("created"):
                return Created.from_proto(response.created)
            rewinds += response.received <= offset
            offset = response.received
        raise Unavailable("The upload keeps losing its earlier chunks; try again later.")

    async def download(self, path: Path | str) -> File:
        name, media_type = await self.download_to(path, content := io.BytesIO())
        return File(name, media_type, content.getvalue())

    async def download_to(
        self, path: Path | str, out: BinaryIO, *, progress: Progress | None = None
    ) -> tuple[str, str]:
        """Write a file to `out` in chunks, and return its name and media type."""
        request, first, received = verbs_pb2.DownloadRequest(path=escape_surrogates(path)), None, 0
        stream = self._stub.Download(request, metadata=await self._metadata(), timeout=TIMEOUT_SECONDS)
        try:
            with translate_errors(GATEWAY):
                async for chunk in stream:
                    first = first or chunk
                    received += await asyncio.to_thread(out.write, chunk.data)
                    if progress:
                        progress(received, first.size)
        finally:
            stream.cancel()
        if first is None or received != first.size:
            raise Unavailable("The download ended before the file did; try again.")
        return first.name, first.media_type

    async def delete(self, path: Path | str, *, request_id: str = "") -> Deletion:
        """Permanently delete one file or document. For people."""
        request = custody_pb2.DeleteRequest(
            path=escape_surrogates(path), request_id=request_id or _new_request_id()
        )
        response = await self._call(self._stub.Delete, request)
        return Deletion.model_validate(
            {"threads": list(response.threads), "originals": list(response.originals)}
        )

    async def assign(
        self,
        matter: str,
        person: str,
        change: MembershipChange = MembershipChange.ADD,
        *,
        request_id: str = "",
    ) -> AssignmentResult:
        """Change who works on a matter. For admins."""
        request = staffing_pb2.AssignRequest(
            matter=matter, person=person, change=change.to_proto(), request_id=request_id or _new_request_id()
        )
        response = await self._call(self._stub.Assign, request)
        return AssignmentResult(notice=response.notice, near_matches=tuple(response.near_matches))

    async def get_matter(self, matter: str) -> MatterStatus:
        """Return a matter's state, legal hold, members and walls. For admins."""
        request = staffing_pb2.GetMatterRequest(matter=escape_surrogates(matter))
        return MatterStatus.from_proto(await self._call(self._stub.GetMatter, request))

    async def update_matter(
        self, matter: str, *, state: MatterState | None = None, legal_hold: bool | None = None
    ) -> MatterStatus:
        """Open or close a matter, or set or release its legal hold. For admins."""
        request = staffing_pb2.UpdateMatterRequest(
            matter=escape_surrogates(matter),
            state=MatterState(state).to_proto() if state else staffing_pb2.STATE_UNSPECIFIED,
            legal_hold=legal_hold,
        )
        return MatterStatus.from_proto(await self._call(self._stub.UpdateMatter, request))

    async def export_matter(self, matter: str, out: BinaryIO) -> tuple[str, ...]:
        """Write the matter to `out` as a zip file, and return the namespaces not covered. For admins."""
        request = custody_pb2.ExportMatterRequest(matter=escape_surrogates(matter))
        stream, not_covered = self._stub.ExportMatter(request, metadata=await self._metadata()), set[str]()
        try:
            with translate_errors(GATEWAY):
                async for chunk in stream:
                    await asyncio.to_thread(out.write, chunk.data)
                    not_covered.update(chunk.not_covered)
        finally:
            stream.cancel()
        return tuple(sorted(not_covered))

    async def erase_matter(self, matter: str) -> ErasureResult:
        """Erase the matter permanently. For admins."""
        request = custody_pb2.EraseMatterRequest(matter=escape_surrogates(matter))
        with translate_errors(GATEWAY):
            response = await self._stub.EraseMatter(request, metadata=await self._metadata())
        return ErasureResult(list(response.erased), list(response.not_covered), dict(response.failed))

    async def explain(
        self,
        op: Op,
        path: Path | str,
        *,
        person: str = "",
        run_id: str = "",
        scope: Scope | None = None,
        scope_ref: str = "",
        access: Mapping[str, Iterable[Op]] | None = None,
    ) -> Explanation:
        """Find the rule that would decide a call by a person, a run, or an agent with this scope."""
        agent = None
        if scope:
            agent = oversight_pb2.AgentTerms(
                scope=scope.to_proto(), scope_ref=scope_ref, access=access_to_proto(access or {})
            )
        request = oversight_pb2.ExplainRequest(
            path=escape_surrogates(path), op=op.to_proto(), person=person, run_id=run_id, agent=agent
        )
        return Explanation.model_validate(await self._call(self._stub.Explain, request), from_attributes=True)

    async def audit(
        self, wanted: AuditFilter | None = None, *, page_size: int = 0, page_token: str = ""
    ) -> AuditPage:
        """List the firm's audit log, newest first. For admins."""
        request = oversight_pb2.ListAuditRequest(
            **dict(wanted or ()), page_size=page_size, page_token=page_token
        )
        return AuditPage.from_proto(await self._call(self._stub.ListAudit, request))

    async def matters(
        self, matters: Iterable[str] = (), thread_ids: Iterable[str] = (), *, as_admin: bool = False
    ) -> MatterAccess:
        """Find the matters of these threads, and which of those and of `matters` the person may see.

        With `as_admin`, find which they may administer.
        """
        request = oversight_pb2.CheckMattersRequest(matters=matters, thread_ids=thread_ids, as_admin=as_admin)
        return MatterAccess.from_proto(await self._call(self._stub.CheckMatters, request))

    async def catalogue(self) -> Catalogue:
        response = await self._call(self._stub.GetCatalogue, vfs_pb2.GetCatalogueRequest())
        return parse_catalogue(response.SerializeToString())

    async def ticket(self, path: Path | str, op: Op) -> SignedToken:
        """Get a ticket that lets a person call the service that holds one document."""
        request = vfs_pb2.GetTicketRequest(path=escape_surrogates(path), op=op.to_proto())
        return token_from_proto((await self._call(self._stub.GetTicket, request)).ticket)

    async def _call(
        self, rpc: "grpc.aio.UnaryUnaryMultiCallable[Request, Response]", request: Request
    ) -> Response:
        async def send() -> Response:
            with translate_errors(GATEWAY):
                return await rpc(request, metadata=await self._metadata(), timeout=TIMEOUT_SECONDS)

        return await with_retries(send, self._retries)

    async def _metadata(self) -> tuple[tuple[str, str], ...]:
        return bearer_metadata(self._token if isinstance(self._token, str) else await self._token())


def token_from_proto(credential: vfs_pb2.Credential) -> SignedToken:
    return SignedToken(credential.token, credential.expire_time.seconds)


def escape_surrogates(path: Path | str) -> str:
    # A malformed path still goes to the gateway, so that its refusal is audited. Protobuf cannot encode a
    # lone surrogate, so that becomes a backslash escape, which no valid path contains.
    return str(path).encode(errors="backslashreplace").decode()


def _new_request_id() -> str:
    return str(uuid.uuid4())
