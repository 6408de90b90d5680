import pytest

from chambers_core.auth.people import Principal
from chambers_core.errors import Conflict, Denied, Invalid
from chambers_vfs.admin import AuditFilter, MembershipChange
from tests.support.postgres import on_both_databases
from tests.support.trust import ADMIN, ALICE, BOB, person


async def sees(gateway, who, matter) -> bool:
    listed = [entry.path.rest[0] for entry in (await gateway.vfs(who).list(f"matters://{who.firm}")).entries]
    try:
        await gateway.vfs(who).read(f"memos://{matter}/advice")
    except Denied:
        assert matter not in listed
        return False
    assert matter in listed
    return True


@on_both_databases
async def test_each_change_takes_effect_at_once(gateway, matter):
    assert not await sees(gateway, BOB, matter)
    for change, expected in [
        (MembershipChange.ADD, True),
        (MembershipChange.ADD, True),
        (MembershipChange.LIFT_WALL, True),
        (MembershipChange.REMOVE, False),
        (MembershipChange.REMOVE, False),
        (MembershipChange.ADD, True),
        (MembershipChange.WALL, False),
        (MembershipChange.WALL, False),
        (MembershipChange.LIFT_WALL, False),
        (MembershipChange.ADD, True),
    ]:
        await gateway.vfs(ADMIN).assign(matter, "bob", change)
        assert await sees(gateway, BOB, matter) == expected, change
    assert await sees(gateway, ALICE, matter)


async def test_being_an_admin_shows_no_matter(gateway, matter):
    await gateway.vfs(ADMIN).assign(matter, "bob")

    assert not await sees(gateway, ADMIN, matter)


async def test_only_the_firms_own_admins_assign(gateway, matter):
    with pytest.raises(Denied, match="Only an admin"):
        await gateway.vfs(ALICE).assign(matter, "bob")
    with pytest.raises(Denied, match="does not exist"):
        await gateway.vfs(person("Ada Abara", "rival", Principal.ADMIN)).assign(matter, "bob")

    assert not await sees(gateway, BOB, matter)


async def test_a_walled_person_cannot_be_assigned_even_after_removal(gateway, matter):
    admin = gateway.vfs(ADMIN)
    await admin.assign(matter, "bob", MembershipChange.WALL)
    await admin.assign(matter, "bob", MembershipChange.REMOVE)

    with pytest.raises(Denied, match="ethical wall"):
        await admin.assign(matter, "bob")

    refused = (await admin.audit(AuditFilter(op="assign"))).records[0]
    assert (refused.detail, refused.outcome, refused.matter) == ("add bob", "denied", matter)


async def test_a_wall_overrides_a_membership(gateway, matter):
    gateway.sql(f"INSERT INTO walls (firm, person, matter) VALUES ('acme', 'alice', '{matter}')", "adapters")

    with pytest.raises(Denied):
        await gateway.vfs().read(f"memos://{matter}/advice")


async def test_a_walled_admin_can_do_nothing_and_learns_nothing(gateway, matter):
    admin = gateway.vfs(ADMIN)
    await admin.assign(matter, ADMIN.id, MembershipChange.WALL)

    messages = set()
    for target, change in [
        *((matter, change) for change in MembershipChange),
        ("m-none", MembershipChange.ADD),
    ]:
        with pytest.raises(Denied) as refusal:
            await admin.assign(target, ADMIN.id, change)
        messages.add(refusal.value.message)

    assert len(messages) == 1


async def test_a_late_repeat_does_not_undo_a_removal(gateway, matter):
    admin = gateway.vfs(ADMIN)
    await admin.assign(matter, "bob", request_id="first")
    await admin.assign(matter, "bob", MembershipChange.REMOVE)

    await admin.assign(matter, "bob", request_id="first")

    assert not await sees(gateway, BOB, matter)
    with pytest.raises(Conflict):
        await admin.assign(matter, "carol", request_id="first")


@pytest.mark.parametrize("who", ["", "bob ", "bob\u200b", "bob\0"], ids=ascii)
async def test_a_wall_against_a_mistyped_id_is_refused(gateway, matter, who):
    with pytest.raises(Invalid):
        await gateway.vfs(ADMIN).assign(matter, who, MembershipChange.WALL)


@pytest.mark.parametrize("change", [MembershipChange.WALL, MembershipChange.REMOVE])
async def test_a_members_id_in_another_letter_case_is_refused(gateway, matter, change):
    await gateway.vfs(ADMIN).assign(matter, "bob")
    with pytest.raises(Invalid, match="id is bob"):
        await gateway.vfs(ADMIN).assign(matter, "Bob", change)
