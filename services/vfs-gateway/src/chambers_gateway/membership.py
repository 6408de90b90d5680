"""Asking the `matters` adapter who may see a matter."""

import asyncio
import time
from collections.abc import Iterable
from dataclasses import dataclass

from cachetools import TLRUCache

from chambers.adapter.v1 import membership_pb2, membership_pb2_grpc
from chambers_core.auth.people import Person
from chambers_core.auth.tokens import Signer
from chambers_core.concurrency.limits import FairSemaphore
from chambers_core.errors import ChambersError
from chambers_core.rpc.channels import bearer_metadata
from chambers_core.rpc.statuses import translate_errors
from chambers_gateway.catalogue import LiveCatalogue
from chambers_gateway.filings import Original
from chambers_gateway.policy import Rule, Standing, oversight
from chambers_vfs.namespaces import MATTERS
from chambers_vfs.paths import Path
from chambers_vfs.tickets import MembershipCredential

FRESH_SECONDS = 5.0
_TIMEOUT_SECONDS = 3
_PEER = "the matters adapter"


@dataclass(frozen=True)
class Answer:
    standing: Standing
    jurisdiction: str = ""


class Membership:
    def __init__(self, catalogue: LiveCatalogue, signer: Signer, most_calls: int) -> None:
        self._catalogue = catalogue
        self._signer = signer
        # Slots of its own, or slow calls to the `matters` adapter would close every other adapter's matters.
        self._slots = FairSemaphore(most_calls)
        self._recent: TLRUCache[tuple[str, str, str], tuple[Answer, float]] = TLRUCache(
            4096, lambda _key, entry, _now: entry[1]
        )

    async def check(self, person: Person, matter: str) -> Answer:
        """The standing is UNKNOWN if there is no answer to be had. An old one is never used in its place."""
        key = (person.firm, person.id, matter)
        if (entry := self._recent.get(key)) is None:
            # Counted from the asking, since the answer may be out of date by the time that it arrives.
            until = time.monotonic() + FRESH_SECONDS
            try:
                answer = await self._ask(person, matter)
            except ChambersError:
                return Answer(Standing.UNKNOWN)
            entry = self._recent[key] = answer, until
        return entry[0]

    async def standings(self, person: Person, matters: Iterable[str]) -> dict[str, Standing]:
        distinct = list(dict.fromkeys(matters))
        answers = await asyncio.gather(*(self.check(person, matter) for matter in distinct))
        return {matter: answer.standing for matter, answer in zip(distinct, answers, strict=True)}

    async def oversight(self, person: Person, matter: str) -> Rule:
        """Whether the person may act on the matter as an admin."""
        if (rule := oversight(person, Standing.UNKNOWN)) is Rule.MEMBERSHIP_UNKNOWN:
            return oversight(person, (await self.check(person, matter)).standing)
        return rule

    def forget(self, firm: str, person: str, matter: str) -> None:
        """Let a change take effect here at once. Other replicas learn of it as their answers lapse."""
        self._recent.pop((firm, person, matter), None)

    async def opened_with(self, admin: Person, matter: str) -> list[Original]:
        response = await self._call(admin, membership_pb2.CheckRequest(matter=matter, with_originals=True))
        return [Original(each.person, Path.parse(each.path)) for each in response.originals]

    async def _ask(self, person: Person, matter: str) -> Answer:
        response = await self._call(person, membership_pb2.CheckRequest(matter=matter))
        if response.walled:
            return Answer(Standing.WALLED)
        if response.member:
            return Answer(Standing.MEMBER, response.jurisdiction)
        return Answer(Standing.OUTSIDER)

    async def _call(
        self, person: Person, request: membership_pb2.CheckRequest
    ) -> membership_pb2.CheckResponse:
        stub = membership_pb2_grpc.MembershipServiceStub(self._catalogue.owner(MATTERS).channel)
        credential = self._signer.cached_token(MembershipCredential(firm=person.firm, person=person.id))
        async with self._slots.slot(person.firm, _PEER):
            with translate_errors(_PEER):
                return await stub.Check(
                    request, metadata=bearer_metadata(credential), timeout=_TIMEOUT_SECONDS
                )
