"""An inbox file that has been filed in a matter keeps to that matter's walls, export and erasure."""

import json
from email import message_from_bytes, policy

import pytest
import pytest_asyncio

from chambers_core.errors import Conflict, Denied, Invalid, NotFound
from chambers_gateway.access import filings
from chambers_gateway.migrations import gateway_2
from chambers_ops.services import Service
from chambers_vfs.admin import AuditFilter, MembershipChange
from chambers_vfs.ops import Op
from tests.ops.databases import find_word, open_database
from tests.ops.firm import running_firm
from tests.ops.sample_matter import OPPONENT_REDLINE, export_files, script_message
from tests.support import uploads
from tests.support.editing import word_file
from tests.support.gateway import NEW_MATTER
from tests.support.postgres import DATABASES, database_setting

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module", params=DATABASES)
async def firm(request, tmp_path_factory):
    async with running_firm(tmp_path_factory.mktemp("firm"), database_setting(request)) as firm:
        yield firm


async def uploaded(vfs, word):
    return str((await vfs.upload("files://inbox", f"{word}.docx", word_file(f"{word} is owed £900."))).path)


async def opened_with(vfs, *paths):
    return (await vfs.create("matters://acme", NEW_MATTER | {"attachments": paths})).id


async def drafted_from(vfs, path):
    matter = await opened_with(vfs)
    await vfs.create(f"documents://{matter}", {"title": "Draft", "from_path": path})
    return matter


async def reading(firm, person, *paths, then=(), **turn):
    """A new thread that is given the files and reads them."""
    calls = script_message(*(("read", {"path": each}) for each in paths), *then)
    async with firm.agents(person) as agents:
        return await agents.run("lawrence" if "scope" in turn else "clerk", calls, attachments=paths, **turn)


async def listed(vfs, root, query=""):
    return {str(each.path) for each in (await vfs.list(root, query=query)).entries}


@pytest.mark.parametrize("filed", [opened_with, drafted_from])
async def test_a_wall_closes_the_original_and_each_thread_that_was_given_it(firm, filed):
    person = filed.__name__
    vfs, admin = firm.vfs(person), firm.vfs()
    original, unfiled = await uploaded(vfs, "Ashgrove"), await uploaded(vfs, "Other")
    own, innocent = await opened_with(vfs), await reading(firm, person, unfiled)
    earlier = await reading(firm, person, original)
    matter = await filed(vfs, original)
    later = await reading(firm, person, original, scope=own)
    assert len(await listed(vfs, f"threads://{person}")) == 3

    await admin.assign(matter, person, MembershipChange.WALL)

    assert await listed(vfs, "files://inbox") == {unfiled}
    assert await listed(vfs, "files://inbox", "Ashgrove") == set()
    assert await listed(vfs, f"threads://{person}") == {f"threads://{person}/{innocent.thread_id}"}
    async with firm.agents(person) as agents:
        for call in (
            vfs.read(original),
            vfs.stat(original),
            vfs.download(original),
            vfs.edit(original, {"name": "a.docx"}),
            vfs.ticket(original, Op.READ),
            opened_with(vfs, original),
            drafted_from(vfs, original),
            reading(firm, person, original),
            vfs.read(f"threads://{person}/{earlier.thread_id}"),
            agents.run("clerk", "[]", thread=earlier.thread_id),
            agents.run("lawrence", "[]", thread=later.thread_id),
        ):
            with pytest.raises(Denied):
                await call
    refusals = await admin.audit(AuditFilter(person=person, path=original, outcome="denied"))
    assert {each.rule for each in refusals.records} == {"walled"}

    for change in (MembershipChange.LIFT_WALL, MembershipChange.ADD):
        await admin.assign(matter, person, change)
    assert "Ashgrove" in (await vfs.read(original)).text
    assert len(await listed(vfs, f"threads://{person}")) == 3


