"""`Assign`: an admin says who works on a matter, and who is walled off from it."""

from dataclasses import dataclass
from functools import partial

from chambers.adapter.v1.membership_pb2_grpc import MembershipServiceStub
from chambers.vfs.v1.staffing_pb2 import AssignRequest, AssignResponse
from chambers_core.auth.tokens import Signer
from chambers_core.errors import NotFound
from chambers_core.rpc.channels import Context
from chambers_gateway.audit import Attempt, AuditLog
from chambers_gateway.catalogue import LiveCatalogue
from chambers_gateway.denials import denial
from chambers_gateway.inboxes import Inboxes
from chambers_gateway.membership import Membership
from chambers_gateway.policy import Rule
from chambers_gateway.proxy import Passage
from chambers_vfs.callers import Caller
from chambers_vfs.namespaces import MATTERS
from chambers_vfs.ops import Op
from chambers_vfs.paths import Path
from chambers_vfs.staffing import Assignment, Change
from chambers_vfs.tickets import Ticket


@dataclass(frozen=True)
class Staffing:
    catalogue: LiveCatalogue
    membership: Membership
    inboxes: Inboxes
    audit: AuditLog
    signer: Signer

    async def assign(self, caller: Caller, request: AssignRequest, context: Context) -> AssignResponse:
        admin = caller.person
        async with self.audit.refusals(Attempt(Op.ASSIGN, caller), Rule.BAD_REQUEST):
            asked = Assignment.from_proto(request)
            path = Path(MATTERS, admin.firm, (asked.matter,))
        detail = f"{asked.change} {asked.person}"
        attempt = Attempt(Op.ASSIGN, caller, str(path), request.request_id, asked.matter, detail)

        rule = await self.membership.oversight(admin, asked.matter)
        await self.audit.record(attempt, rule, durable=rule is Rule.ALLOWED)
        if rule is not Rule.ALLOWED:
            raise denial(rule, "say who works on a matter")
        if asked.change in (Change.WALL, Change.REMOVE):
            await self.inboxes.catch_up(admin, asked.matter)

        ticket, endpoint = Ticket(caller=caller, op=Op.ASSIGN, path=path), self.catalogue.owner(MATTERS)
        refused = partial(self.audit.record, attempt, Rule.ADAPTER_REFUSED)
        passage = Passage(ticket, endpoint, self.signer, context, refused)
        try:
            return await passage.call(MembershipServiceStub(endpoint.channel).Assign, request)
        except NotFound:
            # So that a walled admin cannot tell the wall from a matter that does not exist.
            await self.audit.record(attempt, Rule.NOT_VISIBLE)
            raise denial(Rule.NOT_VISIBLE) from None
        finally:
            self.membership.forget(admin.firm, asked.person, asked.matter)
