"""`MembershipService`: who may see which matter."""

from pathlib import Path

from chambers.adapter.v1 import membership_pb2, membership_pb2_grpc
from chambers_adapters.matters import store
from chambers_core.channels import Context, bearer_of
from chambers_core.database import Database
from chambers_core.tokens import Verifier
from chambers_vfs.tickets import MembershipCredential


class MembershipServicer(membership_pb2_grpc.MembershipServiceServicer):
    def __init__(self, database: Database, gateway_public_key: Path) -> None:
        self._database = database
        self._gateway = Verifier(MembershipCredential, gateway_public_key)

    async def Check(
        self, request: membership_pb2.CheckRequest, context: Context
    ) -> membership_pb2.CheckResponse:
        about = self._gateway.verify(bearer_of(context)).claims
        matter = await self._database.read(store.find, about.firm, about.person, request.matter)
        if matter is None:
            return membership_pb2.CheckResponse(member=False)
        return membership_pb2.CheckResponse(member=True, jurisdiction=matter.jurisdiction)
