"""A deletion, a wall and an erasure while a table is being filled."""

import asyncio
import io
import json
import threading
import zipfile

import pytest

from chambers_core.errors import Denied
from chambers_runtime.tables import adapter
from chambers_vfs.admin import MembershipChange
from tests.ops.databases import find_word, read_all_rows
from tests.support.reviewing import CONSENT, contract, params_of, review


async def until(condition):
    async with asyncio.timeout(90):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.1)


async def drain(snapshots):
    async with asyncio.timeout(90):
        async for snapshot in snapshots:
            assert [row.cells[0].state for row in snapshot.rows].count("answered") == 1


def count_work(firm):
    rows = read_all_rows(firm.data, firm.database)
    return sum(len(rows["agent-runtime", name]) for name in ("review_tasks", "runs", "saves"))


async def test_a_deletion_a_wall_and_an_erasure_each_stop_the_work_and_leave_nothing(own_room):
    room, firm, admin, release = own_room, own_room.firm, own_room.firm.vfs(), threading.Event()
    await admin.assign(room.matter, "bob")
    deleted = await room.add("quillfeather.txt", b"Zebrawood. " + contract(0))
    kept = await room.add("kept.txt", contract(1))
    room.api.policy = lambda request: release.wait(90) and review(request)

    table = await room.start(CONSENT)
    await until(lambda: len(room.api.requests) == 2)
    await admin.delete(deleted)
    assert find_word(firm, "zebrawood") | find_word(firm, "quillfeather") == set()
    release.set()
    assert list(await room.cells(table)) == [("kept.txt", "Consent")]
    await admin.export_matter(room.matter, archive := io.BytesIO())
    [row] = json.loads(zipfile.ZipFile(archive).read(f"tables/{table.rpartition('/')[2]}.json"))["rows"]
    assert (row["source"], row["cells"]["Consent"]["value"]) == (kept, "Yes")

    release.clear()
    for number in range(10):
        await room.add(f"{number}.txt", contract(number))
    room.take_requests()
    async with firm.agents("bob") as bob:
        await bob.tables.update(table, [f"files://{room.matter}"])
        await anext(watching := bob.tables.watch(table))
        await until(lambda: len(room.api.requests) == 8)
        await admin.assign(room.matter, "bob", MembershipChange.WALL)
        release.set()
        with pytest.raises(Denied):
            await drain(watching)
    states = [cell.state for cell in (await room.cells(table)).values()]
    assert (states, len(room.take_requests())) == (["answered", *["failed"] * 10], 8)
    await until(lambda: count_work(firm) == 0)

    release.clear()
    await room.client.tables.update(table, rerun=True)
    await until(lambda: len(list(filter(params_of, room.api.requests))) == 8)
    assert (await admin.erase_matter(room.matter)).failed == {}
    release.set()
    await until(lambda: count_work(firm) == 0)
    assert find_word(firm, "proper records") | find_word(firm, "need consent") == set()
    assert len(room.api.requests) == 8


@pytest.mark.asyncio(loop_scope="module")
async def test_a_file_deleted_while_its_table_is_being_created_leaves_no_row(room, monkeypatch):
    deleted, find_sources = await room.add("thistledown.txt", contract(0)), adapter.find_sources
    await room.add("kept.txt", contract(1))

    async def delete_after_listing(*arguments):
        titles = await find_sources(*arguments)
        await room.firm.vfs().delete(deleted)
        return titles

    monkeypatch.setattr(adapter, "find_sources", delete_after_listing)
    done = await room.client.tables.wait(await room.start(CONSENT))

    assert (done.table.row_count, [row.title for row in done.rows]) == (1, ["kept.txt"])
    assert "thistledown" not in str(read_all_rows(room.firm.data, None))


@pytest.mark.asyncio(loop_scope="module")
async def test_a_folders_name_is_nowhere_after_an_erasure(room):
    vfs, root = room.firm.vfs(), f"files://{room.matter}"
    file = (await vfs.upload(root, "a.txt", contract(1), folder="Marzipan")).path
    await vfs.list(folder := f"{root}/Marzipan")
    await vfs.search("fee", folder)
    await room.cells(await room.start(CONSENT, sources=[folder]))

    assert (await vfs.erase_matter(room.matter)).failed == {}

    assert find_word(room.firm, "marzipan") == set()
    assert str(file) in str(read_all_rows(room.firm.data, None)["vfs-gateway", "audit"])
