"""`DocEditService`."""

from collections.abc import AsyncIterator, Callable, Iterable

from google.protobuf.timestamp_pb2 import Timestamp

from chambers.docedit.v1 import docedit_pb2 as pb
from chambers.docedit.v1.docedit_pb2_grpc import DocEditServiceServicer
from chambers_core.database import Database
from chambers_core.errors import Denied, Invalid, TooLarge
from chambers_core.rpc.channels import Context
from chambers_docedit.api import messages as encoding
from chambers_docedit.api.messages import M, laid_out
from chambers_docedit.api.service import DocumentService, key_of
from chambers_docedit.api.watchers import Watchers, WatchUpdate
from chambers_docedit.engine.create.copies import Leftover
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.planner.request import parse_request
from chambers_docedit.engine.review.comments import CommentAction
from chambers_docedit.engine.review.selection import SelectMany, SelectOne
from chambers_docedit.storage import presence, store
from chambers_docedit.storage.cache import OpenDocument
from chambers_docedit.yjs.encoding import decode_state_vector
from chambers_docedit.yjs.first_update import missing_update
from chambers_vfs.bodies import json_of, object_from
from chambers_vfs.kit import Call, TicketCheck
from chambers_vfs.ops import Op

VERSIONS_PER_PAGE = 25
_MOST_LEFTOVERS = 200
_ACCEPTS = {pb.DECISION_ACCEPT: True, pb.DECISION_REJECT: False, pb.DECISION_AS_RECOMMENDED: None}
_COMMENT_ACTIONS = {
    pb.DecideRequest.Comments.ACTION_RESOLVE: CommentAction.RESOLVE,
    pb.DecideRequest.Comments.ACTION_REOPEN: CommentAction.REOPEN,
    pb.DecideRequest.Comments.ACTION_DELETE: CommentAction.DELETE,
}
_LONGEST_PRESENCE = 2_000


