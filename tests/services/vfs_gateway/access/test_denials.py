"""Calls that must be denied. Each is audited, and the error is the same whether or not the target exists."""

import asyncio

import pytest

from chambers.adapter.v1.adapter_pb2_grpc import AdapterServiceStub
from chambers.vfs.v1.verbs_pb2 import ReadRequest
from chambers_core.auth.people import PersonToken
from chambers_core.auth.tokens import Grant, RuntimeCredential
from chambers_core.errors import ChambersError, Conflict, Denied, Invalid, Unauthenticated
from chambers_core.rpc.channels import connect
from chambers_core.rpc.statuses import translate_errors
from chambers_ops.keys import LocalKeys
from chambers_vfs.admin import MembershipChange
from chambers_vfs.client import Vfs
from chambers_vfs.kit import serve
from chambers_vfs.ops import VERBS, Op, Scope
from tests.support.gateway import NEW_MATTER, running_gateway
from tests.support.trust import ADMIN, BOB, RIVAL_ALICE, Trust

ACCESS = {"memos": VERBS, "matters": [Op.CREATE]}
ALICES = PersonToken(iss="chambers-local", sub="alice", firm="acme", org="acme-group", principal="lawyer")


async def denials(gateway) -> list[dict]:
    # An admin's search waits until every earlier record is on disk.
    await gateway.vfs(ADMIN).audit(page_size=1)
    return gateway.sql("SELECT * FROM audit WHERE outcome = 'denied' ORDER BY id")


@pytest.fixture
def refused(gateway, matter, memos):
    """Tries a memo that exists, one that does not, and a matter that does not."""

    async def check(attempt, error, rule, who):
        before, refusals, firsts = len(await denials(gateway)), set(), []
        memos.calls.clear()
        for target in (f"{matter}/advice", f"{matter}/missing", "m-000000000000/advice"):
            with pytest.raises(ChambersError) as raised:
                await attempt(target)
            refusals.add((raised.type, raised.value.message))
            rows = (await denials(gateway))[before:]
            firsts.append((rows[0]["rule"], f"{rows[0]['firm']}/{rows[0]['person']}"))
            before += len(rows)
        assert [kind for kind, _ in refusals] == [error]
        assert firsts == [(rule, who), (rule, who), ("not-visible" if rule == "walled" else rule, who)]
        assert not memos.calls

    return check


def reading(vfs):
    return lambda target: vfs.read(f"memos://{target}")


async def test_another_firm(gateway, refused):
    await refused(reading(gateway.vfs(RIVAL_ALICE)), Denied, "not-visible", "rival/alice")


async def test_a_walled_colleague(gateway, matter, refused):
    await gateway.vfs(ADMIN).assign(matter, "bob")
    run = await gateway.run(Scope.MATTER, matter, ACCESS, who=BOB)
    await run.vfs.read(f"memos://{matter}/advice")

    await gateway.vfs(ADMIN).assign(matter, "bob", MembershipChange.WALL)

    await refused(reading(gateway.vfs(BOB)), Denied, "walled", "acme/bob")
    with pytest.raises(Denied):
        await run.vfs.read(f"memos://{matter}/advice")


async def test_a_firm_agent_in_a_matter_that_it_did_not_open(gateway, refused):
    run = await gateway.run(Scope.FIRM, "", ACCESS, thread_id="intake")
    await run.vfs.create("matters://acme", NEW_MATTER)

    await refused(reading(run.vfs), Denied, "out-of-reach", "acme/alice")


async def test_a_look_alike_or_encoded_path(gateway, other_matter, refused):
    run = await gateway.run(Scope.MATTER, other_matter, ACCESS)

    for infix, error, rule in [
        ("0/", Denied, "out-of-reach"),
        ("\u200b/", Denied, "out-of-reach"),
        ("／..／", Denied, "out-of-reach"),
        ("/../", Invalid, "bad-path"),
        ("/%2e%2e/", Invalid, "bad-path"),
        ("%2F..%2F", Invalid, "bad-path"),
        ("/..%252F", Invalid, "bad-path"),
    ]:
        head = f"memos://{other_matter}{infix}"
        await refused(lambda target, head=head: run.vfs.read(head + target), error, rule, "acme/alice")


