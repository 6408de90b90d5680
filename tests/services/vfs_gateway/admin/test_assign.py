import pytest

from chambers_core.auth.people import Principal
from chambers_core.errors import Conflict, Denied, Invalid
from chambers_vfs.admin import AssignmentResult, AuditFilter, MembershipChange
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
    with pytest.raises(Invalid, match="not a member"):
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


async def test_removing_a_non_member_fails_and_names_near_matches(gateway, matter):
    admin = gateway.vfs(ADMIN)
    await admin.assign(matter, "bob")

    with pytest.raises(Invalid, match=r"bobb is not a member .* nobody was removed\. Did you mean bob\?"):
        await admin.assign(matter, "bobb", MembershipChange.REMOVE)

    assert await sees(gateway, BOB, matter)


@pytest.mark.parametrize(
    ("typed", "near"),
    [
        ("carrol", ("carol",)),
        ("craol", ("carol",)),
        ("c\N{CYRILLIC SMALL LETTER A}rol", ("carol",)),
        ("carol@acme.example", ("carol",)),
        ("dmitri", ("dmitri.volkov@acme.example",)),
        ("zed@acme.example", ()),
    ],
    ids=ascii,
)
async def test_a_wall_against_a_non_member_is_set_and_says_so(gateway, matter, typed, near):
    admin = gateway.vfs(ADMIN)
    for member in ("carol", "dmitri.volkov@acme.example"):
        await admin.assign(matter, member)

    result = await admin.assign(matter, typed, MembershipChange.WALL)

    assert result.near_matches == near
    assert "is not a member" in result.notice
    assert all(each in result.notice for each in near)
    with pytest.raises(Denied, match="ethical wall"):
        await admin.assign(matter, typed)


async def test_lifting_a_wall_that_is_not_there_says_so(gateway, matter):
    admin = gateway.vfs(ADMIN)
    await admin.assign(matter, "carol", MembershipChange.WALL)

    assert (await admin.assign(matter, "carrol", MembershipChange.LIFT_WALL)).near_matches == ("carol",)
    assert await admin.assign(matter, "carol", MembershipChange.LIFT_WALL) == AssignmentResult()


@pytest.mark.parametrize("change", [MembershipChange.WALL, MembershipChange.REMOVE])
async def test_a_repeat_gets_the_first_reply_although_the_member_has_gone(gateway, matter, change):
    admin = gateway.vfs(ADMIN)
    for member in ("bob", "Bob"):
        await admin.assign(matter, member)

    replies = [await admin.assign(matter, "bob", change, request_id="same") for _ in range(2)]

    assert replies == [AssignmentResult()] * 2


async def test_a_repeat_of_a_misspelt_wall_says_so_again(gateway, matter):
    admin = gateway.vfs(ADMIN)

    first, repeat, again = [
        await admin.assign(matter, "alise", MembershipChange.WALL, request_id=each) for each in "112"
    ]

    assert first == repeat
    assert first.near_matches == again.near_matches == ("alice",)
    assert "already walled" in again.notice
