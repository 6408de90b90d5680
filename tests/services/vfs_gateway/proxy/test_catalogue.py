import asyncio

import pytest
from pydantic import ValidationError

from chambers_core.errors import Unavailable
from chambers_ops.keys import LocalKeys
from chambers_vfs.kit import serve
from chambers_vfs.ops import Op, Scope
from tests.support.gateway import bare_gateway, eventually
from tests.support.memos import Memos
from tests.support.trust import Trust, free_address


class Guides(Memos):
    name = "guides"
    scope = Scope.FIRM


class Forms(Memos):
    name = "forms"
    scope = Scope.JURISDICTION


def described(gateway, *names):
    async def check():
        return set((await gateway.vfs().catalogue()).namespaces) == set(names)

    return eventually(check)


async def test_the_catalogue_is_what_the_adapters_describe(gateway):
    namespaces = (await gateway.grants.catalogue()).namespaces

    assert list(namespaces) == ["chats", "letters", "matters", "memos"]
    assert [name for name in namespaces if namespaces[name].has_inbox] == ["letters"]
    assert set(namespaces["matters"].ops) == {Op.READ, Op.LIST, Op.CREATE}
    memos = namespaces["memos"]
    assert (memos.scope, memos.owner, memos.description) == (Scope.MATTER, "the tests", "Short memos.")
    assert memos.ops[Op.CREATE].schema["required"] == ["name"]
    assert memos.ops[Op.CREATE].path_fields == ("from_path", "attachments")
    assert memos.ops[Op.EDIT].guidance == "An edit appends."


async def test_an_adapter_may_start_late_stop_and_come_back_changed(trust, tmp_path, monkeypatch):
    monkeypatch.setattr("chambers_gateway.proxy.catalogue.REFRESH_SECONDS", 0.05)
    address = free_address()
    settings = trust.adapter_settings(tmp_path, listen=address)

    async with bare_gateway(trust, tmp_path, {address: ["guides", "forms"]}) as gateway:
        assert (await gateway.vfs().catalogue()).pending == ("forms", "guides")
        with pytest.raises(Unavailable, match="has not answered yet"):
            await gateway.vfs().list("guides://acme")

        async with serve(settings, [Guides()]):
            await described(gateway, "guides")
            await gateway.vfs().list("guides://acme")

        await asyncio.sleep(0.2)
        await described(gateway, "guides")
        with pytest.raises(Unavailable, match="Cannot reach the adapter for guides"):
            await gateway.vfs().list("guides://acme")

        async with serve(settings, [Guides(), Forms()]):
            await described(gateway, "guides", "forms")


async def test_an_adapter_cannot_claim_anothers_namespace(trust, tmp_path):
    owner, claimant = Guides(), Guides()
    claimant.description = "Mine now."
    async with (
        serve(trust.adapter_settings(tmp_path), [owner]) as first,
        serve(trust.adapter_settings(tmp_path), [claimant, Forms(), Memos()]) as second,
        bare_gateway(trust, tmp_path, {first: ["guides"], second: ["forms"]}) as gateway,
    ):
        await described(gateway, "guides", "forms")
        await gateway.vfs().list("guides://acme")

        assert (await gateway.vfs().catalogue()).namespaces["guides"].description == "Short memos."
        assert (len(owner.calls), len(claimant.calls)) == (1, 0)


def test_a_namespace_has_one_owner(trust, tmp_path):
    with pytest.raises(ValidationError, match="more than one adapter is given notes"):
        trust.gateway_settings(tmp_path, {"127.0.0.1:1": ["notes"], "127.0.0.1:2": ["notes"]})


async def test_an_adapter_with_the_wrong_key_is_not_blamed_on_the_caller(trust, tmp_path):
    stranger = Trust(LocalKeys.ensure(tmp_path / "stranger"))
    address = free_address()

    async with bare_gateway(trust, tmp_path, {address: ["guides"]}) as gateway:
        async with serve(trust.adapter_settings(tmp_path, address), [Guides()]):
            await described(gateway, "guides")

        async def blames_the_key():
            with pytest.raises(Unavailable) as failure:
                await gateway.vfs().list("guides://acme")
            return "check its key" in failure.value.message

        async with serve(stranger.adapter_settings(tmp_path, address), [Guides()]):
            await eventually(blames_the_key)
