"""Backup and restore, on both databases."""

import asyncio
import shutil
import subprocess
from itertools import count

import pytest

from chambers.agent.v1.agent_pb2 import AttachRequest, GetThreadRequest
from chambers.agent.v1.agent_pb2_grpc import AgentServiceStub
from chambers_core.errors import Conflict, Invalid, NotFound, Unavailable
from chambers_core.rpc.channels import bearer_metadata
from chambers_core.rpc.statuses import translate_errors
from chambers_core.settings import ServiceSettings
from chambers_ops.backups import create_backup, mark_documents_restored, restore_backup
from chambers_ops.data_folder import list_own_namespaces
from chambers_ops.services import Service
from chambers_ops.supervisor import local_services
from chambers_runtime.runs import threads
from chambers_runtime.runs.storage import store
from chambers_vfs.admin import AuditFilter
from chambers_vfs.client import Vfs
from chambers_vfs.ops import Op
from tests.ops.databases import read_all_rows
from tests.ops.firm import running_firm
from tests.ops.sample_matter import commands, observe, populate, script_message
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


def copy_with_native_tools(data, database, copy, request):
    shutil.copytree(data, copy, ignore=shutil.ignore_patterns("*.postgresql"))
    if not database:
        return copy, None
    fresh = new_database(request.getfixturevalue("postgres"))
    dump = subprocess.check_output(["pg_dump", "--format=custom", database])
    subprocess.run(["pg_restore", f"--dbname={fresh}"], input=dump, check=True)
    return copy, fresh


async def test_nothing_that_a_restore_lost_passes_for_what_came_after_it(
    tmp_path, either_database, request, monkeypatch
):
    monkeypatch.setattr(threads, "PAGE_CHARACTERS", 500)
    monkeypatch.setattr(store, "PAGE_BYTES", 100)
    async with running_firm(tmp_path / "live", either_database) as firm, firm.agents() as agents:
        made = await populate(firm, "Marchbanks")
        thread = (await agents.run("lawrence", script_message(), scope=made["matter"])).thread_id
    copy = copy_with_native_tools(tmp_path / "live", either_database, tmp_path / "copy", request)
    note, document = made["note"], made["document"]
    precedent, transcript = "precedents://acme/Letter", f"threads://ada/{thread}"

    async def get_thread(firm, token=""):
        call = AgentServiceStub(firm.channels[Service.RUNTIME]).GetThread
        with translate_errors("the runtime"):
            request = GetThreadRequest(thread_id=thread, page_token=token)
            return (await call(request, metadata=bearer_metadata(firm.token()))).next_page_token

    async def change_everything(firm, word):
        """Returns the versions, the page tokens and a resumed run's positions."""
        vfs = firm.vfs()
        await vfs.edit(note, {"version": (await vfs.read(note)).version, "text": word * 9000})
        await vfs.edit(document, commands(edit("two years", word)))
        await vfs.load("precedents://acme", "Letter.docx", word_file(word))
        async with firm.agents() as agents:
            await agents.run("lawrence", f"{script_message()}\n{word * 300}", thread=thread)
            async for _ in agents.attach(made["paused_run"], approve=lambda _: asyncio.sleep(0, True)):
                pass
        attach = AgentServiceStub(firm.channels[Service.RUNTIME]).Attach
        events = attach(AttachRequest(run_id=made["paused_run"]), metadata=bearer_metadata(firm.token()))
        positions = {each.position async for each in events if each.position > store.POSITIONS_PER_EPOCH}
        token = await get_thread(firm)
        while not token.startswith("2_"):
            token = await get_thread(firm, token)
        return (
            {path: await vfs.read(path) for path in (note, document, precedent, transcript)},
            token,
            positions,
        )

    async with running_firm(tmp_path / "live", either_database) as firm:
        lost, lost_token, lost_positions = await change_everything(firm, "old")
    monkeypatch.setattr(store, "_FIRST_EPOCH_AT", store._FIRST_EPOCH_AT - 10)  # Ten seconds pass.
    async with running_firm(*copy) as firm:
        (new, _, positions), vfs = await change_everything(firm, "new"), firm.vfs()

        assert [path for path in new if new[path].version == lost[path].version] == []
        assert min(positions) > max(lost_positions)
        with pytest.raises(Conflict):
            await vfs.edit(note, {"version": lost[note].version, "text": "Wrong."})
        with pytest.raises(NotFound):
            await vfs.read(note, {"version": lost[note].version})
        stale = commands(edit("new", "wrong")) | {"content_version_id": lost[document].version}
        assert (await vfs.edit(document, stale))["results"][0]["status"] == "stale"
        with pytest.raises(NotFound):
            await firm.editor(document).call(
                "GetBlockMap", Op.READ, content_version_id=lost[document].version
            )
        for path in (note, transcript):
            assert (await vfs.read(path, page_token=new[path].next_page_token)).text
            with pytest.raises(Invalid, match="page token"):
                await vfs.read(path, page_token=lost[path].next_page_token)
        with pytest.raises(Invalid, match="page token"):
            await get_thread(firm, lost_token)


async def test_no_restore_repeats_the_id_of_a_lost_suggestion_or_comment(tmp_path):
    async def new_ids(firm):
        await firm.vfs().edit(
            path, commands(edit("One", "1"), {"type": "comment", "find": "Two", "text": "?"})
        )
        return (await firm.editor(path).call("ListVersions", Op.READ)).versions[0].suggestion_ids

    async with running_firm(tmp_path / "live") as firm:
        matter = (await firm.vfs().create("matters://acme", NEW_MATTER)).id
        path = (await firm.vfs().upload(f"documents://{matter}", "a.docx", word_file("One.", "Two."))).path
        await asyncio.to_thread(create_backup, firm.data, "", tmp_path / "backup")
        ids = [*await new_ids(firm)]
    await restore(tmp_path / "backup", tmp_path / "first")
    shutil.copytree(tmp_path / "backup", tmp_path / "second")
    await asyncio.to_thread(mark_documents_restored, tmp_path / "second", "")
    for folder in ("first", "second"):
        async with running_firm(tmp_path / folder) as firm:
            ids += await new_ids(firm)
    assert len(set(ids)) == 6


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
    with pytest.raises(Invalid, match="holds no Chambers data"):
        create_backup(tmp_path / "elsewhere", new_database(postgres), tmp_path / "wrong")
    assert sorted(tmp_path.rglob("*")) == before


async def test_nothing_is_overwritten_and_a_damaged_backup_is_refused(tmp_path):
    live, backup, restored = tmp_path / "live", tmp_path / "backup", tmp_path / "restored"
    with pytest.raises(Invalid, match="--data"):
        create_backup(live, "", backup)
    async with running_firm(live):
        (live / "adapters.toml").write_text('timesheets = "127.0.0.1:7500"')
        create_backup(live, "", backup)
    assert list_own_namespaces(live) == ["timesheets"]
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
