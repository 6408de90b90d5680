"""Replacing a signing key while services run."""

import pytest

from chambers_core.auth import keys, tokens
from chambers_core.auth.keys import generate_key_pair
from chambers_core.errors import Unauthenticated
from chambers_ops.keys import LocalKeys
from chambers_vfs.client import Vfs
from chambers_vfs.ops import Op, Scope
from tests.support.gateway import running_gateway
from tests.support.trust import Trust


@pytest.mark.parametrize("holder", ["gateway", "runtime", "identity"])
async def test_a_signing_key_is_replaced_and_no_call_fails(tmp_path, holder, monkeypatch):
    monkeypatch.setattr(keys, "RELOAD_SECONDS", 0)
    monkeypatch.setattr(tokens, "CACHE_SECONDS", 0)
    trust = Trust(local_keys := LocalKeys.ensure(tmp_path))
    async with running_gateway(trust, tmp_path) as gateway:
        matter, grants = await gateway.open_matter(), gateway.grants

        async def work() -> Vfs:
            await grants.catalogue()
            run = await gateway.run(Scope.MATTER, matter, {"matters": [Op.READ]})
            await run.vfs.read(f"matters://acme/{matter}")
            return run.vfs

        signed_before = {
            "gateway": await work(),
            "runtime": Vfs(gateway.channel, trust.sign("runtime", tokens.RuntimeCredential())),
            "identity": gateway.vfs(),
        }[holder]
        private, public = generate_key_pair()
        for file, content in [
            (local_keys.public(holder), local_keys.public(holder).read_bytes() + public),
            (local_keys.private(holder), private),
        ]:
            file.write_bytes(content)
            await work()
            await signed_before.catalogue()
        local_keys.public(holder).write_bytes(public)
        await work()
        with pytest.raises(Unauthenticated):
            await signed_before.catalogue()
