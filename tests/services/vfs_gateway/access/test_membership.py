"""Concurrent calls share one membership check, but never one that may be out of date."""

import asyncio

import pytest

from chambers.adapter.v1.membership_pb2 import CheckResponse
from chambers_core.auth.people import Person
from chambers_core.errors import Unavailable
from chambers_gateway.access import membership
from chambers_gateway.access.policy import MembershipStatus

ADA = Person.model_construct(firm="f1", id="ada")
MEMBER, WALLED = CheckResponse(member=True), CheckResponse(walled=True)


class SlowMembership(membership.MembershipClient):
    """Each request to the adapter waits until the test answers it."""

    def __init__(self):
        super().__init__(catalogue=None, signer=None, max_calls=4)
        self.requests: list[asyncio.Future] = []

    async def _call(self, person, request):
        self.requests.append(response := asyncio.Future())
        return await response

    async def start(self, person=ADA, matter="m1") -> asyncio.Task:
        call = asyncio.create_task(self.check(person, matter))
        for _ in range(3):
            await asyncio.sleep(0)
        return call


@pytest.fixture
def client(monkeypatch):
    monkeypatch.setattr(membership, "CACHE_SECONDS", 3600)
    return SlowMembership()


async def test_a_burst_makes_one_request_for_each_firm_person_and_matter(client):
    burst = [await client.start() for _ in range(50)]
    others = [
        await client.start(matter="m2"),
        await client.start(Person.model_construct(firm="f1", id="bo")),
        await client.start(Person.model_construct(firm="f2", id="ada")),
    ]
    for request, response in zip(client.requests, [MEMBER, WALLED, WALLED, WALLED], strict=True):
        request.set_result(response)
    assert {(await call).status for call in burst} == {MembershipStatus.MEMBER}
    assert {(await call).status for call in others} == {MembershipStatus.WALLED}


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
async def test_a_call_after_a_wall_does_not_use_a_check_from_before_it(client, order):
    calls = [await client.start()]
    client.invalidate("f1", "ada", "m1")
    calls.append(await client.start())
    for number in order:
        client.requests[number].set_result([MEMBER, WALLED][number])
        await calls[number]
    assert (await calls[1]).status is MembershipStatus.WALLED
    assert (await client.check(ADA, "m1")).status is MembershipStatus.WALLED


async def test_a_check_that_is_older_than_the_cache_allows_is_not_shared(client, monkeypatch):
    monkeypatch.setattr(membership, "CACHE_SECONDS", 0.01)
    first = await client.start()
    await asyncio.sleep(0.02)
    second = await client.start()
    for request, response in zip(client.requests, [MEMBER, WALLED], strict=True):
        request.set_result(response)
    assert [(await call).status for call in (first, second)] == [
        MembershipStatus.MEMBER,
        MembershipStatus.WALLED,
    ]


async def test_cancelling_the_first_caller_does_not_fail_the_others(client):
    first, second = await client.start(), await client.start()
    first.cancel()
    await asyncio.wait([first])
    client.requests[0].set_result(MEMBER)
    assert (await second).status is MembershipStatus.MEMBER


async def test_a_failed_check_is_not_cached(client):
    calls = [await client.start(), await client.start()]
    client.requests[0].set_exception(Unavailable("The adapter is down."))
    assert {(await call).status for call in calls} == {MembershipStatus.UNKNOWN}
    again = await client.start()
    client.requests[1].set_result(MEMBER)
    assert (await again).status is MembershipStatus.MEMBER
