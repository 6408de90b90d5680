"""Writes that race with another replica, are repeated by the database, or lose their caller."""

import asyncio
import threading
import time
from hashlib import sha256

import pytest
import sqlalchemy as sa

from chambers.docedit.v1 import docedit_pb2 as pb
from chambers.vfs.v1 import verbs_pb2
from chambers_core.database import Database
from chambers_core.errors import Conflict, Unavailable
from chambers_docedit.api import service as service_module
from chambers_docedit.storage import cache, store, tables
from chambers_docedit.storage.cache import DocumentCache
from chambers_vfs.ops import Op
from tests.support.doc_edit import ROOT, running_doc_edit
from tests.support.editing import edit, word_file
from tests.support.gateway import eventually
from tests.support.typists import Typist

FILE = word_file("Pay within 14 days.", "The term is one year.")


@pytest.fixture
def handlers(monkeypatch):
    """The server's task for each call that opens a document."""
    tasks, open_document = [], DocumentCache.open

    def record(*args):
        tasks.append(asyncio.current_task())
        return open_document(*args)

    monkeypatch.setattr(DocumentCache, "open", record)
    return tasks


@pytest.mark.parametrize("is_large", [True, False])
async def test_a_replica_that_loses_the_race_catches_up_and_tries_again(
    replica, loaded, is_large, monkeypatch
):
    competing, write, lock = [], Database.write, asyncio.Lock()

    async def write_after_the_other_replica(*args):
        if competing and not lock.locked():
            async with lock:
                await other.edit(path, competing.pop(), caller=None)
        return await write(*args)

    monkeypatch.setattr(Database, "write", write_after_the_other_replica)
    monkeypatch.setattr(service_module, "_EDIT_ATTEMPTS", 2)
    if is_large:
        monkeypatch.setattr(cache, "_LARGE_NODE_COUNT", 0)
    async with replica() as service, replica() as other:
        path = await service.upload(FILE)
        typist = Typist((await service.watch(path).read()).update)
        competing[:] = [edit("Pay", "Settle")]
        reply = await service.edit(path, edit("14", "30"), edit("Pay", "Remit"))
        assert [each["status"] for each in reply["results"]] == ["applied", "not_found"]
        competing[:] = [edit("term", "period"), edit("year", "month")]
        with pytest.raises(Conflict, match="nothing was applied"):
            await service.edit(path, edit("one", "a"))
        competing[:] = [edit("within", "in")]
        typist.type_after("days", " net")
        await service.push(path, typist.push())
        expected = ["Settle in 30 days net.", "The period is one month."]
        assert await service.texts(path) == await other.texts(path) == expected
    # Each replica loads it once. Of four lost races, only the first reloads a large document.
    assert len(loaded) == 2 + (1 if is_large else 4)


@pytest.mark.parametrize("clock_error", [0, 3600])
async def test_a_reservation_that_a_crashed_replica_left_holds_up_writes_only_briefly(
    replica, clock_error, monkeypatch
):
    statuses, commit, reserve = [], store.commit, store.reserve

    def lose_to_a_crashing_replica(connection, *_):
        monkeypatch.setattr(store, "commit", commit)
        connection.execute(sa.update(tables.documents).values(reserved_at=time.time() + clock_error))
        return False

    def record_status(*args):
        statuses.append(reserve(*args))
        if statuses.count("busy") == 2:
            monkeypatch.setattr(store, "RESERVATION_SECONDS", 0.001)
        return statuses[-1]

    monkeypatch.setattr(cache, "_LARGE_NODE_COUNT", 0)
    monkeypatch.setattr(store, "RESERVATION_SECONDS", 600)
    monkeypatch.setattr(store, "commit", lose_to_a_crashing_replica)
    monkeypatch.setattr(store, "reserve", record_status)
    async with replica() as service:
        path = await service.upload(FILE)
        await service.edit(path, edit("14", "30"))
        assert statuses == (["reserved"] if clock_error else ["busy", "busy", "reserved"])

        # A commit ends its reservation, even if it stores nothing.
        statuses.clear()
        monkeypatch.setattr(store, "RESERVATION_SECONDS", 600)
        await service.push(path, b"\0\0")
        await service.edit(path, edit("one", "a"))
        assert statuses == ["reserved", "reserved"]


