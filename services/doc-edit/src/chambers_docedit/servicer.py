"""`DocEditService`."""

from collections.abc import AsyncIterator, Iterable, Iterator
from typing import TypeVar

from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from chambers.docedit.v1 import docedit_pb2 as pb
from chambers.docedit.v1.docedit_pb2_grpc import DocEditServiceServicer
from chambers_core.channels import Context
from chambers_core.database import Database
from chambers_core.errors import Invalid, TooLarge
from chambers_docedit.layout import laid_out
from chambers_docedit.library import Library, key_of
from chambers_docedit.planner.commands import parse_request
from chambers_docedit.review.cards import cards
from chambers_docedit.review.choice import Many, One
from chambers_docedit.storage import presence, store
from chambers_docedit.storage.keys import Key
from chambers_docedit.sync.watching import News, Watchers
from chambers_docedit.sync.wire import read_state
from chambers_docedit.views.block_map import mapped
from chambers_vfs.bodies import json_of, object_from
from chambers_vfs.kit import TicketCheck
from chambers_vfs.ops import Op
from chambers_vfs.results import PIECE_BYTES

M = TypeVar("M", bound=Message)

VERSIONS_PER_PAGE = 25
_MESSAGE_BYTES = 2**20
_LONGEST_PRESENCE = 2_000


class DocEditServicer(DocEditServiceServicer):
    def __init__(
        self, database: Database, library: Library, watchers: Watchers, tickets: TicketCheck
    ) -> None:
        self._database = database
        self._library = library
        self._watchers = watchers
        self._tickets = tickets

    async def GetBlockMap(
        self, request: pb.GetBlockMapRequest, context: Context
    ) -> AsyncIterator[pb.GetBlockMapResponse]:
        call = self._tickets.admit(context, request.path, Op.READ)
        async with self._library.reading(key_of(call), request.content_version_id) as opened:
            version = opened.version_id
            blocks = [pb.Block(**vars(each)) for each in mapped(opened.document, opened.document.blocks())]
        for some in _in_messages(blocks):
            yield pb.GetBlockMapResponse(content_version_id=version, blocks=some)

    async def GetLayout(
        self, request: pb.GetLayoutRequest, context: Context
    ) -> AsyncIterator[pb.GetLayoutResponse]:
        call = self._tickets.admit(context, request.path, Op.READ)
        async with self._library.reading(key_of(call)) as opened:
            nodes = list(laid_out(opened.document))
        for some in _in_messages(nodes):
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
        async with self._library.reading(key_of(call), request.content_version_id) as opened:
            version = opened.version_id
            suggestions = [pb.Suggestion(**vars(card)) for card in cards(opened.document)]
        for some in _in_messages(suggestions):
            yield pb.ListSuggestionsResponse(content_version_id=version, suggestions=some)

    async def Decide(self, request: pb.DecideRequest, context: Context) -> pb.DecideResponse:
        call = self._tickets.admit(context, request.path, Op.REVIEW)
        write = call.writing(request.request_id, request.SerializeToString(deterministic=True))
        if request.decision not in (pb.DECISION_ACCEPT, pb.DECISION_REJECT):
            raise Invalid("The decision is missing; accept or reject.")
        decided = await self._library.decide(
            write, *_choice(request), accept=request.decision == pb.DECISION_ACCEPT
        )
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
        file = await self._library.export(
            key, request.content_version_id, with_explanations=request.with_internal
        )
        yield pb.ExportResponse(name=file.name, media_type=file.media_type, data=file.content[:PIECE_BYTES])
        for start in range(PIECE_BYTES, len(file.content), PIECE_BYTES):
            yield pb.ExportResponse(data=file.content[start : start + PIECE_BYTES])

    async def Watch(self, request: pb.WatchRequest, context: Context) -> AsyncIterator[pb.WatchResponse]:
        call = self._tickets.admit(context, request.path, Op.SYNC)
        key = key_of(call)
        read_state(request.state_vector)
        async with self._library.reading(key) as opened:
            missing, state = opened.replica.snapshot(request.state_vector), opened.replica.state_vector()
            version = opened.version
        first = News(version, missing, await self._database.read(presence.present, key))
        for message in _in_pieces(key, first, state):
            yield message
        async for news in self._watchers.follow(key, first, until=call.expires_at):
            for message in _in_pieces(key, news):
                yield message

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


def _in_pieces(key: Key, news: News, state_vector: bytes = b"") -> Iterator[pb.WatchResponse]:
    *starts, last = range(0, len(news.update) or 1, PIECE_BYTES)
    for start in starts:
        yield pb.WatchResponse(update=news.update[start : start + PIECE_BYTES], continues=True)
    yield pb.WatchResponse(
        update=news.update[last:],
        content_version_id=key.version_id(news.version),
        state_vector=state_vector,
        present=[pb.Present(**each._asdict()) for each in news.present],
    )


def _choice(request: pb.DecideRequest) -> tuple[One | Many, str | None]:
    one, many = request.one, request.many
    if one.id and one.hash:
        return One(one.id, one.hash), None
    if many.content_version_id:
        revision_id = many.revision_id if many.HasField("revision_id") else None
        return Many(revision_id, many.author if many.HasField("author") else None), many.content_version_id
    raise Invalid("A decision must say what was shown; send one id with its hash, or many with the version.")


def _in_messages(items: Iterable[M]) -> Iterator[list[M]]:
    some: list[M] = []
    size = 0
    for item in items:
        if some and size + item.ByteSize() > _MESSAGE_BYTES:
            yield some
            some, size = [], 0
        some.append(item)
        size += item.ByteSize()
    yield some
