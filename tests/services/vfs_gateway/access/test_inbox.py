import pytest

from chambers_core.errors import Denied, Invalid, TooLarge
from chambers_gateway.access.membership import MembershipAnswer, MembershipClient
from chambers_gateway.access.policy import MembershipStatus
from chambers_vfs.ops import VERBS, Op, Scope
from chambers_vfs.paths import Path
from tests.support.postgres import on_both_databases
from tests.support.trust import ALICE, BOB

ACCESS = {"letters": VERBS, "memos": VERBS}
GIVEN, OTHER = "letters://inbox/claim", "letters://inbox/claim2"


@pytest.fixture(autouse=True)
def inbox_files(letters):
    letters.memos |= {Path.parse(path): b"Dear Sirs" for path in (GIVEN, OTHER, f"{GIVEN}/annex")}


async def test_the_ticket_says_whose_inbox_it_is(gateway, letters):
    for who in (ALICE, BOB):
        await gateway.vfs(who).upload("letters://inbox", "new", b"bytes")

    assert [call.caller.person for call in letters.calls] == [ALICE, BOB]


async def test_a_run_reaches_only_what_it_was_given(gateway, matter):
    run = await gateway.run(Scope.MATTER, matter, ACCESS, attachments=[GIVEN])

    await run.vfs.read(GIVEN)
    await run.vfs.read(f"{GIVEN}/annex")
    await run.vfs.create(f"memos://{matter}", {"name": "copy", "from_path": GIVEN})
    assert str(run.roots[-1]) == GIVEN
    for call in (
        run.vfs.read(OTHER),
        run.vfs.list("letters://inbox"),
        run.vfs.create("letters://inbox", {"name": "new"}),
        run.vfs.create(f"memos://{matter}", {"name": "copy", "from_path": OTHER}),
    ):
        with pytest.raises(Denied, match="reach"):
            await call


@on_both_databases
async def test_attachments_last_for_the_thread_and_its_person_alone(gateway):
    for _ in range(2):
        await gateway.run(Scope.FIRM, "", ACCESS, thread_id="intake", attachments=[GIVEN, GIVEN])
    await gateway.run(Scope.FIRM, "", ACCESS, attachments=[GIVEN])

    await (await gateway.run(Scope.FIRM, "", ACCESS, thread_id="intake")).vfs.read(GIVEN)
    for other in ({"thread_id": "another"}, {"thread_id": "intake", "who": BOB}, {}):
        with pytest.raises(Denied, match="reach"):
            await (await gateway.run(Scope.FIRM, "", ACCESS, **other)).vfs.read(GIVEN)


async def test_an_attachment_widens_nothing_else(gateway, matter, other_matter):
    elsewhere = f"memos://{other_matter}/advice"
    run = await gateway.run(Scope.MATTER, matter, {"memos": VERBS}, attachments=[elsewhere, GIVEN])

    with pytest.raises(Denied, match="reach"):
        await run.vfs.read(elsewhere)
    with pytest.raises(Denied, match="may not read"):
        await run.vfs.read(GIVEN)


async def test_no_run_starts_with_an_invalid_attachment(gateway, matter):
    for error, attachments in (
        (Denied, [GIVEN, f"memos://{matter}/advice"]),
        (Invalid, ["letters://inbox"]),
        (Invalid, [f"{GIVEN}/../x"]),
        (TooLarge, [GIVEN] * 101),
    ):
        with pytest.raises(error):
            await gateway.run(Scope.FIRM, "", ACCESS, who=BOB, attachments=attachments)

    assert gateway.sql("SELECT * FROM runs") == gateway.sql("SELECT * FROM attachments") == []


async def test_no_matter_is_called_inbox_whatever_the_adapter_says(gateway, monkeypatch):
    async def always(*_):
        return MembershipAnswer(MembershipStatus.MEMBER)

    monkeypatch.setattr(MembershipClient, "_fetch", always)

    for call in (
        gateway.vfs().list("memos://inbox"),
        gateway.vfs().read("matters://acme/inbox"),
        gateway.run(Scope.MATTER, "inbox", {"letters": [Op.LIST]}),
    ):
        with pytest.raises(Denied):
            await call