async def test_a_wall_closes_the_email_around_a_filed_attachment_but_not_its_other_attachments(firm):
    vfs, attached = firm.vfs("cy"), {"ours.txt": b"Ours.", "theirs.txt": b"Theirs."}
    mail = (await vfs.upload("files://inbox", "a.eml", uploads.mail("Two", "", attached).as_bytes())).path
    sibling = await reading(firm, "cy", f"{mail}/2")
    await reading(firm, "cy", str(mail))

    await firm.vfs().assign(await opened_with(vfs, f"{mail}/1"), "cy", MembershipChange.REMOVE)

    assert await listed(vfs, "files://inbox") == {f"{mail}/2"}
    assert await listed(vfs, "threads://cy") == {f"threads://cy/{sibling.thread_id}"}
    with pytest.raises(Denied):
        await vfs.download(mail)


@pytest.mark.parametrize("filed", [opened_with, drafted_from])
async def test_an_erasure_takes_the_original_and_each_thread_that_was_given_it(firm, filed):
    person, word = f"eve_{filed.__name__}", "Thistlewood"
    vfs = firm.vfs(person)
    original, unfiled = await uploaded(vfs, word), await uploaded(vfs, "Other")
    innocent = await reading(firm, person, unfiled)
    await reading(firm, person, original, request_id="first")
    await reading(firm, person, original, scope=await opened_with(vfs))
    assert ("agent-runtime", "saves") in find_word(firm, word)

    assert not (await firm.vfs().erase_matter(await filed(vfs, original))).failed

    assert find_word(firm, word) == set()
    with pytest.raises(NotFound, match="erased"):
        await reading(firm, person, original, request_id="first")
    assert await listed(vfs, "files://inbox") == {unfiled}
    assert await listed(vfs, f"threads://{person}") == {f"threads://{person}/{innocent.thread_id}"}


async def test_an_erasure_finds_a_thread_that_was_given_the_original_as_it_began(firm, monkeypatch):
    vfs, find_for_matter = firm.vfs("fay"), filings.find_for_matter
    original = await uploaded(vfs, "Larkspur")
    matter = await opened_with(vfs, original)
    await reading(firm, "fay", original)

    def without_the_thread_at_first(*arguments):
        monkeypatch.undo()
        return filings.MatterFilings(find_for_matter(*arguments).files, {})

    monkeypatch.setattr(filings, "find_for_matter", without_the_thread_at_first)
    await firm.vfs().erase_matter(matter)

    assert find_word(firm, "Larkspur") == set()


@pytest.mark.parametrize("person", ["walled", "erased"])
async def test_an_opening_whose_answer_the_gateway_never_got_counts_too(firm, person):
    vfs = firm.vfs(person)
    original = await uploaded(vfs, "Bramble")
    await reading(firm, person, original)
    matter = await opened_with(vfs, original)
    with open_database(Service.GATEWAY, firm.data, firm.database) as connection:
        assert connection.exec_driver_sql(f"DELETE FROM filings WHERE matter = '{matter}'").rowcount == 1

    admin = firm.vfs()
    await (
        admin.assign(matter, person, MembershipChange.WALL)
        if person == "walled"
        else admin.erase_matter(matter)
    )

    assert await listed(vfs, "files://inbox") == await listed(vfs, f"threads://{person}") == set()


async def test_erasing_a_colleagues_copy_leaves_my_original(firm):
    vfs = firm.vfs("jo")
    original = await uploaded(vfs, "Teasel")
    mine = await vfs.create("matters://acme", NEW_MATTER | {"attachments": [original]})
    await firm.vfs().assign(mine.id, "kit")

    await firm.vfs().erase_matter(await opened_with(firm.vfs("kit"), mine.details["files"][0]["path"]))

    assert "Teasel" in (await vfs.read(original)).text


async def test_a_write_that_fails_files_nothing(firm):
    vfs = firm.vfs("gil")
    original, matter = await uploaded(vfs, "Foxglove"), await opened_with(vfs)
    with pytest.raises(Invalid):
        await vfs.create(f"artifacts://{matter}", {"name": "Not a form", "from_path": original})

    await firm.vfs().erase_matter(matter)

    assert "Foxglove" in (await vfs.read(original)).text