class DocEditServicer(DocEditServiceServicer):
    def __init__(
        self, database: Database, library: DocumentService, watchers: Watchers, tickets: TicketCheck
    ) -> None:
        self._database = database
        self._library = library
        self._watchers = watchers
        self._tickets = tickets

    async def GetBlockMap(
        self, request: pb.GetBlockMapRequest, context: Context
    ) -> AsyncIterator[pb.GetBlockMapResponse]:
        call = self._tickets.admit(context, request.path, Op.READ)
        version, messages = await self._listed(call, encoding.blocks, request.content_version_id)
        for some in messages:
            yield pb.GetBlockMapResponse(content_version_id=version, blocks=some)

    async def GetLayout(
        self, request: pb.GetLayoutRequest, context: Context
    ) -> AsyncIterator[pb.GetLayoutResponse]:
        call = self._tickets.admit(context, request.path, Op.READ)
        _, messages = await self._listed(call, laid_out)
        for some in messages:
            yield pb.GetLayoutResponse(nodes=some)

    async def Edit(self, request: pb.EditRequest, context: Context) -> pb.EditResponse:
        call = self._tickets.admit(context, request.path, Op.EDIT)
        write = call.writing(request.request_id, request.body_json.encode())
        result = await self._library.edit(write, parse_request(object_from(request.body_json)))
        return pb.EditResponse(result_json=json_of(result))

    async def ListSuggestions(
        self, request: pb.ListSuggestionsRequest, context: Context
    ) -> AsyncIterator[pb.ListSuggestionsResponse]:
        call = self._tickets.admit(context, request.path, Op.READ, Op.REVIEW)
        version, messages = await self._listed(call, encoding.suggestions, request.content_version_id)
        for some in messages:
            yield pb.ListSuggestionsResponse(content_version_id=version, suggestions=some)

    async def ListThreads(
        self, request: pb.ListThreadsRequest, context: Context
    ) -> AsyncIterator[pb.ListThreadsResponse]:
        call = self._tickets.admit(context, request.path, Op.READ, Op.REVIEW)
        version, messages = await self._listed(call, encoding.threads, request.content_version_id)
        for some in messages:
            yield pb.ListThreadsResponse(content_version_id=version, threads=some)

    async def Decide(self, request: pb.DecideRequest, context: Context) -> pb.DecideResponse:
        call = self._tickets.admit(context, request.path, Op.REVIEW)
        write = call.writing(request.request_id, request.SerializeToString(deterministic=True))
        if request.HasField("comments"):
            decided = await self._library.decide_comments(write, *_comments(request))
        elif request.decision in _ACCEPTS:
            decided = await self._library.decide(write, *_choice(request), accept=_ACCEPTS[request.decision])
        else:
            raise Invalid("The decision is missing; accept or reject.")
        return pb.DecideResponse(**vars(decided))

    async def ListVersions(
        self, request: pb.ListVersionsRequest, context: Context
    ) -> pb.ListVersionsResponse:
        key = key_of(self._tickets.admit(context, request.path, Op.READ, Op.REVIEW))
        head = await self._database.read(store.head, key)
        newest = key.version(request.page_token) if request.page_token else head.version
        rows = await self._database.read(store.history, key, through=newest, limit=VERSIONS_PER_PAGE)
        versions = [
            pb.Version(
                content_version_id=key.version_id(row.version),
                action=row.action,
                person=row.person,
                agent=row.agent,
                person_name=row.person_name or row.person,
                agent_name=row.agent_name or row.agent,
                run_id=row.run,
                create_time=Timestamp(seconds=int(row.made_at)),
                suggestion_ids=row.suggestions,
                explanations=row.explanations,
            )
            for row in rows
        ]
        older = rows[-1].version - 1
        return pb.ListVersionsResponse(
            versions=versions, next_page_token=key.version_id(older) if older else ""
        )

    async def Export(self, request: pb.ExportRequest, context: Context) -> AsyncIterator[pb.ExportResponse]:
        key = key_of(self._tickets.admit(context, request.path, Op.DOWNLOAD))
        version = request.content_version_id
        leftovers: list[Leftover] = []
        if not request.clean:
            file = await self._library.export(
                key, version, with_internal=request.with_internal, author=request.author
            )
        elif request.with_internal or request.author:
            raise Invalid("A clean copy has no comments or changes; leave out with_internal and author.")
        else:
            file, leftovers = await self._library.clean_copy(key, version)
        listed = [pb.Leftover(**each._asdict()) for each in leftovers[:_MOST_LEFTOVERS]]
        first, *rest = encoding.pieces(file.content)
        yield pb.ExportResponse(name=file.name, media_type=file.media_type, data=first, leftovers=listed)
        for piece in rest:
            yield pb.ExportResponse(data=piece)

    async def Compare(
        self, request: pb.CompareRequest, context: Context
    ) -> AsyncIterator[pb.CompareResponse]:
        call = other = self._tickets.admit(context, request.path, Op.DOWNLOAD)
        if request.other_path:
            other = self._tickets.admit_token(request.other_ticket, request.other_path, Op.DOWNLOAD)
        if (other.firm, other.caller.person.id) != (call.firm, call.caller.person.id):
            raise Denied("The two tickets are for different people; ask the gateway for both as one person.")
        first = await self._library.export(key_of(call), request.content_version_id)
        second = await self._library.export(key_of(other), request.other_content_version_id)
        for message in encoding.comparison(
            first, await self._library.compare(call.firm, first, second, request.author)
        ):
            yield message

    async def Watch(self, request: pb.WatchRequest, context: Context) -> AsyncIterator[pb.WatchResponse]:
        call = self._tickets.admit(context, request.path, Op.SYNC)
        key = key_of(call)
        decode_state_vector(request.state_vector)

        def opening(opened: OpenDocument) -> WatchUpdate:
            replica = opened.replica
            return WatchUpdate(
                opened.version, missing_update(replica, request.state_vector), [], replica.state_vector()
            )

        news = self._watchers.follow(key, await self._library.read(key, opening), until=call.expires_at)
        async for latest in news:
            for message in encoding.news(key, latest):
                yield message
            # The first may be a whole document, and the next may be long in coming.
            del latest

    async def Push(self, request: pb.PushRequest, context: Context) -> pb.PushResponse:
        call = self._tickets.admit(context, request.path, Op.SYNC)
        key, state = key_of(call), request.presence.state_json
        if len(state) > _LONGEST_PRESENCE:
            raise TooLarge(f"The presence is over {_LONGEST_PRESENCE:,} characters; send only the cursor.")
        state = state and json_of(object_from(state))
        version = await self._library.push(call, request.update) if request.update else ""
        if request.HasField("presence"):
            await self._database.write(
                presence.announce, key, call.caller.person, request.presence.client_id, state
            )
            self._watchers.wake(key)
        return pb.PushResponse(content_version_id=version)

    async def _listed(
        self, call: Call, items_in: Callable[[EditableDocument], Iterable[M]], version_id: str = ""
    ) -> tuple[str, list[list[M]]]:
        """The version that was read, and its items in lists that each fit a message."""

        def listing(opened: OpenDocument) -> tuple[str, list[list[M]]]:
            return opened.version_id, list(encoding.in_messages(items_in(opened.document)))

        return await self._library.read(key_of(call), listing, version_id)


def _comments(request: pb.DecideRequest) -> tuple[CommentAction, set[str]]:
    if request.decision or request.comments.action not in _COMMENT_ACTIONS or not request.comments.ids:
        raise Invalid("Comments take no decision; send their ids, and an action: resolve, reopen or delete.")
    return _COMMENT_ACTIONS[request.comments.action], set(request.comments.ids)


def _choice(request: pb.DecideRequest) -> tuple[SelectOne | SelectMany, str | None]:
    one, many = request.one, request.many
    if one.id and one.hash:
        return SelectOne(one.id, one.hash), None
    if many.content_version_id:
        revision_id = many.revision_id if many.HasField("revision_id") else None
        return SelectMany(
            revision_id, many.author if many.HasField("author") else None
        ), many.content_version_id
    raise Invalid("A decision must say what was shown; send one id with its hash, or many with the version.")
