"""What any release has stored, this one opens whole. `python -m tests.ops.stored` wrote the fixtures."""

import asyncio
import json
import tarfile
from importlib.metadata import version
from pathlib import Path

import pytest

from chambers.docedit.v1 import docedit_pb2 as pb
from chambers_core.errors import Denied
from chambers_ops.backups import restore_backup
from chambers_vfs.admin import MembershipChange
from tests.ops.firm import running_firm
from tests.ops.sample_matter import commands, observe
from tests.support.editing import edit
from tests.support.postgres import DATABASES, new_database

FIXTURES = sorted(Path(__file__).with_name("stored").glob("*.tar.xz"))


def as_known_then(now, then):
    """A later release may add fields."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: as_known_then(now[name], then[name]) for name in now if name in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_known_then, now, then))
    return now


def test_this_release_has_its_fixtures():
    assert {f"{version('chambers')}-{kind}.tar.xz" for kind in DATABASES} <= {each.name for each in FIXTURES}


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
async def test_it_reads_as_it_did_and_work_goes_on(fixture, tmp_path, request):
    with tarfile.open(fixture) as archive:
        archive.extractall(tmp_path, filter="data")
    expected = json.loads((tmp_path / "expected.json").read_text())
    made, word = expected["made"], expected["made"]["word"]
    database = new_database(request.getfixturevalue("postgres")) if "postgresql" in fixture.name else ""
    await asyncio.to_thread(restore_backup, tmp_path / "backup", tmp_path / "data", database)

    async with running_firm(tmp_path / "data", database) as firm:
        seen = await observe(firm, made)
        # An export may give a thread that an earlier release only named.
        for thread in expected["seen"].pop("threads/withheld.json", {"threads": []})["threads"]:
            assert seen[f"threads/{thread['id']}.json"]["person"] == thread["person"]
        # Releases up to 0.2.0 read a Word file as lines of text, and not as Markdown.
        for name, text in expected["seen"].items():
            if name.startswith("read precedents://"):
                expected["seen"][name] = text.replace(",\nWe are", ",\n\nWe are")
        assert as_known_then(seen, expected["seen"]) == expected["seen"]

        vfs, editor = firm.vfs(), firm.editor(made["document"])
        note = {"title": word, "text": f"{word} rang."}
        assert (
            str((await vfs.create(f"notes://{made['matter']}", note, request_id="n1")).path) == made["note"]
        )
        with pytest.raises(Denied):
            await vfs.assign(expected["erased"], "ada")

        while cards := await editor.suggestions():
            await editor.decide(cards[0], pb.DECISION_REJECT, cards[0].id)
        await vfs.edit(made["document"], commands(edit("two years", "three years")))
        typist = await editor.opened()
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
            async for _ in agents.attach(made["paused_run"], approve=lambda _: asyncio.sleep(0, True)):
                pass
        assert len((await vfs.list(f"tasks://{made['matter']}", query=word)).entries) == 1

        assert (await vfs.list("files://inbox")).entries
        await vfs.assign(made["matter"], "ada", MembershipChange.WALL)
        assert not (await vfs.list("files://inbox")).entries
