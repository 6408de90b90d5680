"""`Explain`, `ListAudit` and `CheckMatters`."""

from contextlib import suppress

import pytest

from chambers_core.auth.people import Principal
from chambers_core.errors import Denied, Invalid, NotFound, Unauthenticated
from chambers_vfs.admin import AuditFilter, MembershipChange
from chambers_vfs.ops import Op, Scope
from tests.support.gateway import NEW_MATTER
from tests.support.postgres import on_both_databases
from tests.support.trust import ADMIN, BOB, RIVAL_ALICE, person

RIVAL_ADMIN = person("Ada Abara", "rival", Principal.ADMIN)


async def test_an_author_learns_which_rule_stops_their_agent(gateway, matter, other_matter, memos):
    async def rule(op, path, scope_ref=matter):
        agent = {"scope": Scope.MATTER, "scope_ref": scope_ref, "access": {"memos": [Op.READ]}}
        return (await gateway.vfs().explain(op, path, **agent)).rule

    assert await rule(Op.READ, f"memos://{matter}/missing") == "allowed"
    assert await rule(Op.EDIT, f"memos://{matter}/advice") == "not-in-config"
    assert await rule(Op.DOWNLOAD, f"memos://{matter}/advice") == "people-only"
    assert await rule(Op.READ, f"memos://{other_matter}/advice") == "out-of-reach"
    assert await rule(Op.READ, "memos://m-none/advice", "m-none") == "not-visible"
    assert await rule(Op.READ, "ledgers://acme") == "unknown-namespace"
    assert not memos.calls


async def test_a_run_is_explained_to_its_person_and_to_admins(gateway):
    await gateway.run(Scope.FIRM, "", {"letters": [Op.READ]}, run_id="r", attachments=["letters://inbox/a"])

    for asker in (gateway.vfs(), gateway.vfs(ADMIN)):
        assert (await asker.explain(Op.READ, "letters://inbox/a", run_id="r")).allowed
        assert not (await asker.explain(Op.READ, "letters://inbox/b", run_id="r")).allowed
    for outsider in (BOB, RIVAL_ALICE, RIVAL_ADMIN):
        with pytest.raises(NotFound):
            await gateway.vfs(outsider).explain(Op.READ, "letters://inbox/a", run_id="r")


async def test_only_an_admin_outside_the_wall_is_told_of_it(gateway, matter):
    admin, bob, path = gateway.vfs(ADMIN), gateway.vfs(BOB), f"memos://{matter}"
    await admin.assign(matter, "bob", MembershipChange.WALL)

    assert (await admin.explain(Op.LIST, path, person="bob")).rule == "walled"
    assert await bob.explain(Op.LIST, path) == await bob.explain(Op.LIST, "memos://m-none")
    with pytest.raises(Denied, match="Only an admin"):
        await bob.explain(Op.LIST, path, person="alice")
    await admin.assign(matter, ADMIN.id, MembershipChange.WALL)
    with pytest.raises(Denied):
        await admin.explain(Op.LIST, path, person="alice")


@on_both_databases
async def test_the_log_is_filtered(gateway, matter, other_matter):
    run = await gateway.run(Scope.MATTER, matter, {"memos": [Op.READ]}, run_id="r")
    await run.vfs.read(f"memos://{matter}/advice")
    await gateway.vfs().stat(f"memos://{other_matter}/advice")
    for root in (matter, f"{matter}0"):
        with suppress(Denied):
            await gateway.vfs(BOB).list(f"memos://{root}")

    async def ops(**wanted):
        return [each.op for each in (await gateway.vfs(ADMIN).audit(AuditFilter(**wanted))).records]

    assert await ops(run="r") == await ops(agent="lawrence") == ["read", "open-grant"]
    assert await ops(person="bob") == await ops(outcome="denied") == ["list", "list"]
    assert await ops(matter=matter) == ["list", "read", "open-grant"]
    assert await ops(path=f"memos://{matter}") == ["list", "read"]
    [stat] = (await gateway.vfs(ADMIN).audit(AuditFilter(op="stat"))).records
    assert await ops(person="alice", since=stat.time) == ["stat"]
    assert await ops(person="alice", until=stat.time) == ["read", "open-grant", "create", "create"]


@on_both_databases
async def test_pages_neither_skip_nor_repeat_while_the_log_grows(gateway, matter):
    paths = [f"memos://{matter}/{number}" for number in range(7)]
    for path in paths:
        await gateway.vfs().list(path)

    seen, token = [], ""
    while token or not seen:
        page = await gateway.vfs(ADMIN).audit(AuditFilter(op="list"), page_size=3, page_token=token)
        seen, token = seen + [each.path for each in page.records], page.next_page_token
        await gateway.vfs().list(paths[0])

    assert seen == paths[::-1]
    with pytest.raises(Invalid, match="page token"):
        await gateway.vfs(ADMIN).audit(page_token="nönsense")


@on_both_databases
async def test_only_the_firms_admins_read_the_log_and_walls_apply(gateway, matter, other_matter):
    admin = gateway.vfs(ADMIN)
    await gateway.vfs().list(f"memos://{other_matter}")
    await admin.assign(matter, ADMIN.id, MembershipChange.WALL)
    for _ in range(3):
        await gateway.vfs().list(f"memos://{matter}")

    with pytest.raises(Denied, match="Only an admin"):
        await gateway.vfs().audit()
    assert [each.op for each in (await gateway.vfs(RIVAL_ADMIN).audit()).records] == ["list-audit"]
    page = await admin.audit(AuditFilter(op="list"), page_size=1)
    assert ([each.matter for each in page.records], page.next_page_token) == ([other_matter], "")
    assert await admin.audit(AuditFilter(matter=matter)) == await admin.audit(AuditFilter(matter="m-none"))


@on_both_databases
async def test_check_matters_reports_what_a_person_may_still_see(gateway, matter, chats):
    run = await gateway.run(Scope.FIRM, "", {"matters": [Op.CREATE]}, run_id="r", thread_id="intake")
    opened = (await run.vfs.create("matters://acme", NEW_MATTER)).id
    await gateway.vfs().list("chats://alice")
    asked = ([matter, "m-none", "inbox"], ["intake", "other"])

    async def visible():
        by_token = await gateway.vfs().matters(*asked)
        assert by_token == await gateway.grants.matters_of_run("acme", "r", *asked)
        assert by_token == await gateway.grants.matters_of_ticket(chats.calls[0].ticket, *asked)
        assert by_token.opened == {"intake": {opened}, "other": set()}
        return by_token.visible

    assert await visible() == {matter, opened}
    await gateway.vfs(ADMIN).assign(opened, "alice", MembershipChange.WALL)
    assert await visible() == {matter}
    bobs = await gateway.vfs(BOB).matters(*asked)
    assert not bobs.visible | bobs.opened["intake"]


async def test_the_runtime_asks_only_about_people_that_it_is_working_for(gateway, matter, memos):
    await gateway.run(Scope.USER, "", {}, run_id="r")
    gateway.sql("UPDATE runs SET renewable_until = 0")
    await gateway.vfs().list(f"memos://{matter}")

    for call in (
        gateway.grants.matters_of_run("acme", "r", [matter]),
        gateway.grants.matters_of_run("acme", "unknown", [matter]),
        gateway.grants.matters_of_ticket(memos.calls[0].ticket, [matter]),
        gateway.grants.matters_of_ticket("", [matter]),
    ):
        with pytest.raises(Unauthenticated):
            await call