async def test_from_path_into_another_matter(gateway, other_matter, refused):
    run = await gateway.run(Scope.MATTER, other_matter, ACCESS)

    def copying(target):
        return run.vfs.create(f"memos://{other_matter}", {"name": "copy", "from_path": f"memos://{target}"})

    await refused(copying, Denied, "out-of-reach", "acme/alice")


async def test_a_token_of_another_kind_or_expired_or_from_another_issuer(
    gateway, matter, refused, trust, tmp_path
):
    await gateway.run(Scope.MATTER, matter, ACCESS, run_id="r")
    stranger = Trust(LocalKeys.ensure(tmp_path / "stranger"))

    for token in (
        (await gateway.vfs().ticket(f"memos://{matter}/advice", Op.READ)).token,
        trust.sign("runtime", RuntimeCredential()),
        trust.sign("identity", ALICES, lifetime=-1),
        trust.sign("gateway", Grant(firm="acme", run_id="r"), lifetime=-1),
        stranger.sign("identity", ALICES),
        trust.sign("identity", ALICES.model_copy(update={"iss": "elsewhere"})),
    ):
        await refused(reading(Vfs(gateway.channel, token)), Unauthenticated, "bad-credential", "/")


async def test_a_ticket_for_another_adapter(gateway, matter, memos, refused, trust, tmp_path):
    ticket = trust.ticket(Op.READ, f"letters://{matter}")
    messages = set()
    async with serve(trust.adapter_settings(tmp_path), [memos]) as address, connect(address) as direct:
        for name in ("advice", "missing"):
            with pytest.raises(Unauthenticated) as raised, translate_errors("memos"):
                await AdapterServiceStub(direct).Read(
                    ReadRequest(path=f"memos://{matter}/{name}"), metadata=ticket
                )
            messages.add(raised.value.message)

    assert (len(messages), memos.calls) == (1, [])
    at_the_gateway = Vfs(gateway.channel, ticket[0][1].removeprefix("Bearer "))
    await refused(reading(at_the_gateway), Unauthenticated, "bad-credential", "/")


async def test_someone_elses_request_id(gateway, matter, refused):
    first = await gateway.vfs().create("matters://acme", NEW_MATTER, request_id="same")
    await gateway.vfs().edit(f"memos://{matter}/advice", {"text": "!"}, request_id="same")
    run = await gateway.run(Scope.FIRM, "", ACCESS)

    def repeating(target):
        return gateway.vfs(BOB).edit(f"memos://{target}", {"text": "!"}, request_id="same")

    await refused(repeating, Denied, "not-visible", "acme/bob")
    assert (await gateway.vfs(BOB).create("matters://acme", NEW_MATTER, request_id="same")).id != first.id
    # Her own agent cannot collect the result either, which would bring the matter within its reach.
    with pytest.raises(Conflict):
        await run.vfs.create("matters://acme", NEW_MATTER, request_id="same")
    last = (await denials(gateway))[-1]
    assert (last["agent"], last["request_id"], last["rule"]) == ("lawrence", "same", "adapter-refused")


async def test_five_seconds_after_removal_through_another_replica(gateway, matter, refused, trust):
    run = await gateway.run(Scope.MATTER, matter, ACCESS)
    await run.vfs.read(f"memos://{matter}/advice")

    async with running_gateway(trust, gateway.data) as replica:
        await replica.vfs(ADMIN).assign(matter, "alice", MembershipChange.REMOVE)
        five_seconds = asyncio.create_task(asyncio.sleep(5))
    await five_seconds

    with pytest.raises(Denied, match="not yours to see"):
        await run.vfs.read(f"memos://{matter}/advice")
    await refused(reading(gateway.vfs()), Denied, "not-visible", "acme/alice")
