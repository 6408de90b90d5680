"""Asking the `matters` adapter who may see a matter."""

import time

from chambers.adapter.v1 import membership_pb2, membership_pb2_grpc
from chambers_core.channels import bearing
from chambers_core.errors import ChambersError
from chambers_core.expiring import ExpiringCache
from chambers_core.people import Person
from chambers_core.statuses import calling
from chambers_core.tokens import Signer
from chambers_gateway.catalogue import LiveCatalogue
from chambers_vfs.namespaces import MATTERS
from chambers_vfs.tickets import MembershipCredential

FRESH_SECONDS = 5.0
_TIMEOUT_SECONDS = 3

Answer = membership_pb2.CheckResponse


class Membership:
    def __init__(self, catalogue: LiveCatalogue, signer: Signer) -> None:
        self._catalogue = catalogue
        self._signer = signer
        self._recent: ExpiringCache[tuple[str, str, str], Answer] = ExpiringCache(clock=time.monotonic)

    async def check(self, person: Person, matter: str) -> Answer | None:
        """None if there is no answer to be had. An old answer is never used in its place."""
        key = (person.firm, person.id, matter)
        if (answer := self._recent.get(key)) is None:
            # Counted from the asking, since the answer may be out of date by the time that it arrives.
            until = time.monotonic() + FRESH_SECONDS
            if (answer := await self._ask(person, matter)) is not None:
                self._recent.put(key, answer, until=until)
        return answer

    async def _ask(self, person: Person, matter: str) -> Answer | None:
        if (owner := self._catalogue.owners.get(MATTERS)) is None:
            return None
        credential = self._signer.token_for(MembershipCredential(firm=person.firm, person=person.id))
        try:
            with calling("the matters adapter"):
                return await membership_pb2_grpc.MembershipServiceStub(owner.channel).Check(
                    membership_pb2.CheckRequest(matter=matter),
                    metadata=bearing(credential),
                    timeout=_TIMEOUT_SECONDS,
                )
        except ChambersError:
            return None
