"""Writes that cross: at two replicas, or with a caller who gives up."""

import asyncio
import threading
import weakref
from hashlib import sha256

import pytest

from chambers.vfs.v1 import verbs_pb2
from chambers_core.database import Database
from chambers_core.errors import Conflict
from chambers_docedit.api import service as library
from chambers_docedit.storage import cache
from chambers_docedit.storage.cache import DocumentCache
from chambers_docedit.yjs.replica import Replica
from chambers_vfs.ops import Op
from tests.support.doc_edit import ROOT, running_doc_edit
from tests.support.editing import edit, word_file
from tests.support.gateway import eventually, gc_disabled
from tests.support.typists import Typist

FILE = word_file("Pay within 14 days.", "The term is one year.")


@pytest.fixture
def loaded(monkeypatch):
    """A weak reference to each replica of a document that is loaded."""
    found, load = [], Replica.load

    def noting(*arguments):
        found.append(weakref.ref(replica := load(*arguments)))
        return replica

    monkeypatch.setattr(Replica, "load", noting)
    return found


@pytest.mark.parametrize("is_quick", [True, False])
async def test_a_replica_that_loses_the_race_catches_up_and_tries_again(
    replica, loaded, is_quick, monkeypatch
):
    rivals, write, rival_at_work = [], Database.write, asyncio.Lock()

    async def write_after_a_rival(*arguments):
        if rivals and not rival_at_work.locked():
            async with rival_at_work:
                await other.edit(path, rivals.pop(), caller=None)
        return await write(*arguments)

    monkeypatch.setattr(Database, "write", write_after_a_rival)
    if not is_quick:
        monkeypatch.setattr(library, "_QUICK_NODES", 0)
    async with replica() as service, replica() as other:
        path = await service.upload(FILE)
        typist = Typist((await service.watch(path).read()).update)
        rivals[:] = [edit("Pay", "Settle")]
        reply = await service.edit(path, edit("14", "30"), edit("Pay", "Remit"))
        assert [each["status"] for each in reply["results"]] == ["applied", "not_found"]
        rivals[:] = [edit("term", "period"), edit("year", "month")]
        with pytest.raises(Conflict, match="nothing was applied"):
            await service.edit(path, edit("one", "a"))
        rivals[:] = [edit("within", "in")]
        typist.type_after("days", " net")
        await service.push(path, typist.push())
        wanted = ["Settle in 30 days net.", "The period is one month."]
        assert await service.texts(path) == await other.texts(path) == wanted
    assert len(loaded) == (2 if is_quick else 5)


async def test_a_long_document_holds_up_no_other_and_stays_locked_if_its_caller_gives_up(
    trust, tmp_path, monkeypatch
):
    begun, may_end, plan = threading.Event(), threading.Event(), library.plan

    def slow_plan(*arguments, **named):
        begun.set()
        assert may_end.wait(30)
        return plan(*arguments, **named)

    monkeypatch.setattr(cache, "_MANY_NODES", 0)
    monkeypatch.setattr(library, "plan", slow_plan)
    async with running_doc_edit(trust, tmp_path) as service:
        path, another = await service.upload(FILE), await service.upload(FILE)
        editing = asyncio.create_task(service.edit(path, edit("14", "30")))
        await eventually(begun.is_set)
        editing.cancel()
        reading = asyncio.create_task(service.texts(path))
        assert (await service.texts(another))[0] == "Pay within 14 days."
        may_end.set()
        assert (await reading)[0] == "Pay within 30 days."


async def test_a_caller_who_gives_up_while_a_document_loads_changes_nothing(
    trust, tmp_path, loaded, monkeypatch
):
    use, load, callers = DocumentCache.use, DocumentCache._load, []

    async def noting_the_caller(*arguments):
        callers.append(asyncio.current_task())
        return await use(*arguments)

    async def given_up(*arguments):
        editing.cancel()
        await asyncio.wait(callers)
        return await load(*arguments)

    monkeypatch.setattr(DocumentCache, "use", noting_the_caller)
    monkeypatch.setattr(DocumentCache, "_load", given_up)
    async with running_doc_edit(trust, tmp_path) as service:
        path = await service.upload(FILE)
        editing = asyncio.create_task(service.edit(path, edit("14", "30")))
        await eventually(lambda: loaded)
        assert ((await service.texts(path))[0], len(loaded)) == ("Pay within 14 days.", 1)


async def test_a_long_document_that_leaves_the_cache_is_freed(trust, tmp_path, loaded, monkeypatch):
    monkeypatch.setattr(cache, "_MANY_NODES", 0)
    async with running_doc_edit(trust, tmp_path, document_cache_bytes=1) as service:
        path = await service.upload(FILE)
        await service.push(path, b"\0\0")
        yjs = weakref.ref(loaded[0]()._doc)
        with gc_disabled():
            await service.texts(await service.upload(FILE))
            await eventually(lambda: yjs() is None)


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
