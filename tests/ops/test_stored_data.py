"""This release opens everything that any release has stored. `python -m tests.ops.stored` wrote `stored/`."""

import asyncio
import json
import tarfile
from functools import partial
from importlib.metadata import version
from pathlib import Path

import pytest

from chambers.agent.v1.agent_pb2 import GetThreadRequest
from chambers.agent.v1.agent_pb2_grpc import AgentServiceStub
from chambers.docedit.v1 import docedit_pb2 as pb
from chambers_core.errors import Denied
from chambers_core.rpc.channels import bearer_metadata
from chambers_ops.backups import restore_backup
from chambers_ops.services import Service
from chambers_vfs.admin import MembershipChange
from tests.ops.firm import running_firm
from tests.ops.sample_matter import commands, observe, script_message
from tests.ops.stored import held_matter
from tests.support.editing import edit
from tests.support.gateway import eventually
from tests.support.postgres import DATABASES, new_database

FIXTURES = sorted(Path(__file__).with_name("stored").glob("*.tar.xz"))


def without_new_fields(now, then):
    """Drops the fields that a later release added."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: without_new_fields(now[name], then[name]) for name in now if name in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(without_new_fields, now, then))
    return now


async def is_found(vfs, word, root):
    found = await vfs.search(word, root)
    return found.passages and not found.pending


async def restore_fixture(fixture, folder, request):
    """Restores the backup to `folder / "data"`. Returns the expected values and the database's URL."""
    with tarfile.open(fixture) as archive:
        archive.extractall(folder, filter="data")
    database = new_database(request.getfixturevalue("postgres")) if "postgresql" in fixture.name else ""
    await asyncio.to_thread(restore_backup, folder / "backup", folder / "data", database)
    return json.loads((folder / "expected.json").read_text()), database


def test_this_release_has_its_fixtures():
    assert {f"{version('chambers')}-{kind}.tar.xz" for kind in DATABASES} <= {each.name for each in FIXTURES}


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
async def test_stored_data_reads_as_it_did_and_can_still_be_changed(fixture, tmp_path, request):
    expected, database = await restore_fixture(fixture, tmp_path, request)
    created, word = expected["made"], expected["made"]["word"]

    async with running_firm(tmp_path / "data", database) as firm:
        seen = await observe(firm, created)
        # An export may give a thread that an earlier release only named.
        for thread in expected["seen"].pop("threads/withheld.json", {"threads": []})["threads"]:
            assert seen[f"threads/{thread['id']}.json"]["person"] == thread["person"]
        # Releases up to 0.2.0 read a Word file as lines of text, and not as Markdown.
        for name, text in expected["seen"].items():
            if name.startswith("read precedents://"):
                expected["seen"][name] = text.replace(",\nWe are", ",\n\nWe are")
        assert without_new_fields(seen, expected["seen"]) == expected["seen"]
        if held := expected.get("held"):
            assert (
                without_new_fields(await held_matter.observe(firm, held["made"]), held["seen"])
                == held["seen"]
            )

        vfs, editor = firm.vfs(), firm.editor(created["document"])
        for root in (f"{name}://{created['matter']}" for name in ("files", "notes", "documents")):
            await eventually(partial(is_found, vfs, word, root), 60)
        note = {"title": word, "text": f"{word} rang."}
        assert (
            str((await vfs.create(f"notes://{created['matter']}", note, request_id="n1")).path)
            == created["note"]
        )
        with pytest.raises(Denied):
            await vfs.assign(expected["erased"], "ada")

        while cards := await editor.suggestions():
            await editor.decide(cards[0], pb.DECISION_REJECT, cards[0].id)
        await vfs.edit(created["document"], commands(edit("two years", "three years")))
        typist = await editor.open_typist()
        typist.type_after("😀", "!")
        await editor.push(typist.push())
        lines = [
            f"{word} shall pay within 14 days.",
            "Notice is",
            f"The term of {word} 😀! is three years.",
            "Signed",
        ]
        assert await editor.texts() == lines

        async with firm.agents() as agents:
            async for _ in agents.attach(created["paused_run"], approve=lambda _: asyncio.sleep(0, True)):
                pass
        assert len((await vfs.list(f"tasks://{created['matter']}", query=word)).entries) == 1

        assert (await vfs.list("files://inbox")).entries
        await vfs.assign(created["matter"], "ada", MembershipChange.WALL)
        assert not (await vfs.list("files://inbox")).entries


@pytest.mark.parametrize("kind", DATABASES)
async def test_an_old_thread_keeps_its_verdicts_and_verifies_only_what_it_reads_again(
    kind, tmp_path, request
):
    """Under 0.2.0, this thread read a document and a file, and then cited each and misquoted the document."""
    fixture = Path(__file__).with_name("stored_citations") / f"0.2.0-{kind}.tar.xz"
    expected, database = await restore_fixture(fixture, tmp_path, request)
    thread, citations = expected["thread"], expected["citations"]
    (document, _, _), _, (file, _, _) = citations

    async with running_firm(tmp_path / "data", database) as firm, firm.agents() as agents:

        async def stored_citations():
            response = await AgentServiceStub(firm.channels[Service.RUNTIME]).GetThread(
                GetThreadRequest(thread_id=thread), metadata=bearer_metadata(firm.token())
            )
            events = (event for message in response.messages for event in message.assistant.events)
            sources = (event.source_document for event in events if event.HasField("source_document"))
            return [[each.path, each.quote, each.verified] for each in sources]

        async def cite_again():
            # The scripted model repeats the message in its reply.
            quotes = " ".join(f"❬{path}|{quote}❭" for path, quote, _ in citations)
            result = await agents.run("lawrence", f"{script_message()}\n{quotes}", thread=thread)
            return [each.verified for each in result.citations]

        async def read_again(path):
            await agents.run("lawrence", script_message(("read", {"path": path})), thread=thread)

        assert [verified for _, _, verified in citations] == [True, False, True]
        assert await stored_citations() == citations
        assert await cite_again() == [False, False, False]
        await read_again(document)
        assert await cite_again() == [True, False, False]
        await read_again(file)
        assert await cite_again() == [True, False, True]
        assert (await stored_citations())[:3] == citations
