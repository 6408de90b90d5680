"""The gRPC methods of `VfsService`. Each authenticates, calls the domain, and encodes the result."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass

from chambers.vfs.v1 import custody_pb2, oversight_pb2, verbs_pb2, vfs_pb2, vfs_pb2_grpc
from chambers.vfs.v1.custody_pb2 import EraseMatterRequest, EraseMatterResponse
from chambers.vfs.v1.oversight_pb2 import ExplainRequest, ExplainResponse, ListAuditRequest, ListAuditResponse
from chambers.vfs.v1.search_pb2 import SearchRequest, SearchResponse
from chambers.vfs.v1.staffing_pb2 import (
    AssignRequest,
    AssignResponse,
    GetMatterRequest,
    MatterStatus,
    UpdateMatterRequest,
)
from chambers.vfs.v1.verbs_pb2 import DownloadRequest, DownloadResponse
from chambers_core.auth.tokens import SignedToken, seconds_left
from chambers_core.rpc.channels import Context, bearer_token
from chambers_gateway.access.policy import Actor
from chambers_gateway.admin.decisions import AccessQueries
from chambers_gateway.admin.matters import MatterAdmin
from chambers_gateway.audit import AuditEvent, AuditLog
from chambers_gateway.authentication import Authenticator
from chambers_gateway.deletion import delete_item
from chambers_gateway.derived_grants import GrantDeriver
from chambers_gateway.dispatcher import VfsDispatcher
from chambers_gateway.grants import GrantIssuer, parse_own_terms, parse_terms
from chambers_gateway.proxy.calls import AdapterCall
from chambers_gateway.proxy.catalogue import LiveCatalogue
from chambers_gateway.rules import Rule
from chambers_gateway.search import SearchDispatcher
from chambers_vfs.admin import GatewayCall
from chambers_vfs.ops import Op


@dataclass(frozen=True)
class VfsServicer(vfs_pb2_grpc.VfsServiceServicer):
    auth: Authenticator
    dispatcher: VfsDispatcher
    searches: SearchDispatcher
    grants: GrantIssuer
    matters: MatterAdmin
    queries: AccessQueries
    audit: AuditLog
    catalogue: LiveCatalogue

    async def Read(self, request: verbs_pb2.ReadRequest, context: Context) -> verbs_pb2.ReadResponse:
        call = await self._authorize(context, Op.READ, request.path, body=request.options_json)
        return await call.unary(call.stub.Read, request)

    async def List(self, request: verbs_pb2.ListRequest, context: Context) -> verbs_pb2.ListResponse:
        call = await self._authorize(context, Op.LIST, request.path)
        return await self.dispatcher.list(call, request)

    async def Stat(self, request: verbs_pb2.StatRequest, context: Context) -> verbs_pb2.StatResponse:
        call = await self._authorize(context, Op.STAT, request.path)
        return await call.unary(call.stub.Stat, request)

    async def Search(self, request: SearchRequest, context: Context) -> SearchResponse:
        actor = await self.auth.require_actor(context, Op.SEARCH)
        return (await self.searches.search(context, actor, request)).to_proto()

    async def Create(self, request: verbs_pb2.CreateRequest, context: Context) -> verbs_pb2.CreateResponse:
        call = await self._authorize(context, Op.CREATE, request.path, request.body_json, request.request_id)
        return await self.dispatcher.create(call, request)

    async def Edit(self, request: verbs_pb2.EditRequest, context: Context) -> verbs_pb2.EditResponse:
        call = await self._authorize(context, Op.EDIT, request.path, request.body_json, request.request_id)
        return await self.dispatcher.edit(call, request)

    async def Upload(self, request: verbs_pb2.UploadRequest, context: Context) -> verbs_pb2.UploadResponse:
        call = await self._authorize(context, Op.UPLOAD, request.path, request_id=request.request_id)
        return await call.unary(call.stub.Upload, request)

    async def Load(self, request: verbs_pb2.UploadRequest, context: Context) -> verbs_pb2.UploadResponse:
        call = await self._authorize(context, Op.LOAD, request.path, request_id=request.request_id)
        return await call.unary(call.stub.Load, request)

    async def Download(self, request: DownloadRequest, context: Context) -> AsyncIterator[DownloadResponse]:
        call = await self._authorize(context, Op.DOWNLOAD, request.path)
        async with aclosing(call.stream(call.stub.Download, request)) as chunks:
            async for chunk in chunks:
                yield chunk

    async def Delete(
        self, request: custody_pb2.DeleteRequest, context: Context
    ) -> custody_pb2.DeleteResponse:
        call = await self._authorize(context, Op.DELETE, request.path, request_id=request.request_id)
        return await delete_item(self.dispatcher, call, request)

    async def GetTicket(
        self, request: vfs_pb2.GetTicketRequest, context: Context
    ) -> vfs_pb2.GetTicketResponse:
        caller = await self.auth.require_person(context, GatewayCall.GET_TICKET)
        ticket = await self.dispatcher.issue_ticket(caller, request)
        return vfs_pb2.GetTicketResponse(ticket=_to_credential(ticket))

    async def CheckTicket(
        self, request: vfs_pb2.CheckTicketRequest, context: Context
    ) -> vfs_pb2.CheckTicketResponse:
        ticket = await self.auth.require_direct_ticket(context, GatewayCall.CHECK_TICKET)
        await self.dispatcher.authorizer.recheck(Actor(ticket.caller), ticket.op, ticket.path)
        return vfs_pb2.CheckTicketResponse()

    async def CheckAccess(
        self, request: vfs_pb2.CheckAccessRequest, context: Context
    ) -> vfs_pb2.CheckAccessResponse:
        caller = await self.auth.require_person(context, GatewayCall.CHECK_ACCESS)
        await self.dispatcher.authorizer.recheck(Actor(caller), Op.READ, request.path)
        return vfs_pb2.CheckAccessResponse()

    async def GetCatalogue(
        self, request: vfs_pb2.GetCatalogueRequest, context: Context
    ) -> vfs_pb2.GetCatalogueResponse:
        await self.auth.require_anyone(context, GatewayCall.GET_CATALOGUE)
        return self.catalogue.to_proto()

    async def OpenGrant(
        self, request: vfs_pb2.OpenGrantRequest, context: Context
    ) -> vfs_pb2.OpenGrantResponse:
        caller = await self.auth.require_runtime_for(context, GatewayCall.OPEN_GRANT, request.person_token)
        async with self.audit.on_refusal(AuditEvent(GatewayCall.OPEN_GRANT, caller), Rule.BAD_REQUEST):
            terms = parse_terms(request, caller.person)
        grant, roots = await self.grants.open(terms, request.attachments)
        return vfs_pb2.OpenGrantResponse(grant=_to_credential(grant), roots=map(str, roots))

    async def OpenOwnGrant(
        self, request: vfs_pb2.OpenOwnGrantRequest, context: Context
    ) -> vfs_pb2.OpenOwnGrantResponse:
        caller = await self.auth.require_person(context, GatewayCall.OPEN_GRANT)
        async with self.audit.on_refusal(AuditEvent(GatewayCall.OPEN_GRANT, caller), Rule.BAD_REQUEST):
            terms = parse_own_terms(request, caller.person)
        grant, roots = await self.grants.open(terms, max_lifetime=seconds_left(bearer_token(context)))
        return vfs_pb2.OpenOwnGrantResponse(grant=_to_credential(grant), roots=map(str, roots))

    async def DeriveGrant(
        self, request: vfs_pb2.DeriveGrantRequest, context: Context
    ) -> vfs_pb2.DeriveGrantResponse:
        op, deriver = GatewayCall.OPEN_GRANT, GrantDeriver(self.grants)
        if request.ticket:
            ticket = await self.auth.require_runtime_with_ticket(context, op, request.ticket)
            grant, roots = await deriver.for_ticket(ticket, request)
        else:
            caller = await self.auth.require_runtime_with_run(context, op, request.parent)
            grant, roots = await deriver.for_child(caller, request)
        return vfs_pb2.DeriveGrantResponse(grant=_to_credential(grant), roots=map(str, roots))

    async def RenewGrant(
        self, request: vfs_pb2.RenewGrantRequest, context: Context
    ) -> vfs_pb2.RenewGrantResponse:
        await self.auth.require_runtime(context, GatewayCall.RENEW_GRANT)
        grant = await self.grants.renew(request.firm, request.run_id)
        return vfs_pb2.RenewGrantResponse(grant=_to_credential(grant))

    async def CheckMatters(
        self, request: oversight_pb2.CheckMattersRequest, context: Context
    ) -> oversight_pb2.CheckMattersResponse:
        caller = await self.auth.require_subject(context, GatewayCall.CHECK_MATTERS, request)
        return (await self.queries.check_matters(caller, request)).to_proto()

    async def AuthorizeCap(
        self, request: vfs_pb2.AuthorizeCapRequest, context: Context
    ) -> vfs_pb2.AuthorizeCapResponse:
        caller = await self.auth.require_runtime_for(context, GatewayCall.SET_CAP, request.person_token)
        await self.queries.authorize_cap(caller, request.matter, request.detail)
        return vfs_pb2.AuthorizeCapResponse()

    async def Assign(self, request: AssignRequest, context: Context) -> AssignResponse:
        caller = await self.auth.require_person(context, Op.ASSIGN)
        return await self.matters.assign(caller, request, context)

    async def GetMatter(self, request: GetMatterRequest, context: Context) -> MatterStatus:
        caller = await self.auth.require_person(context, GatewayCall.GET_MATTER)
        return await self.matters.get(caller, request, context)

    async def UpdateMatter(self, request: UpdateMatterRequest, context: Context) -> MatterStatus:
        caller = await self.auth.require_person(context, GatewayCall.UPDATE_MATTER)
        return await self.matters.update(caller, request, context)

    async def ExportMatter(
        self, request: custody_pb2.ExportMatterRequest, context: Context
    ) -> AsyncIterator[custody_pb2.ExportMatterResponse]:
        caller = await self.auth.require_person(context, Op.EXPORT)
        async with aclosing(self.matters.export(caller, request.matter, context)) as chunks:
            async for chunk in chunks:
                yield chunk

    async def EraseMatter(self, request: EraseMatterRequest, context: Context) -> EraseMatterResponse:
        caller = await self.auth.require_person(context, Op.ERASE)
        return await self.matters.erase(caller, request.matter, context)

    async def Explain(self, request: ExplainRequest, context: Context) -> ExplainResponse:
        caller = await self.auth.require_person(context, GatewayCall.EXPLAIN)
        return ExplainResponse(**dict(await self.queries.explain(caller, request)))

    async def ListAudit(self, request: ListAuditRequest, context: Context) -> ListAuditResponse:
        caller = await self.auth.require_person(context, GatewayCall.LIST_AUDIT)
        return (await self.queries.list_audit(caller, request)).to_proto()

    async def _authorize(
        self, context: Context, op: Op, path: str, body: str = "", request_id: str = ""
    ) -> AdapterCall:
        actor = await self.auth.require_actor(context, op)
        return await self.dispatcher.prepare(context, actor, op, path, body, request_id)


def _to_credential(signed: SignedToken) -> vfs_pb2.Credential:
    credential = vfs_pb2.Credential(token=signed.token)
    credential.expire_time.FromSeconds(signed.expires_at)
    return credential