async def test_an_upgrade_files_nothing_in_a_matter_that_it_did_not_go_to(firm):
    vfs = firm.vfs("una")
    first, second, refused, alone, *pair = [await uploaded(vfs, word) for word in "ABCDEF"]
    one, other = await opened_with(vfs), await opened_with(vfs)

    def draft(matter, path):
        # An id need only be new for its path.
        return vfs.create(f"documents://{matter}", {"title": "Draft", "from_path": path}, request_id="1")

    def opening(path):
        return "create", {"path": "matters://acme", "body": NEW_MATTER | {"attachments": [path]}}

    await draft(one, first)
    await draft(other, second)
    with pytest.raises(Conflict):
        await draft(one, refused)
    await reading(firm, "una", alone, then=[opening(alone)])
    await reading(firm, "una", *pair, then=map(opening, pair))

    with open_database(Service.GATEWAY, firm.data, firm.database) as connection:
        noted = set(map(tuple, connection.exec_driver_sql("SELECT * FROM filings WHERE person = 'una'")))
        found = {each for each in gateway_2._on_record(connection) if each[1] == "una"}
    assert {path for _, _, _, path, _ in noted} == {first, second, alone, *pair}
    assert found == {each for each in noted if each[3] not in pair}


async def test_an_erased_attachment_is_cut_out_of_each_email_around_it(firm):
    vfs, words = firm.vfs("hal"), {name: name.encode() for name in ("Primrose", "Sorrel", "Yarrow")}
    inner = uploads.mail("Earlier", "Forwarded words", {"a.txt": words["Primrose"]})
    outer = uploads.mail("Three clients", "See these.", {"": inner, "b.txt": b"Sorrel", "c.txt": b"Yarrow"})
    mail = (await vfs.upload("files://inbox", "three.eml", outer.as_bytes())).path
    await vfs.edit(mail, {"tags": ["post"]})
    first, second = await opened_with(vfs, f"{mail}/1/1"), await opened_with(vfs, f"{mail}/3")

    async def still_in(path):
        parts = message_from_bytes((await vfs.download(path)).content, policy=policy.default).walk()
        return {name for each in parts for name in words if each.get_payload(decode=True) == words[name]}

    assert await still_in(mail) == set(words)
    await firm.vfs().erase_matter(first)
    assert (await still_in(mail), await still_in(f"{mail}/1")) == ({"Sorrel", "Yarrow"}, set())
    await firm.vfs().erase_matter(second)
    assert await still_in(mail) == {"Sorrel"}

    for encoded in ("Primrose", "UHJpbXJvc2U", "Yarrow", "WWFycm93"):
        assert find_word(firm, encoded) == set()
    with pytest.raises(NotFound):
        await vfs.read(f"{mail}/3")
    assert (await vfs.stat(mail)).details["erased_attachments"] == [1, 3]
    assert "Forwarded words" in (await vfs.read(f"{mail}/1")).text
    assert await listed(vfs, "files://inbox", "three clients post") == {str(mail)}


def originals_in(files):
    """The bytes under `files/originals/`, by the path that each had in its inbox."""
    return {
        "files://inbox/" + name.removeprefix("files/originals/").rpartition("/")[0]: content
        for name, content in files.items()
        if name.startswith("files/originals/") and not name.endswith(".json")
    }


