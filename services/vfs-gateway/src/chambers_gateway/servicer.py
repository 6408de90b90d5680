"""`VfsService`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial

from chambers.adapter.v1.adapter_pb2 import DeliverRequest
from chambers.vfs.v1 import custody_pb2, oversight_pb2, staffing_pb2, verbs_pb2, vfs_pb2, vfs_pb2_grpc
from chambers_core.auth.tokens import Signer, seconds_left
from chambers_core.concurrency.limits import Pacer
from chambers_core.errors import Invalid
from chambers_core.rpc.channels import Context, bearer_token
from chambers_gateway.audit import Attempt, AuditLog
from chambers_gateway.audit_search import AuditSearch
from chambers_gateway.catalogue import LiveCatalogue
from chambers_gateway.courier import Courier
from chambers_gateway.credentials import Credentials
from chambers_gateway.custody import Custody
from chambers_gateway.explaining import Explainer
from chambers_gateway.gate import Gate
from chambers_gateway.grants import GrantOffice
from chambers_gateway.inboxes import Inboxes
from chambers_gateway.policy import Rule
from chambers_gateway.proxy import Passage
from chambers_gateway.runs import Runs
from chambers_gateway.staffing import Staffing
from chambers_gateway.thread_matters import ThreadMatters
from chambers_gateway.wire import credential_of, own_terms, terms_from
from chambers_vfs.callers import Caller
from chambers_vfs.namespaces import INBOX, MATTERS
from chambers_vfs.ops import Op
from chambers_vfs.oversight import AuditFilter, GatewayCall

_TICKET_OPS = (Op.READ, Op.EDIT, Op.DOWNLOAD, Op.REVIEW, Op.SYNC)


@dataclass(frozen=True)
class VfsServicer(vfs_pb2_grpc.VfsServiceServicer):
    credentials: Credentials
    pacing: Pacer
    gate: Gate
    courier: Courier
    inboxes: Inboxes
    grants: GrantOffice
    staffing: Staffing
    custody: Custody
    explainer: Explainer
    audit_search: AuditSearch
    thread_matters: ThreadMatters
    audit: AuditLog
    catalogue: LiveCatalogue
    runs: Runs
    signer: Signer

    async def Read(self, request: verbs_pb2.ReadRequest, context: Context) -> verbs_pb2.ReadResponse:
        passage = await self._admit(context, Op.READ, request.path, body=request.options_json)
        return await passage.call(passage.adapter.Read, request)

    async def List(self, request: verbs_pb2.ListRequest, context: Context) -> verbs_pb2.ListResponse:
        passage = await self._admit(context, Op.LIST, request.path)
        listing = await passage.call(passage.adapter.List, request)
        if passage.ticket.path.scope_ref == INBOX:
            return await self.inboxes.sifted(passage.ticket.caller.person, listing)
        return listing

    async def Stat(self, request: verbs_pb2.StatRequest, context: Context) -> verbs_pb2.StatResponse:
        passage = await self._admit(context, Op.STAT, request.path)
        return await passage.call(passage.adapter.Stat, request)

    async def Create(self, request: verbs_pb2.CreateRequest, context: Context) -> verbs_pb2.CreateResponse:
        passage = await self._admit(context, Op.CREATE, request.path, request.body_json, request.request_id)
        if passage.ticket.path.namespace == MATTERS:
            # Walls and erasure find a thread by this record, so a caller who gives up must not prevent it.
            return await asyncio.shield(self._open_matter(passage, request))
        return await self.inboxes.filing(passage.ticket, self._create(passage, request))

    async def Edit(self, request: verbs_pb2.EditRequest, context: Context) -> verbs_pb2.EditResponse:
        passage = await self._admit(context, Op.EDIT, request.path, request.body_json, request.request_id)
        return await self.inboxes.filing(passage.ticket, self._edit(passage, request))

    async def Upload(self, request: verbs_pb2.UploadRequest, context: Context) -> verbs_pb2.UploadResponse:
        passage = await self._admit(context, Op.UPLOAD, request.path, request_id=request.request_id)
        return await passage.call(passage.adapter.Upload, request)

    async def Load(self, request: verbs_pb2.UploadRequest, context: Context) -> verbs_pb2.UploadResponse:
        passage = await self._admit(context, Op.LOAD, request.path, request_id=request.request_id)
        return await passage.call(passage.adapter.Load, request)

    async def Download(
        self, request: verbs_pb2.DownloadRequest, context: Context
    ) -> AsyncIterator[verbs_pb2.DownloadResponse]:
        passage = await self._admit(context, Op.DOWNLOAD, request.path)
        async with aclosing(passage.stream(passage.adapter.Download, request)) as pieces:
            async for piece in pieces:
                yield piece

    async def Assign(
        self, request: staffing_pb2.AssignRequest, context: Context
    ) -> staffing_pb2.AssignResponse:
        actor = await self.credentials.direct(context, Op.ASSIGN)
        return await self.staffing.assign(actor.caller, request, context)

    async def ExportMatter(
        self, request: custody_pb2.ExportMatterRequest, context: Context
    ) -> AsyncIterator[custody_pb2.ExportMatterResponse]:
        actor = await self.credentials.direct(context, Op.EXPORT)
        async with aclosing(self.custody.export(actor.caller, request.matter, context)) as pieces:
            async for piece in pieces:
                yield piece

    async def EraseMatter(
        self, request: custody_pb2.EraseMatterRequest, context: Context
    ) -> custody_pb2.EraseMatterResponse:
        actor = await self.credentials.direct(context, Op.ERASE)
        return await self.custody.erase(actor.caller, request.matter, context)

    async def Explain(
        self, request: oversight_pb2.ExplainRequest, context: Context
    ) -> oversight_pb2.ExplainResponse:
        actor = await self.credentials.direct(context, GatewayCall.EXPLAIN)
        return oversight_pb2.ExplainResponse(
            **dict(await self.explainer.explain(actor.caller.person, request))
        )

    async def ListAudit(
        self, request: oversight_pb2.ListAuditRequest, context: Context
    ) -> oversight_pb2.ListAuditResponse:
        caller = (await self.credentials.direct(context, GatewayCall.LIST_AUDIT)).caller
        async with self.audit.refusals(Attempt(GatewayCall.LIST_AUDIT, caller), Rule.BAD_REQUEST):
            wanted = AuditFilter.from_proto(request)
        return (
            await self.audit_search.page(caller, wanted, request.page_size, request.page_token)
        ).to_proto()

    async def CheckMatters(
        self, request: oversight_pb2.CheckMattersRequest, context: Context
    ) -> oversight_pb2.CheckMattersResponse:
        actor = await self.credentials.subject(context, GatewayCall.CHECK_MATTERS, request)
        return (await self.thread_matters.check(actor, request.matters, request.thread_ids)).to_proto()

    async def GetCatalogue(
        self, request: vfs_pb2.GetCatalogueRequest, context: Context
    ) -> vfs_pb2.GetCatalogueResponse:
        await self.credentials.require_anyone(context, GatewayCall.GET_CATALOGUE)
        namespaces = [namespace.to_proto() for namespace in self.catalogue.namespaces()]
        return vfs_pb2.GetCatalogueResponse(namespaces=namespaces, pending=self.catalogue.pending())

    async def OpenGrant(
        self, request: vfs_pb2.OpenGrantRequest, context: Context
    ) -> vfs_pb2.OpenGrantResponse:
        await self.credentials.require_runtime(context, GatewayCall.OPEN_GRANT)
        person = await self.credentials.person(request.person_token, GatewayCall.OPEN_GRANT)
        async with self.audit.refusals(
            Attempt(GatewayCall.OPEN_GRANT, Caller(person=person)), Rule.BAD_REQUEST
        ):
            terms = terms_from(request, person)
        grant, roots = await self.grants.open(terms, request.attachments)
        return vfs_pb2.OpenGrantResponse(grant=credential_of(grant), roots=map(str, roots))

    async def RenewGrant(
        self, request: vfs_pb2.RenewGrantRequest, context: Context
    ) -> vfs_pb2.RenewGrantResponse:
        await self.credentials.require_runtime(context, GatewayCall.RENEW_GRANT)
        grant = await self.grants.renew(request.firm, request.run_id)
        return vfs_pb2.RenewGrantResponse(grant=credential_of(grant))

    async def OpenOwnGrant(
        self, request: vfs_pb2.OpenOwnGrantRequest, context: Context
    ) -> vfs_pb2.OpenOwnGrantResponse:
        caller = (await self.credentials.direct(context, GatewayCall.OPEN_GRANT)).caller
        async with self.audit.refusals(Attempt(GatewayCall.OPEN_GRANT, caller), Rule.BAD_REQUEST):
            terms = own_terms(request, caller.person)
        grant, roots = await self.grants.open(terms, lifetime=seconds_left(bearer_token(context)))
        return vfs_pb2.OpenOwnGrantResponse(grant=credential_of(grant), roots=map(str, roots))

    async def GetTicket(
        self, request: vfs_pb2.GetTicketRequest, context: Context
    ) -> vfs_pb2.GetTicketResponse:
        actor = await self.credentials.direct(context, GatewayCall.GET_TICKET)
        path, _, attempt = await self.gate.locate(Attempt(GatewayCall.GET_TICKET, actor.caller), request.path)
        async with self.audit.refusals(attempt, Rule.BAD_REQUEST):
            if (op := Op.from_proto(request.op)) not in _TICKET_OPS or not path.rest:
                raise Invalid(
                    f"A ticket is for one document; give its full path and one of {', '.join(_TICKET_OPS)}."
                )
        ticket = (await self.gate.admit(actor, op, request.path)).ticket
        return vfs_pb2.GetTicketResponse(ticket=credential_of(self.signer.sign(ticket)))

    async def _create(self, passage: Passage, request: verbs_pb2.CreateRequest) -> verbs_pb2.CreateResponse:
        if self.courier.held_elsewhere(passage.ticket):
            return (await self.courier.deliver(passage, DeliverRequest(create=request))).create
        return await passage.call(passage.adapter.Create, request)

    async def _edit(self, passage: Passage, request: verbs_pb2.EditRequest) -> verbs_pb2.EditResponse:
        if self.courier.held_elsewhere(passage.ticket):
            return (await self.courier.deliver(passage, DeliverRequest(edit=request))).edit
        return await passage.call(passage.adapter.Edit, request)

    async def _open_matter(
        self, passage: Passage, request: verbs_pb2.CreateRequest
    ) -> verbs_pb2.CreateResponse:
        response = await self._create(passage, request)
        await self.runs.note_opened(passage.ticket.caller, response.created.id)
        await self.inboxes.note_filed(passage.ticket, response.created.id)
        return response

    async def _admit(
        self, context: Context, op: Op, path: str, body: str = "", request_id: str = ""
    ) -> Passage:
        actor = await self.credentials.actor(context, op)
        await self.pacing.wait(context, actor.caller.person.firm, (op, path.partition(":")[0]))
        admission = await self.gate.admit(actor, op, path, body=body, request_id=request_id)
        endpoint = self.catalogue.owner(admission.ticket.path.namespace)
        refused = partial(self.audit.record, admission.attempt, Rule.ADAPTER_REFUSED)
        return Passage(admission.ticket, endpoint, self.signer, context, refused)
