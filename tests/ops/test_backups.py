"""Backup and restore, on both databases."""

import asyncio
from itertools import count

import pytest

from chambers_core.errors import Conflict, Invalid, Unavailable
from chambers_ops.backups import create_backup, restore_backup
from chambers_ops.services import Service
from chambers_vfs.client import Vfs
from chambers_vfs.oversight import AuditFilter
from tests.ops.firm import running_firm
from tests.ops.population import commands, observe, populate
from tests.ops.stores import every_row
from tests.support.editing import edit, word_file
from tests.support.gateway import NEW_MATTER
from tests.support.postgres import new_database


async def restored(backup, data, database=None):
    await asyncio.to_thread(restore_backup, backup, data, database or "")
    return data, database


@pytest.mark.sweep(2)
async def test_a_backup_taken_amid_writes_restores_whole_and_consistent(tmp_path, either_database, request):
    async with running_firm(tmp_path / "live", either_database) as firm:
        made, vfs = await populate(firm, "Marchbanks"), firm.vfs("bob")
        before, opened = await observe(firm, made), []

        async def open_matters():
            for number in count():
                matter = (await vfs.create("matters://acme", NEW_MATTER, request_id=f"m{number}")).id
                body = {"title": "Letter", "markdown": "Dear Sir"}
                opened.append((await vfs.create(f"documents://{matter}", body, request_id=f"d{number}")).path)
                under_way.set()

        under_way, writing = asyncio.Event(), asyncio.create_task(open_matters())
        await under_way.wait()
        acknowledged = opened[:]
        await asyncio.to_thread(create_backup, firm.data, either_database or "", tmp_path / "backup")
        writing.cancel()
        if either_database:
            with pytest.raises(Unavailable, match=r"Nothing was changed.*already exists"):
                await restored(tmp_path / "backup", tmp_path / "again", either_database)

    fresh = either_database and new_database(request.getfixturevalue("postgres"))
    async with running_firm(*await restored(tmp_path / "backup", tmp_path / "again", fresh)) as again:
        assert before.items() <= (await observe(again, made)).items()
        # The keys came too, so old tokens still serve.
        vfs = Vfs(again.channels[Service.GATEWAY], firm.token("bob"))
        audited = (await again.vfs().audit(AuditFilter(person="bob", op="create"), page_size=500)).records
        stored = {row.matter for row in every_row(again.data, fresh)["doc-edit", "documents"]} - {
            made["matter"]
        }
        assert {path.scope_ref for path in acknowledged} <= stored <= {each.matter for each in audited}
        for matter in stored:
            assert len((await vfs.list(f"documents://{matter}")).entries) == 1


async def test_what_was_lost_in_a_restore_vouches_for_nothing_and_an_editor_brings_it_back(tmp_path):
    async with running_firm(tmp_path / "live") as firm:
        matter = (await firm.vfs().create("matters://acme", NEW_MATTER)).id
        path = (await firm.vfs().upload(f"documents://{matter}", "a.docx", word_file("One.", "Two."))).path
        await asyncio.to_thread(create_backup, firm.data, "", tmp_path / "backup")
        lost = (await firm.vfs().edit(path, commands(edit("One", "Lost"))))["content_version_id"]
        ahead = await firm.editor(path).opened()

    async with running_firm(*await restored(tmp_path / "backup", tmp_path / "again")) as firm:
        vfs, editor = firm.vfs(), firm.editor(path)
        await vfs.edit(path, commands(edit("Two", "New")))
        stale = await vfs.edit(path, commands(edit("One", "Wrong")) | {"content_version_id": lost})
        assert stale["results"][0]["status"] == "stale"

        await editor.push(ahead.doc.get_update((await editor.catch_up(ahead)).state_vector))
        assert await editor.texts() == ["Lost.", "New."]
        assert len({card.id for card in await editor.suggestions()}) == 2


async def test_nothing_is_overwritten_and_a_damaged_backup_is_refused(tmp_path):
    live, backup, again = tmp_path / "live", tmp_path / "backup", tmp_path / "again"
    with pytest.raises(Invalid, match="--data"):
        create_backup(live, "", backup)
    async with running_firm(live):
        create_backup(live, "", backup)
    assert not [
        each
        for each in (backup, *backup.rglob("*.sqlite"), *backup.rglob("*.key"))
        if each.stat().st_mode & 0o77
    ]
    with pytest.raises(Conflict, match="not empty"):
        create_backup(live, "", backup)
    with pytest.raises(Conflict, match="not empty"):
        await restored(backup, live)
    with pytest.raises(Invalid, match="unset CHAMBERS_DATABASE"):
        await restored(backup, again, f"postgresql:///unused?host={tmp_path}")
    with pytest.raises(Invalid, match="not a backup"):
        await restored(live, again)
    with (backup / "doc-edit" / "doc-edit.sqlite").open("r+b") as file:
        file.truncate(4096)
    with pytest.raises(Invalid, match=r"doc-edit\.sqlite is missing or damaged"):
        await restored(backup, again)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["backup", "live"]