async def test_a_transaction_that_is_repeated_applies_the_change_once(replica, loaded, monkeypatch):
    write = Database.write

    def run_twice(connection, work, *args):
        with connection.begin_nested() as savepoint:
            work(connection, *args)
            savepoint.rollback()
        return work(connection, *args)

    monkeypatch.setattr(Database, "write", lambda database, *args: write(database, run_twice, *args))
    async with replica() as service, replica() as other:
        path = await service.upload(FILE)
        typist = Typist((await service.watch(path).read()).update)
        reply = await service.edit(path, edit("14", "14 or 30"))
        await service.decide(path, many={"content_version_id": reply["content_version_id"]})
        typist.type_after("year", " only")
        await service.push(path, typist.push())
        expected = ["Pay within 14 or 30 days.", "The term is one year only."]
        assert (await service.texts(path), len(loaded)) == (expected, 1)
        assert await other.texts(path) == expected
        history = await service.call("ListVersions", Op.READ, pb.ListVersionsRequest(path=path))
    assert [each.action for each in history.versions] == ["type", "accept", "edit", "upload"]


async def test_a_large_document_blocks_no_other_and_stays_locked_if_its_caller_cancels(
    trust, tmp_path, handlers, monkeypatch
):
    started, may_end, plan_batch = threading.Event(), threading.Event(), service_module.plan_batch

    def slow_plan(*args, **kwargs):
        started.set()
        assert may_end.wait(30)
        return plan_batch(*args, **kwargs)

    monkeypatch.setattr(cache, "_LARGE_NODE_COUNT", 0)
    monkeypatch.setattr(service_module, "plan_batch", slow_plan)
    async with running_doc_edit(trust, tmp_path) as service:
        path, another = await service.upload(FILE), await service.upload(FILE)
        editing = asyncio.create_task(service.edit(path, edit("14", "30")))
        await eventually(started.is_set)
        editing.cancel()
        await eventually(handlers[0].cancelling)
        reading = asyncio.create_task(service.texts(path))
        assert (await service.texts(another))[0] == "Pay within 14 days."
        may_end.set()
        assert (await reading)[0] == "Pay within 30 days."


@pytest.mark.parametrize("succeeds", [True, False])
async def test_a_reader_sees_a_cancelled_edit_only_if_it_commits(
    trust, tmp_path, handlers, loaded, succeeds, monkeypatch
):
    started, may_end, commit = threading.Event(), threading.Event(), store.commit

    def slow_commit(*args):
        started.set()
        assert may_end.wait(30)
        if not succeeds:
            raise Unavailable("The disk is full.")
        return commit(*args)

    monkeypatch.setattr(store, "commit", slow_commit)
    async with running_doc_edit(trust, tmp_path) as service:
        path = await service.upload(FILE)
        editing = asyncio.create_task(service.edit(path, edit("14", "30")))
        await eventually(started.is_set)
        editing.cancel()
        reading = asyncio.create_task(service.texts(path))
        await eventually(lambda: handlers[0].cancelling() and len(handlers) == 2)
        may_end.set()
        expected = ("Pay within 30 days.", 1) if succeeds else ("Pay within 14 days.", 2)
        assert ((await reading)[0], len(loaded)) == expected


async def test_a_caller_who_cancels_while_a_document_loads_changes_nothing(
    trust, tmp_path, handlers, loaded, monkeypatch
):
    load = DocumentCache._load

    async def cancel_and_load(*args):
        editing.cancel()
        await eventually(handlers[0].cancelling)
        return await load(*args)

    async with running_doc_edit(trust, tmp_path) as service:
        path = await service.upload(FILE)
    loaded.clear()
    monkeypatch.setattr(DocumentCache, "_load", cancel_and_load)
    async with running_doc_edit(trust, tmp_path) as service:
        editing = asyncio.create_task(service.edit(path, edit("14", "30")))
        await eventually(lambda: loaded)
        assert ((await service.texts(path))[0], len(loaded)) == ("Pay within 14 days.", 1)


async def test_an_upload_that_is_sent_twice_at_once_makes_one_document(replica):
    request = verbs_pb2.UploadRequest(
        path=ROOT, request_id="r", name="A.docx", size=len(FILE), sha256=sha256(FILE).hexdigest(), data=FILE
    )
    async with replica() as service, replica() as other:
        replies = await asyncio.gather(
            *(each.call("Upload", Op.UPLOAD, request) for each in (service, other))
        )
        [entry] = (await service.call("List", Op.LIST, verbs_pb2.ListRequest(path=ROOT))).entries
    assert [each.created.path for each in replies] == [entry.path] * 2
