"""`AdapterService`, on top of adapters' classes."""

import asyncio
import pathlib
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence

from chambers.adapter.v1 import adapter_pb2, adapter_pb2_grpc
from chambers.vfs.v1 import verbs_pb2
from chambers_core.auth.tokens import Verifier
from chambers_core.errors import Denied, Invalid
from chambers_core.rpc.channels import Context, bearer_token
from chambers_vfs.bodies import json_of
from chambers_vfs.kit.adapter import Adapter
from chambers_vfs.kit.calls import Call, MatterCall, TicketCheck, call_under
from chambers_vfs.kit.methods import Method, describe, methods_of
from chambers_vfs.kit.sources import Delivery, SourceFile
from chambers_vfs.kit.uploads import Spool
from chambers_vfs.ops import Op
from chambers_vfs.paths import Path
from chambers_vfs.results import Created, Entry, File, FileStream, Listing, Page
from chambers_vfs.tickets import DescribeCredential


class AdapterServicer(adapter_pb2_grpc.AdapterServiceServicer):
    def __init__(
        self, adapters: Sequence[Adapter], gateway_public_key: pathlib.Path, data: pathlib.Path, spool: Spool
    ) -> None:
        self._namespaces = [describe(adapter).to_proto() for adapter in adapters]
        self._methods = {adapter.name: methods_of(adapter) for adapter in adapters}
        if len(self._methods) < len(adapters):
            raise Invalid("Two adapters have the same name; give each namespace one.")
        self._gateway = Verifier(DescribeCredential, gateway_public_key)
        self._tickets = TicketCheck(gateway_public_key, self._methods)
        self._spool = spool
        self._deliveries = data / "deliveries"

    async def Describe(
        self, request: adapter_pb2.DescribeRequest, context: Context
    ) -> adapter_pb2.DescribeResponse:
        self._gateway.verify(bearer_token(context))
        return adapter_pb2.DescribeResponse(namespaces=self._namespaces)

    async def Read(self, request: verbs_pb2.ReadRequest, context: Context) -> verbs_pb2.ReadResponse:
        call, method = self._admit(context, request.path, Op.READ)
        page: Page = await method.run(call, method.parse(call, request.options_json), request.page_token)
        return page.to_proto()

    async def List(self, request: verbs_pb2.ListRequest, context: Context) -> verbs_pb2.ListResponse:
        call, method = self._admit(context, request.path, Op.LIST)
        listing: Listing = await method.run(call, request.query, request.page_token)
        return listing.to_proto()

    async def Stat(self, request: verbs_pb2.StatRequest, context: Context) -> verbs_pb2.StatResponse:
        call, method = self._admit(context, request.path, Op.STAT)
        entry: Entry = await method.run(call)
        return verbs_pb2.StatResponse(entry=entry.to_proto())

    async def Create(self, request: verbs_pb2.CreateRequest, context: Context) -> verbs_pb2.CreateResponse:
        return await self._create(self._tickets.admit(context, request.path, Op.CREATE), request, {})

    async def Edit(self, request: verbs_pb2.EditRequest, context: Context) -> verbs_pb2.EditResponse:
        return await self._edit(self._tickets.admit(context, request.path, Op.EDIT), request, {})

    async def Deliver(
        self, request_iterator: AsyncIterator[adapter_pb2.DeliverRequest], context: Context
    ) -> adapter_pb2.DeliverResponse:
        ticket = self._tickets.ticket_of(context)
        with Delivery(self._deliveries, ticket.claims.sources) as delivery:
            async for part in request_iterator:
                if part.HasField("create"):
                    call = call_under(ticket, part.create.path, Op.CREATE)
                    created = await self._create(call, part.create, delivery.whole())
                    return adapter_pb2.DeliverResponse(create=created)
                if part.HasField("edit"):
                    call = call_under(ticket, part.edit.path, Op.EDIT)
                    edited = await self._edit(call, part.edit, delivery.whole())
                    return adapter_pb2.DeliverResponse(edit=edited)
                await delivery.add(part.piece)
        raise Invalid("The delivery ended without a write; send the create or the edit last.")

    async def Upload(self, request: verbs_pb2.UploadRequest, context: Context) -> verbs_pb2.UploadResponse:
        return await self._receive(Op.UPLOAD, request, context)

    async def Load(self, request: verbs_pb2.UploadRequest, context: Context) -> verbs_pb2.UploadResponse:
        return await self._receive(Op.LOAD, request, context)

    async def Download(
        self, request: verbs_pb2.DownloadRequest, context: Context
    ) -> AsyncIterator[verbs_pb2.DownloadResponse]:
        call, method = self._admit(context, request.path, Op.DOWNLOAD)
        file: File | FileStream = await method.run(call)
        pieces = file.pieces
        yield verbs_pb2.DownloadResponse(
            name=file.name, media_type=file.media_type, size=file.size, data=await anext(pieces, b"")
        )
        async for piece in pieces:
            yield verbs_pb2.DownloadResponse(data=piece)

    async def Export(
        self, request: adapter_pb2.ExportRequest, context: Context
    ) -> AsyncIterator[adapter_pb2.ExportResponse]:
        call, method = self._admit_to_matter(context, request.holding, Op.EXPORT)
        files = await method.run(call)
        async for file in files if isinstance(files, AsyncIterator) else _from_thread(files):
            yield adapter_pb2.ExportResponse(name=file.name)
            async for piece in file.pieces:
                yield adapter_pb2.ExportResponse(data=piece)

    async def Erase(self, request: adapter_pb2.EraseRequest, context: Context) -> adapter_pb2.EraseResponse:
        call, method = self._admit_to_matter(context, request.holding, Op.ERASE)
        await self._spool.erase(call.firm, str(call.path))
        await method.run(call)
        return adapter_pb2.EraseResponse()

    def _admit_to_matter(
        self, context: Context, holding: adapter_pb2.Holding, op: Op
    ) -> tuple[MatterCall, Method]:
        call, method = self._admit(context, holding.path, op)
        if call.path.rest:
            raise Invalid(f"Only a whole matter can be named; {op} <namespace>://<matter>.")
        return MatterCall(
            **vars(call),
            openers={each.id: each.opened_others for each in holding.openers},
            readers={each.id: each.touched_others for each in holding.readers},
            originals=[(each.person, Path.parse(each.path)) for each in holding.originals],
        ), method

    async def _receive(
        self, op: Op, request: verbs_pb2.UploadRequest, context: Context
    ) -> verbs_pb2.UploadResponse:
        call, method = self._admit(context, request.path, op)
        write = call.writing(request.request_id, f"{request.name}/{request.size}/{request.sha256}".encode())
        received = await self._spool.add(write.request, request)
        if received < request.size:
            return verbs_pb2.UploadResponse(received=received)
        async with self._spool.whole(write.request, request) as file:
            created: Created = await method.run(write, file)
        return verbs_pb2.UploadResponse(received=received, created=created.to_proto())

    async def _create(
        self, call: Call, request: verbs_pb2.CreateRequest, files: Mapping[Path, SourceFile]
    ) -> verbs_pb2.CreateResponse:
        method = self._method(call)
        write = call.writing(request.request_id, request.body_json.encode(), files)
        created: Created = await method.run(write, method.parse(call, request.body_json))
        return verbs_pb2.CreateResponse(created=created.to_proto())

    async def _edit(
        self, call: Call, request: verbs_pb2.EditRequest, files: Mapping[Path, SourceFile]
    ) -> verbs_pb2.EditResponse:
        method = self._method(call)
        write = call.writing(request.request_id, request.body_json.encode(), files)
        result = await method.run(write, method.parse(call, request.body_json))
        return verbs_pb2.EditResponse(result_json=json_of(result))

    def _admit(self, context: Context, path: str, op: Op) -> tuple[Call, Method]:
        call = self._tickets.admit(context, path, op)
        return call, self._method(call)

    def _method(self, call: Call) -> Method:
        if (method := self._methods[call.path.namespace].get(call.op)) is None:
            raise Denied(
                f"{call.path.namespace} does not support {call.op}; see the catalogue for what it does."
            )
        return method


async def _from_thread(files: Iterable[File | FileStream]) -> AsyncIterator[File | FileStream]:
    remaining = iter(files)
    while file := await asyncio.to_thread(lambda: next(remaining, None)):
        yield file
