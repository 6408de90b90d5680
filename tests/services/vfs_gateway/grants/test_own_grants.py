"""The grants that a person opens for their own MCP client."""

import time

import pytest

from chambers.vfs.v1 import vfs_pb2, vfs_pb2_grpc
from chambers_core.auth.people import PersonToken
from chambers_core.auth.tokens import Grant
from chambers_core.errors import Conflict, Denied, Invalid
from chambers_core.rpc.channels import bearer_metadata
from chambers_core.rpc.statuses import translate_errors
from chambers_vfs.grants import open_own_grant
from chambers_vfs.ops import VERBS, Op, Scope
from tests.support.trust import ALICE, BOB


async def opened(gateway, token, **request):
    with translate_errors("the gateway"):
        return await vfs_pb2_grpc.VfsServiceStub(gateway.channel).OpenOwnGrant(
            vfs_pb2.OpenOwnGrantRequest(**request), metadata=bearer_metadata(token)
        )


async def test_an_own_grant_only_narrows_what_the_person_may_do(gateway, matter, other_matter, trust):
    own = await open_own_grant(gateway.channel, trust.token(), matter, {"memos": [Op.READ]})

    assert (await own.vfs.read(f"memos://{matter}/advice")).text == "Settle."
    with pytest.raises(Denied):
        await own.vfs.read(f"memos://{other_matter}/advice")
    with pytest.raises(Denied):
        await own.vfs.list(f"memos://{matter}")
    with pytest.raises(Denied):
        await open_own_grant(gateway.channel, trust.token(BOB), matter, {"memos": VERBS})
    with pytest.raises(Invalid, match="for people"):
        await open_own_grant(gateway.channel, trust.token(), matter, {"memos": [Op.DOWNLOAD]})


async def test_an_own_grant_cannot_take_over_a_run_or_another_persons_session(gateway, matter, trust):
    await gateway.run(Scope.MATTER, matter, {"memos": VERBS}, run_id="run-1")
    await opened(gateway, trust.token(), session_id="run-1", matter=matter)

    assert {row["id"] for row in gateway.sql("SELECT id FROM runs")} == {"run-1", "mcp:run-1"}
    with pytest.raises(Conflict):
        await opened(gateway, trust.token(BOB), session_id="run-1", matter=await gateway.open_matter(BOB))
    with pytest.raises(Invalid):
        await opened(gateway, trust.token(), session_id="", matter=matter)


async def test_an_own_grant_is_renewed_when_it_expires(gateway, matter, trust, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Grant, "LIFETIME_SECONDS", 0)
        own = await open_own_grant(gateway.channel, trust.token(), matter, {"memos": [Op.READ]})

    assert (await own.vfs.read(f"memos://{matter}/advice")).text == "Settle."
    assert len(gateway.sql("SELECT id FROM runs")) == 1


async def test_an_own_grant_does_not_outlast_the_persons_token(gateway, matter, trust):
    claims = PersonToken(iss="chambers-local", sub=ALICE.id, firm="acme", org="o", principal="lawyer")
    token = trust.sign("identity", claims, lifetime=100)

    response = await opened(gateway, token, session_id="s", matter=matter)

    assert time.time() < response.grant.expire_time.seconds <= time.time() + 100