async def test_an_export_holds_each_original_that_an_erasure_deletes(firm):
    vfs, redline, annex = firm.vfs("kay"), word_file(OPPONENT_REDLINE), word_file("Annex.")
    alone = str((await vfs.upload("files://inbox", "redline.docx", redline)).path)
    await vfs.edit(alone, {"description": "By hand"})
    letter = uploads.mail("Quillon", "", {"annex.docx": annex, "theirs.txt": b"Quillon"}).as_bytes()
    mail = str((await vfs.upload("files://inbox", "two.eml", letter)).path)
    await drafted_from(vfs, await uploaded(vfs, "Quillon"))
    matter, before = await drafted_from(vfs, alone), await listed(vfs, "files://inbox")
    await vfs.create(f"documents://{matter}", {"title": "Annex", "from_path": f"{mail}/1"})

    files = await export_files(firm.vfs(), matter)
    await firm.vfs().erase_matter(matter)

    assert originals_in(files) == {alone: redline, f"{mail}/1": annex}
    assert before - await listed(vfs, "files://inbox") == originals_in(files).keys()
    facts = json.loads(files[f"files/originals/{alone.rpartition('/')[2]}.json"])
    assert (facts["personId"], facts["fields"]["description"]) == ("kay", "By hand")
    assert not any(b"Quillon" in content for content in files.values())


async def test_an_export_holds_an_originals_bytes_once(firm):
    vfs, draft = firm.vfs("lou"), word_file("Draft.")
    letter = uploads.mail("Ours", "", {"a.txt": b"Attached."}).as_bytes()
    mail = (await vfs.upload("files://inbox", "a.eml", letter)).path
    opened = await vfs.create("matters://acme", NEW_MATTER | {"attachments": [str(mail)]})
    for name in ("first.docx", "again.docx"):
        path = (await vfs.upload("files://inbox", name, draft)).path
        await vfs.create(f"documents://{opened.id}", {"title": name, "from_path": str(path)})

    files = await export_files(firm.vfs(), opened.id)

    held = [content for name, content in files.items() if name.startswith("files/")]
    assert [held.count(each) for each in (letter, b"Attached.", draft)] == [1, 1, 1]
    facts = json.loads(files[f"files/originals/{mail.rest[0]}.json"])
    assert facts["same_bytes_as"] == opened.details["files"][0]["path"]


async def test_a_person_and_an_agent_are_told_that_a_redline_was_accepted(firm):
    vfs = firm.vfs("max")
    original = str((await vfs.upload("files://inbox", "redline.docx", word_file(OPPONENT_REDLINE))).path)
    matter, body = await opened_with(vfs), {"title": "Draft", "from_path": original}
    root = f"documents://{matter}"

    notice = (await vfs.create(root, body)).details["notice"]
    run = await reading(firm, "max", original, then=[("create", {"path": root, "body": body})], scope=matter)

    assert "Accepted: 1 tracked change." in notice
    assert notice.endswith(f"chambers vfs upload FILE {root}")
    async with firm.agents("max") as agents:
        outputs = [each.tool_output_available.output async for each in agents.attach(run.run_id)]
    assert any(notice in each for each in outputs)


async def test_an_export_has_the_threads_whose_files_are_all_this_matters_alone(firm):
    vfs = firm.vfs("ivy")
    ours, shared, unfiled = [await uploaded(vfs, word) for word in ("Ours", "Shared", "Unfiled")]
    letter = uploads.mail("Two clients", "", {"ours.txt": b"Ours."}).as_bytes()
    mail = str((await vfs.upload("files://inbox", "two.eml", letter)).path)
    matter, other = await opened_with(vfs, ours, shared, f"{mail}/1"), await opened_with(vfs, shared)
    opening = ("create", {"path": "matters://acme", "body": NEW_MATTER})
    whole = [await reading(firm, "ivy", ours, f"{mail}/1"), await reading(firm, "ivy", ours, scope=matter)]
    mixed = [
        await reading(firm, "ivy", ours, unfiled),
        await reading(firm, "ivy", unfiled, scope=matter),
        await reading(firm, "ivy", shared),
        await reading(firm, "ivy", mail),
        await reading(firm, "ivy", ours, scope=other),
        await reading(firm, "ivy", ours, then=[opening]),
    ]

    files = await export_files(firm.vfs(), matter)

    withheld = json.loads(files.pop("threads/withheld.json"))["threads"]
    assert {each["id"] for each in withheld} == {each.thread_id for each in mixed}
    assert {name for name in files if name.startswith("threads/")} == {
        f"threads/{each.thread_id}.json" for each in whole
    }
