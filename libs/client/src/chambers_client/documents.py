"""The client for one stored Word document. Get it from `Chambers.document`, or by uploading one."""

import uuid
from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import partial
from typing import Any, Literal, TypeVar

import grpc

from chambers.docedit.v1 import docedit_pb2 as pb
from chambers.docedit.v1.docedit_pb2_grpc import DocEditServiceStub
from chambers_client.connection import DOC_EDIT, Connection
from chambers_client.results import (
    Audience,
    Baseline,
    ComparedFile,
    Decided,
    DocumentBlock,
    EditOutcome,
    ExportedFile,
    LeftoverText,
    Origin,
    PendingSuggestion,
    ReviewThread,
    SuggestionList,
    TextDifference,
    VersionEntry,
)
from chambers_core.errors import Conflict, Invalid
from chambers_core.rpc.channels import bearer_metadata
from chambers_core.rpc.paging import iterate_pages
from chambers_core.rpc.retries import with_retries
from chambers_core.rpc.statuses import translate_errors
from chambers_vfs.bodies import dump_json_object
from chambers_vfs.client import TIMEOUT_SECONDS, escape_surrogates
from chambers_vfs.ops import Op
from chambers_vfs.paths import Path

T = TypeVar("T")
Request = TypeVar("Request")

_Comments = pb.DecideRequest.Comments
_ORIGINS = {"theirs": pb.ORIGIN_THEIRS, "ours": pb.ORIGIN_OURS}
_DECISIONS = {
    "accept": pb.DECISION_ACCEPT,
    "reject": pb.DECISION_REJECT,
    "confirm": pb.DECISION_AS_RECOMMENDED,
}
_COMMENT_ACTIONS = {
    "resolve": _Comments.ACTION_RESOLVE,
    "reopen": _Comments.ACTION_REOPEN,
    "delete": _Comments.ACTION_DELETE,
}


