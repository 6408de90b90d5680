"""Backup and restore, on both databases."""

import asyncio
import shutil
from itertools import count

import pytest

from chambers_core.errors import Conflict, Invalid, Unavailable
from chambers_core.settings import ServiceSettings
from chambers_ops.backups import create_backup, restore_backup
from chambers_ops.services import Service
from chambers_ops.supervisor import local_services
from chambers_vfs.admin import AuditFilter
from chambers_vfs.client import Vfs
from tests.ops.databases import read_all_rows
from tests.ops.firm import running_firm
from tests.ops.sample_matter import commands, observe, populate
from tests.support.editing import edit, word_file
from tests.support.gateway import NEW_MATTER
from tests.support.postgres import new_database


async def restore(backup, data, database=None):
    await asyncio.to_thread(restore_backup, backup, data, database or "")
    return data, database


async def test_a_backup_taken_during_writes_restores_complete_and_consistent(
    tmp_path, either_database, request
):
    async with running_firm(tmp_path / "live", either_database) as firm:
        created, vfs = await populate(firm, "Marchbanks"), firm.vfs("bob")
        before, opened = await observe(firm, created), []

        async def open_matters():
            for number in count():
                matter = (await vfs.create("matters://acme", NEW_MATTER, request_id=f"m{number}")).id
                body = {"title": "Letter", "markdown": "Dear Sir"}
                opened.append((await vfs.create(f"documents://{matter}", body, request_id=f"d{number}")).path)
                started.set()

        started, writing = asyncio.Event(), asyncio.create_task(open_matters())
        await started.wait()
        acknowledged = opened[:]
        await asyncio.to_thread(create_backup, firm.data, either_database or "", tmp_path / "backup")
        writing.cancel()
        if either_database:
            with pytest.raises(Unavailable, match=r"Nothing was changed.*already exists"):
                await restore(tmp_path / "backup", tmp_path / "restored", either_database)

    fresh = either_database and new_database(request.getfixturevalue("postgres"))
    async with running_firm(*await restore(tmp_path / "backup", tmp_path / "restored", fresh)) as restored:
        assert before.items() <= (await observe(restored, created)).items()
        # The keys were restored too, so old tokens still work.
        vfs = Vfs(restored.channels[Service.GATEWAY], firm.token("bob"))
        audited = (await restored.vfs().audit(AuditFilter(person="bob", op="create"), page_size=500)).records
        stored = {row.matter for row in read_all_rows(restored.data, fresh)["doc-edit", "documents"]} - {
            created["matter"]
        }
        assert {path.scope_ref for path in acknowledged} <= stored <= {each.matter for each in audited}
        for matter in stored:
            assert len((await vfs.list(f"documents://{matter}")).entries) == 1


async def test_after_a_restore_a_lost_version_is_stale_and_an_open_editor_resends_its_text(tmp_path):
    async with running_firm(tmp_path / "live") as firm:
        matter = (await firm.vfs().create("matters://acme", NEW_MATTER)).id
        path = (await firm.vfs().upload(f"documents://{matter}", "a.docx", word_file("One.", "Two."))).path
        await asyncio.to_thread(create_backup, firm.data, "", tmp_path / "backup")
        lost = (await firm.vfs().edit(path, commands(edit("One", "Lost"))))["content_version_id"]
        ahead = await firm.editor(path).open_typist()

    async with running_firm(*await restore(tmp_path / "backup", tmp_path / "restored")) as firm:
        vfs, editor = firm.vfs(), firm.editor(path)
        await vfs.edit(path, commands(edit("Two", "New")))
        stale = await vfs.edit(path, commands(edit("One", "Wrong")) | {"content_version_id": lost})
        assert stale["results"][0]["status"] == "stale"

        await editor.push(ahead.doc.get_update((await editor.catch_up(ahead)).state_vector))
        assert await editor.texts() == ["Lost.", "New."]
        assert len({card.id for card in await editor.suggestions()}) == 2


async def test_nothing_opens_the_other_database_by_mistake(tmp_path, postgres):
    url, other, old, live = (
        new_database(postgres),
        new_database(postgres),
        tmp_path / "old",
        tmp_path / "live",
    )
    async with running_firm(old):
        create_backup(old, "", tmp_path / "sqlite")
    async with running_firm(live, url):
        create_backup(live, f"{url}&connect_timeout=20", tmp_path / "postgresql")
    # Earlier releases let a folder move to PostgreSQL and keep its stale files.
    shutil.copytree(old, stale := tmp_path / "stale")
    shutil.copytree(live, stale, dirs_exist_ok=True)
    await restore(tmp_path / "postgresql", restored := tmp_path / "restored", other)
    before = sorted(tmp_path.rglob("*"))

    for data, database, reason in [
        (stale, "", "in PostgreSQL .* is not set"),
        (restored, "", "in PostgreSQL .* is not set"),
        (live, other, "in PostgreSQL .* names test_"),
        (old, url, "in SQLite files"),
    ]:
        with pytest.raises(Conflict, match=reason):
            create_backup(data, database, tmp_path / "wrong")
        with pytest.raises(Conflict, match=reason):
            restore_backup(tmp_path / ("postgresql" if database else "sqlite"), data, database)
        with (
            pytest.raises(Conflict, match=reason),
            local_services(data, environment={"CHAMBERS_DATABASE": database}),
        ):
            pass
        with pytest.raises(Conflict, match=reason):
            ServiceSettings(listen="", data=data / Service.DOC_EDIT, database=database or None).database_url(
                "doc-edit"
            )
    assert sorted(tmp_path.rglob("*")) == before


async def test_nothing_is_overwritten_and_a_damaged_backup_is_refused(tmp_path):
    live, backup, restored = tmp_path / "live", tmp_path / "backup", tmp_path / "restored"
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
        await restore(backup, live)
    with pytest.raises(Invalid, match="unset CHAMBERS_DATABASE"):
        await restore(backup, restored, f"postgresql:///unused?host={tmp_path}")
    with pytest.raises(Invalid, match="not a backup"):
        await restore(live, restored)
    with (backup / "doc-edit" / "doc-edit.sqlite").open("r+b") as file:
        file.truncate(4096)
    with pytest.raises(Invalid, match=r"doc-edit\.sqlite is missing or damaged"):
        await restore(backup, restored)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["backup", "live"]
