"""Asks the `matters` adapter who may see a matter."""

import asyncio
from collections.abc import Iterable
from typing import NamedTuple

from cachetools import TLRUCache

from chambers.adapter.v1.membership_pb2 import CheckRequest, CheckResponse
from chambers.adapter.v1.membership_pb2_grpc import MembershipServiceStub
from chambers_core.auth.people import Person
from chambers_core.auth.tokens import Signer
from chambers_core.concurrency.limits import FairSemaphore
from chambers_core.errors import ChambersError
from chambers_core.rpc.channels import bearer_metadata
from chambers_core.rpc.statuses import translate_errors
from chambers_gateway.access.filings import InboxFile
from chambers_gateway.access.policy import MembershipStatus, decide_admin
from chambers_gateway.proxy.catalogue import LiveCatalogue
from chambers_gateway.rules import Rule
from chambers_vfs.namespaces import MATTERS
from chambers_vfs.paths import Path
from chambers_vfs.tickets import MembershipCredential

CACHE_SECONDS = 2.0
"""With `LEASE_SECONDS`, or the life of an unchecked ticket, this must come to 5 seconds at most."""
_CACHE_SIZE = 4096
_TIMEOUT_SECONDS = 3
_PEER = "the matters adapter"


class MembershipAnswer(NamedTuple):
    status: MembershipStatus
    jurisdiction: str = ""


class MembershipClient:
    def __init__(self, catalogue: LiveCatalogue, signer: Signer, max_calls: int) -> None:
        self._catalogue = catalogue
        self._signer = signer
        # Separate from the adapter's slots, or slow calls to `matters` would block access to every matter.
        self._semaphore = FairSemaphore(max_calls)
        # A check is cached from when it starts, since its answer may be out of date by the time that it
        # arrives. Concurrent calls therefore share one check.
        self._cache: TLRUCache[tuple[str, str, str], asyncio.Task[MembershipAnswer]] = TLRUCache(
            _CACHE_SIZE, lambda _key, _check, now: now + CACHE_SECONDS
        )

    async def check(self, person: Person, matter: str) -> MembershipAnswer:
        """The status is UNKNOWN if the adapter does not answer. An expired answer is never used instead."""
        answer = await self._check_id(person, matter)
        for former_id in person.former_ids:
            former = await self._check_id(person.model_copy(update={"id": former_id}), matter)
            if former.status in (MembershipStatus.WALLED, MembershipStatus.UNKNOWN):
                return former
        return answer

    async def _check_id(self, person: Person, matter: str) -> MembershipAnswer:
        key = (person.firm, person.id, matter)

        def forget_failure(done: asyncio.Task[MembershipAnswer]) -> None:
            if (done.cancelled() or done.exception()) and self._cache.get(key) is done:
                self._cache.pop(key, None)

        if (check := self._cache.get(key)) is None:
            check = self._cache[key] = asyncio.create_task(self._fetch(person, matter))
            check.add_done_callback(forget_failure)
        try:
            # Shielded, so that a caller who is cancelled does not cancel the check for the others.
            return await asyncio.shield(check)
        except ChambersError:
            return MembershipAnswer(MembershipStatus.UNKNOWN)

    async def statuses(self, person: Person, matters: Iterable[str]) -> dict[str, MembershipStatus]:
        distinct = list(dict.fromkeys(matters))
        answers = await asyncio.gather(*(self.check(person, matter) for matter in distinct))
        return {matter: answer.status for matter, answer in zip(distinct, answers, strict=True)}

    async def check_admin(self, person: Person, matter: str) -> Rule:
        """Decide whether the person may act on the matter as an admin."""
        if (rule := decide_admin(person, MembershipStatus.UNKNOWN)) is Rule.MEMBERSHIP_UNKNOWN:
            return decide_admin(person, (await self.check(person, matter)).status)
        return rule

    def invalidate(self, firm: str, person: str, matter: str) -> None:
        """Make a change take effect here at once. Other replicas see it when their cached answers expire."""
        self._cache.pop((firm, person, matter), None)

    async def opening_attachments(self, admin: Person, matter: str) -> list[InboxFile]:
        """Return the inbox files that were attached when the matter was opened."""
        response = await self._call(admin, CheckRequest(matter=matter, with_originals=True))
        return [InboxFile(each.person, Path.parse(each.path)) for each in response.originals]

    async def find_opened(self, person: Person, request_id: str) -> str | None:
        """Return the matter that a `create` opened: empty if none, None if the adapter cannot say."""
        response = await self._call(person, CheckRequest(opening_request_id=request_id))
        return response.opened_matter if response.HasField("opened_matter") else None

    async def held_matters(self, person: Person, matter: str) -> frozenset[str]:
        """Return the firm's matters that are under a legal hold. The answer is never cached."""
        response = await self._call(person, CheckRequest(matter=matter, with_held_matters=True))
        return frozenset(response.held_matters)

    async def _fetch(self, person: Person, matter: str) -> MembershipAnswer:
        response = await self._call(person, CheckRequest(matter=matter))
        if response.walled:
            return MembershipAnswer(MembershipStatus.WALLED)
        if response.member:
            return MembershipAnswer(MembershipStatus.MEMBER, response.jurisdiction)
        return MembershipAnswer(MembershipStatus.OUTSIDER)

    async def _call(self, person: Person, request: CheckRequest) -> CheckResponse:
        stub = MembershipServiceStub(self._catalogue.endpoint(MATTERS).channel)
        token = self._signer.cached_token(MembershipCredential(firm=person.firm, person=person.id))
        async with self._semaphore.slot(person.firm, _PEER):
            with translate_errors(_PEER):
                return await stub.Check(request, metadata=bearer_metadata(token), timeout=_TIMEOUT_SECONDS)
