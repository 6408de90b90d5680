"""Every namespace, op and agent scope, over gRPC and on the adapters that we ship."""

import asyncio
from contextlib import suppress
from itertools import product

import pytest

from chambers_core.errors import Denied, Invalid, NotFound
from chambers_vfs.kit import serve
from chambers_vfs.ops import VERBS, Op, Scope
from tests.support.gateway import NEW_MATTER
from tests.support.memos import Chats, Memos
from tests.support.reference import running_reference
from tests.support.trust import ADMIN, BOB

SHIPPED = {
    "documents": ("matter", "read list stat search create edit"),
    "files": ("matter", "read list stat search edit"),
    "notes": ("matter", "read list search create edit"),
    "emails": ("matter", "read list search create edit"),
    "tasks": ("matter", "read list search create"),
    "keydates": ("matter", "read list search create"),
    "artifacts": ("matter", "read list stat search create"),
    **dict.fromkeys(
        ["contacts", "parties", "calls", "messages", "quotes", "feeagreements"],
        ("matter", "read list search"),
    ),
    "forms": ("jurisdiction", "read list"),
    "precedents": ("firm", "read list search"),
    "matters": ("firm", "read list create"),
}
# The two scopes that those do not have.
TABLE = SHIPPED | {"chats": ("user", " ".join(VERBS)), "policies": ("org", " ".join(VERBS))}
REFS = {
    "matter": ["mine", "opened", "bobs"],
    "firm": ["acme", "rival"],
    "org": ["acme-group", "rival-group"],
    "user": ["alice", "bob"],
    "jurisdiction": ["england-wales", "scotland"],
}
REACHES = {
    None: {"mine", "opened", "acme", "acme-group", "alice", "england-wales", "scotland"},
    Scope.MATTER: {"mine", "acme", "acme-group", "alice", "england-wales"},
    Scope.FIRM: {"opened", "acme", "acme-group", "alice", "england-wales", "scotland"},
    Scope.ORG: {"acme-group", "alice", "england-wales", "scotland"},
    Scope.USER: {"alice", "england-wales", "scotland"},
    Scope.JURISDICTION: {"scotland"},
}
CALLS = {
    Op.READ: lambda vfs, root: vfs.read(f"{root}/missing"),
    Op.LIST: lambda vfs, root: vfs.list(root),
    Op.STAT: lambda vfs, root: vfs.stat(f"{root}/missing"),
    Op.SEARCH: lambda vfs, root: vfs.search("rent", root),
    Op.CREATE: lambda vfs, root: vfs.create(root, {}),
    Op.EDIT: lambda vfs, root: vfs.edit(f"{root}/missing", {}),
    Op.UPLOAD: lambda vfs, root: vfs.upload(root, "", b"."),
    Op.LOAD: lambda vfs, root: vfs.load(root, "", b"."),
    Op.DOWNLOAD: lambda vfs, root: vfs.download(f"{root}/missing"),
    Op.DELETE: lambda vfs, root: vfs.delete(f"{root}/missing"),
}


class Policies(Memos):
    name = "policies"
    scope = Scope.ORG


@pytest.fixture
async def gateway(trust, tmp_path):
    async with (
        serve(trust.adapter_settings(tmp_path), [Chats(), Policies()]) as address,
        running_reference(trust, tmp_path, others={address: ["chats", "policies"]}) as firm,
    ):
        yield firm.gateway


async def reaches_the_adapter(call) -> bool:
    try:
        with suppress(Invalid, NotFound):
            await call
    except Denied:
        return False
    return True


async def test_every_namespace_op_and_scope(gateway):
    namespaces = (await gateway.vfs().catalogue()).namespaces
    assert {name: (each.scope, set(each.ops) & set(VERBS)) for name, each in namespaces.items()} == {
        name: (scope, set(verbs.split())) for name, (scope, verbs) in TABLE.items()
    }
    access = dict.fromkeys(TABLE, VERBS)
    intake = await gateway.run(Scope.FIRM, "", access, thread_id="intake")
    ids = {
        "mine": await gateway.open_matter(),
        "opened": (await intake.vfs.create("matters://acme", NEW_MATTER)).id,
        "bobs": await gateway.open_matter(BOB),
    }
    cases = [(name, op, ref) for name, op in product(TABLE, CALLS) for ref in REFS[TABLE[name][0]]]
    expected_denials = 0

    for scope, reach in REACHES.items():
        vfs = gateway.vfs()
        if scope:
            scope_ref = {Scope.MATTER: ids["mine"], Scope.JURISDICTION: "scotland"}.get(scope, "")
            vfs = (await gateway.run(scope, scope_ref, access, thread_id="intake")).vfs

        def call(name, op, ref, vfs=vfs):
            root = f"{name}://{ids.get(ref, ref)}"
            if name == "matters" and op is Op.READ:
                return vfs.read(f"{root}/{ids['mine']}")
            return CALLS[op](vfs, root)

        def is_allowed(name, op, ref, scope=scope, reach=reach):
            offered = (
                op in TABLE[name][1].split() if op in VERBS else not scope and op in namespaces[name].ops
            )
            return offered and ref in reach and ((name, op) != ("matters", Op.READ) or "mine" in reach)

        outcomes = await asyncio.gather(*(reaches_the_adapter(call(*case)) for case in cases))

        allowed = {case for case in cases if is_allowed(*case)}
        assert {case for case, reached in zip(cases, outcomes, strict=True) if reached} == allowed, scope
        expected_denials += len(cases) - len(allowed)

    await gateway.vfs(ADMIN).audit(page_size=1)
    assert gateway.sql("SELECT count(*) AS n FROM audit WHERE outcome = 'denied'") == [
        {"n": expected_denials}
    ]