class ChambersDocument:
    """Where a `version` is optional, the default is the current one. Its `str` is its path."""

    def __init__(self, connection: Connection, path: Path | str) -> None:
        self.path = escape_surrogates(path)
        if not self.path.startswith("documents://"):
            raise Invalid("That is only for a document; give a path such as documents://<matter>/<id>.")
        self._connection = connection
        self._stub = DocEditServiceStub(connection.doc_edit.channel)

    def __str__(self) -> str:
        return self.path

    def __repr__(self) -> str:
        return f"ChambersDocument({self.path!r})"

    async def blocks(self, version: str = "") -> list[DocumentBlock]:
        request = pb.GetBlockMapRequest(path=self.path, content_version_id=version)
        pages = await self._collect(Op.READ, self._stub.GetBlockMap, request)
        return [DocumentBlock.model_validate(each) for page in pages for each in page.blocks]

    async def edit(
        self, commands: Iterable[Mapping[str, Any]], *, request_id: str = "", **options: Any
    ) -> EditOutcome:
        """Apply commands as the caller's own suggestions. Each may fail by itself, so check `failed`.

        `options` are the request's other fields, such as `content_version_id` and `dry_run`.
        """
        body = dump_json_object({"commands": list(commands), **options})
        request = pb.EditRequest(**self._write_fields(request_id), body_json=body)
        return EditOutcome.model_validate_json(
            (await self._call(Op.EDIT, self._stub.Edit, request)).result_json
        )

    async def suggestions(self, version: str = "") -> SuggestionList:
        request = pb.ListSuggestionsRequest(path=self.path, content_version_id=version)
        pages = await self._collect(Op.READ, self._stub.ListSuggestions, request)
        items = tuple(PendingSuggestion.from_proto(each) for page in pages for each in page.suggestions)
        return SuggestionList(pages[0].content_version_id, items)

    async def decide(
        self,
        decision: Literal["accept", "reject", "confirm"],
        shown: PendingSuggestion | SuggestionList,
        *,
        author: str | None = None,
        revision_id: str | None = None,
        request_id: str = "",
    ) -> Decided:
        """Decide one suggestion, or a list's. Raises `Conflict` if what was shown has changed since.

        `confirm` follows each one's recommendation. `author` and `revision_id` narrow a list.
        """
        request = pb.DecideRequest(**self._write_fields(request_id), decision=_look_up(decision, _DECISIONS))
        if isinstance(shown, SuggestionList):
            many = request.Many(content_version_id=shown.version, author=author, revision_id=revision_id)
            request.many.CopyFrom(many)
        elif isinstance(shown, PendingSuggestion) and author is revision_id is None:
            request.one.CopyFrom(request.One(id=shown.id, hash=shown.hash))
        else:
            raise Invalid("Give one suggestion alone, or the whole list that `suggestions()` returned.")
        return Decided.from_proto(await self._call(Op.REVIEW, self._stub.Decide, request))

    async def comments(self, version: str = "") -> list[ReviewThread]:
        request = pb.ListThreadsRequest(path=self.path, content_version_id=version)
        pages = await self._collect(Op.READ, self._stub.ListThreads, request)
        return [ReviewThread.from_proto(each) for page in pages for each in page.threads]

    async def comment(
        self, text: str, *, audience: Audience = "internal", request_id: str = "", **place: Any
    ) -> str:
        """Add a comment, and return its id. `place` is `find`, `block_id` or `reply_to`, as in a command."""
        command = {"type": "comment", "text": text, "audience": audience, "explanation": "Adds a comment."}
        [result] = (await self.edit([place | command], request_id=request_id)).results
        if not result.comment_id:
            raise (Conflict if result.status.startswith("block_") else Invalid)(result.message)
        return result.comment_id

    async def decide_comments(
        self, action: Literal["resolve", "reopen", "delete"], thread: ReviewThread, *, request_id: str = ""
    ) -> Decided:
        """Raises `Conflict` if the thread has gained a reply since it was listed."""
        comments = _Comments(action=_look_up(action, _COMMENT_ACTIONS), ids=[c.id for c in thread.comments])
        request = pb.DecideRequest(**self._write_fields(request_id), comments=comments)
        return Decided.from_proto(await self._call(Op.REVIEW, self._stub.Decide, request))

    async def versions(self) -> list[VersionEntry]:
        """The whole history, newest first."""
        request = partial(pb.ListVersionsRequest, path=self.path)
        pages = iterate_pages(
            lambda token: self._call(Op.READ, self._stub.ListVersions, request(page_token=token))
        )
        return [VersionEntry.from_proto(each) async for page in pages for each in page.versions]

    async def undo(self, version: str, *, request_id: str = "") -> str:
        """Take back the decision, restore or mark as sent that made `version`. Returns the new version."""
        request = pb.UndoRequest(**self._write_fields(request_id), content_version_id=version)
        return (await self._call(Op.REVIEW, self._stub.Undo, request)).content_version_id

    async def restore(
        self, version: str, *, shown: str, discard_others: bool = False, request_id: str = ""
    ) -> str:
        """Make the document read as `version` did, and return the new version.

        Raises `Conflict` if there is a newer version than `shown`, or other people's changes would be lost.
        """
        request = pb.RestoreVersionRequest(
            **self._write_fields(request_id),
            content_version_id=version,
            shown_version_id=shown,
            discard_others=discard_others,
        )
        response = await self._call(Op.REVIEW, self._stub.RestoreVersion, request)
        if not response.content_version_id:
            others = ", ".join(response.others)
            raise Conflict(f"That would remove changes by {others}; to do so, give `discard_others=True`.")
        return response.content_version_id

    async def baseline(self) -> Baseline:
        request = pb.GetBaselineRequest(path=self.path)
        return Baseline.from_proto(await self._call(Op.READ, self._stub.GetBaseline, request))

    async def set_origin(
        self, origin: Origin, our_authors: Iterable[str] = (), *, request_id: str = ""
    ) -> None:
        """Say where the uploaded file came from, and which of the authors in it are ours."""
        names = map(escape_surrogates, check_origin(origin, our_authors))
        fields = self._write_fields(request_id)
        request = pb.SetOriginRequest(**fields, origin=_ORIGINS[origin], our_authors=names)
        await self._call(Op.REVIEW, self._stub.SetOrigin, request)

    async def mark_sent(self, version: str, *, request_id: str = "") -> str:
        """Record that this version's download went to the other side. Returns the new version."""
        fields = self._write_fields(request_id)
        request = pb.MarkSentRequest(**fields, content_version_id=escape_surrogates(version))
        return (await self._call(Op.REVIEW, self._stub.MarkSent, request)).content_version_id

    async def download(
        self, version: str = "", *, author: str = "", with_internal: bool = False, clean: bool = False
    ) -> ExportedFile:
        """The redline for the other side, with `author` as the name on the firm's changes.

        `with_internal` gives the firm's own copy instead, and `clean` only the agreed text.
        """
        request = pb.ExportRequest(
            path=self.path,
            content_version_id=version,
            author=escape_surrogates(author),
            with_internal=with_internal,
            clean=clean,
        )
        first, *_ = chunks = await self._collect(Op.DOWNLOAD, self._stub.Export, request)
        content = b"".join(chunk.data for chunk in chunks)
        leftovers = list(map(LeftoverText.from_proto, first.leftovers))
        return ExportedFile(first.name, first.media_type, content, first.content_version_id, leftovers)

    async def compare(self, earlier: "ChambersDocument | str", *, author: str = "") -> ComparedFile:
        """Compare this with another document, or with one of its own versions."""
        if isinstance(earlier, str) and "://" in earlier:
            earlier = ChambersDocument(self._connection, earlier)

        async def send() -> list[pb.CompareResponse]:
            request = pb.CompareRequest(path=self.path, author=author)
            if isinstance(earlier, str):
                request.content_version_id = earlier
            else:
                request.path, request.other_path = earlier.path, self.path
                request.other_ticket = await self._get_ticket(self.path, Op.DOWNLOAD)
            return await self._send(request.path, Op.DOWNLOAD, partial(_collect, self._stub.Compare, request))

        chunks = await with_retries(send, self._connection.retries)
        return ComparedFile(
            chunks[0].name,
            chunks[0].media_type,
            b"".join(chunk.data for chunk in chunks),
            changes=[TextDifference.from_proto(each) for chunk in chunks for each in chunk.changes],
            untracked=[TextDifference.from_proto(each) for chunk in chunks for each in chunk.untracked],
            not_shown=[each for chunk in chunks for each in chunk.not_shown],
        )

    def _write_fields(self, request_id: str) -> dict[str, Any]:
        return {"path": self.path, "request_id": request_id or str(uuid.uuid4())}

    async def _call(self, op: Op, rpc: "grpc.aio.UnaryUnaryMultiCallable[Request, T]", request: Request) -> T:
        send = partial(self._send, self.path, op, partial(rpc, request))
        return await with_retries(send, self._connection.retries)

    async def _collect(
        self, op: Op, rpc: "grpc.aio.UnaryStreamMultiCallable[Request, T]", request: Request
    ) -> list[T]:
        send = partial(self._send, self.path, op, partial(_collect, rpc, request))
        return await with_retries(send, self._connection.retries)

    async def _send(self, path: str, op: Op, call: Callable[..., Awaitable[T]]) -> T:
        await self._connection.open_doc_edit()
        metadata = bearer_metadata(await self._get_ticket(path, op))
        with translate_errors(DOC_EDIT):
            return await call(metadata=metadata, timeout=TIMEOUT_SECONDS)

    async def _get_ticket(self, path: str, op: Op) -> str:
        """Tickets are not cached, since a token callback may name another person at the next call."""
        return (await self._connection.vfs(retries=0).ticket(path, op)).token


def check_origin(origin: Origin, our_authors: Iterable[str]) -> list[str]:
    """Returns the authors."""
    _look_up(origin, _ORIGINS)
    if isinstance(our_authors, str):
        raise Invalid("`our_authors` is one string; give a list of names.")
    return list(our_authors)


async def _collect(
    rpc: "grpc.aio.UnaryStreamMultiCallable[Request, T]", request: Request, **options: Any
) -> list[T]:
    return [message async for message in rpc(request, **options)]


def _look_up(word: str, known: Mapping[str, T]) -> T:
    if word not in known:
        raise Invalid(f"{word!r} is not one of {', '.join(known)}.")
    return known[word]
