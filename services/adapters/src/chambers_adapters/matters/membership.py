"""`MembershipService`: each matter's members and ethical walls."""

import pathlib

import sqlalchemy as sa

from chambers.adapter.v1 import membership_pb2, membership_pb2_grpc
from chambers.vfs.v1.staffing_pb2 import AssignRequest, AssignResponse
from chambers_adapters.matters.store import ERASED, get_access, list_originals, require_not_walled
from chambers_adapters.matters.tables import matters, members, walls
from chambers_core.auth.tokens import Verifier
from chambers_core.database import Database
from chambers_core.errors import Denied, Invalid, NotFound
from chambers_core.requests import once
from chambers_core.rpc.channels import Context, bearer_token
from chambers_vfs.admin import MatterAssignment, MembershipChange
from chambers_vfs.kit import TicketVerifier, Write
from chambers_vfs.namespaces import MATTERS
from chambers_vfs.ops import Op
from chambers_vfs.tickets import MembershipCredential


class MembershipServicer(membership_pb2_grpc.MembershipServiceServicer):
    def __init__(self, database: Database, gateway_public_key: pathlib.Path) -> None:
        self._database = database
        self._gateway = Verifier(MembershipCredential, gateway_public_key)
        self._tickets = TicketVerifier(gateway_public_key, [MATTERS])

    async def Check(
        self, request: membership_pb2.CheckRequest, context: Context
    ) -> membership_pb2.CheckResponse:
        claims = self._gateway.verify(bearer_token(context)).claims
        access = await self._database.read(get_access, claims.firm, claims.person, request.matter)
        response = membership_pb2.CheckResponse(walled=bool(access and access.walled))
        if access and access.member and not access.walled:
            response.member, response.jurisdiction = True, access.jurisdiction
        if request.with_originals:
            for person, path in await self._database.read(list_originals, claims.firm, request.matter):
                response.originals.add(person=person, path=str(path))
        return response

    async def Assign(self, request: AssignRequest, context: Context) -> AssignResponse:
        firm = self._tickets.verify(context).claims.caller.person.firm
        assignment = MatterAssignment.from_proto(request)
        call = self._tickets.authorize(context, f"{MATTERS}://{firm}/{assignment.matter}", Op.ASSIGN)
        write = call.as_write(request.request_id, assignment.model_dump_json().encode())
        await self._database.write(_assign, write, assignment)
        return AssignResponse()


def _assign(connection: sa.Connection, call: Write, assignment: MatterAssignment) -> None:
    # The row lock serialises changes to one matter, so nobody is added while a wall is being put up.
    state = sa.select(matters.c.state).filter_by(firm=call.firm, id=assignment.matter).with_for_update()
    is_erased = connection.scalar(state) == ERASED
    require_not_walled(connection, call, assignment.matter)
    access = get_access(connection, call.firm, assignment.person, assignment.matter)
    if access is None or (is_erased and assignment.change is MembershipChange.ADD):
        raise NotFound("There is no such matter; check its id.")
    if access.walled and assignment.change is MembershipChange.ADD:
        raise Denied("An ethical wall keeps that person from the matter; it must be lifted first.")
    if not access.member and assignment.change in (MembershipChange.WALL, MembershipChange.REMOVE):
        _refuse_misspelt_member(connection, call.firm, assignment)
    once(connection, call.request, MatterAssignment, lambda: _apply(connection, call.firm, assignment))


def _refuse_misspelt_member(connection: sa.Connection, firm: str, assignment: MatterAssignment) -> None:
    """Walling off "Bob" would report success, and leave "bob" on the matter."""
    for member in connection.scalars(
        sa.select(members.c.person).filter_by(firm=firm, matter=assignment.matter)
    ):
        if member.casefold() == assignment.person.strip().casefold():
            raise Invalid(f"The member's id is {member}, and ids are compared exactly; use that spelling.")


def _apply(connection: sa.Connection, firm: str, assignment: MatterAssignment) -> MatterAssignment:
    key = {"firm": firm, "person": assignment.person, "matter": assignment.matter}
    # A wall ends the membership, so every query that starts from `members` respects the walls too.
    leaves, joins = {
        MembershipChange.ADD: ([members], members),
        MembershipChange.REMOVE: ([members], None),
        MembershipChange.WALL: ([members, walls], walls),
        MembershipChange.LIFT_WALL: ([walls], None),
    }[assignment.change]
    for table in leaves:
        connection.execute(table.delete().filter_by(**key))
    if joins is not None:
        connection.execute(joins.insert().values(key))
    return assignment
