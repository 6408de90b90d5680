"""Serves `matters` and their members from a firm's own practice management system."""

from contextlib import AbstractAsyncContextManager
from typing import Any

from chambers.adapter.v1 import membership_pb2, membership_pb2_grpc
from chambers_core.auth.tokens import Verifier
from chambers_core.rpc.channels import Context, bearer_token
from chambers_core.serving import Api, run
from chambers_vfs.kit import Adapter, AdapterSettings, Call, Entry, Listing, Scope, serve
from chambers_vfs.tickets import MembershipCredential

MATTERS: dict[tuple[str, str], dict[str, Any]] = {
    ("acme", "2027-014"): {"title": "Lee v Harbour", "members": {"ada"}, "walled": {"bob"}}
}


class Matters(Adapter):
    name = "matters"
    scope = Scope.FIRM
    owner = "practice management"
    description = "The firm's client matters."

    def list(self, call: Call, query: str, page_token: str) -> Listing:
        # The gateway checks a path to one matter. Filtering a listing is up to you.
        person = call.caller.person
        entries = [
            Entry(path=call.path / id, title=matter["title"])
            for (firm, id), matter in MATTERS.items()
            if firm == call.firm and person.id in matter["members"]
            if matter["walled"].isdisjoint({person.id, *person.former_ids})
        ]
        return Listing(entries=entries)


class Membership(membership_pb2_grpc.MembershipServiceServicer):
    def __init__(self, settings: AdapterSettings) -> None:
        self.gateway = Verifier(MembershipCredential, settings.gateway_public_key)

    async def Check(
        self, request: membership_pb2.CheckRequest, context: Context
    ) -> membership_pb2.CheckResponse:
        who = self.gateway.verify(bearer_token(context)).claims
        matter = MATTERS.get((who.firm, request.matter), {})
        return membership_pb2.CheckResponse(
            member=who.person in matter.get("members", ()),
            walled=who.person in matter.get("walled", ()),
            jurisdiction="england-wales",
        )


def start(settings: AdapterSettings) -> AbstractAsyncContextManager[str]:
    register = membership_pb2_grpc.add_MembershipServiceServicer_to_server
    # The methods that it leaves out answer UNIMPLEMENTED.
    membership = Membership(settings)  # type: ignore[abstract]
    return serve(settings, [Matters()], Api("chambers.adapter.v1.MembershipService", register, membership))


if __name__ == "__main__":
    run(AdapterSettings, start)
