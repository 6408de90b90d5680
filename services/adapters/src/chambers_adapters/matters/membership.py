"""`MembershipService`: who may see which matter."""

import pathlib

from chambers.adapter.v1 import membership_pb2, membership_pb2_grpc
from chambers.vfs.v1.staffing_pb2 import AssignRequest, AssignResponse
from chambers_adapters.matters import custody, staffing
from chambers_core.auth.tokens import Verifier
from chambers_core.database import Database
from chambers_core.rpc.channels import Context, bearer_token
from chambers_vfs.kit import TicketCheck
from chambers_vfs.namespaces import MATTERS
from chambers_vfs.ops import Op
from chambers_vfs.staffing import Assignment
from chambers_vfs.tickets import MembershipCredential


class MembershipServicer(membership_pb2_grpc.MembershipServiceServicer):
    def __init__(self, database: Database, gateway_public_key: pathlib.Path) -> None:
        self._database = database
        self._gateway = Verifier(MembershipCredential, gateway_public_key)
        self._tickets = TicketCheck(gateway_public_key, [MATTERS])

    async def Check(
        self, request: membership_pb2.CheckRequest, context: Context
    ) -> membership_pb2.CheckResponse:
        about = self._gateway.verify(bearer_token(context)).claims
        place = await self._database.read(staffing.place_of, about.firm, about.person, request.matter)
        response = membership_pb2.CheckResponse(walled=bool(place and place.walled))
        if place and place.member and not place.walled:
            response.member, response.jurisdiction = True, place.jurisdiction
        if request.with_originals:
            for person, path in await self._database.read(custody.opened_with, about.firm, request.matter):
                response.originals.add(person=person, path=str(path))
        return response

    async def Assign(self, request: AssignRequest, context: Context) -> AssignResponse:
        firm = self._tickets.ticket_of(context).claims.caller.person.firm
        asked = Assignment.from_proto(request)
        call = self._tickets.admit(context, f"{MATTERS}://{firm}/{asked.matter}", Op.ASSIGN)
        write = call.writing(request.request_id, asked.model_dump_json().encode())
        await self._database.write(staffing.assign, write, asked)
        return AssignResponse()
