"""Tests services that run as several replicas, on either database."""

import asyncio
import hashlib
import socket
import struct
from contextlib import AsyncExitStack

import pytest

from chambers.adapter.v1.adapter_pb2_grpc import AdapterServiceStub
from chambers.vfs.v1 import verbs_pb2
from chambers_core import requests
from chambers_core.concurrency import background
from chambers_core.database import Database
from chambers_core.errors import ChambersError, Conflict, Internal, TooLarge
from chambers_core.rpc.channels import connect
from chambers_core.settings import TransportSettings
from chambers_docedit.api import watchers
from chambers_gateway import app as gateway_app
from chambers_gateway import grants
from chambers_vfs.kit import serve, server, uploads
from chambers_vfs.ops import Op, Scope
from tests.support.doc_edit import ROOT, running_doc_edit
from tests.support.editing import edit, word_file
from tests.support.gateway import eventually, running_gateway
from tests.support.memos import Hung
from tests.support.messages_api import MessagesApi, reply, text
from tests.support.postgres import new_database
from tests.support.runtime import running_runtime
from tests.support.trust import free_address
from tests.support.typists import Typist

FILE = word_file("Pay within 14 days.")


@pytest.fixture
async def pair(trust, tmp_path, either_database):
    """Two doc-edit replicas. On PostgreSQL they share no folder."""
    async with AsyncExitStack() as stack:
        yield [
            await stack.enter_async_context(
                running_doc_edit(
                    trust,
                    tmp_path / (name if either_database else ""),
                    database=either_database,
                    uploads_per_person=2,
                )
            )
            for name in "ab"
        ]


async def send_chunk(replica, start: int, end: int, request_id: str = "r"):
    whole = {"name": "Deed.docx", "size": len(FILE), "sha256": hashlib.sha256(FILE).hexdigest()}
    chunk = verbs_pb2.UploadRequest(
        path=ROOT, request_id=request_id, offset=start, data=FILE[start:end], **whole
    )
    return await replica.call("Upload", Op.UPLOAD, chunk)


async def test_each_chunk_of_an_upload_may_reach_another_replica(pair):
    for turn, (start, end) in enumerate([(0, 100), (50, 200), (200, 300), (300, len(FILE))]):
        response = await send_chunk(pair[turn % 2], start, end)
        assert response.received == end
    assert await pair[0].texts(response.created.path) == ["Pay within 14 days."]


async def test_unfinished_uploads_are_counted_over_all_replicas(pair):
    for replica, request_id in zip(pair, "ab", strict=True):
        await send_chunk(replica, 0, 100, request_id)
    with pytest.raises(TooLarge, match="2 unfinished uploads"):
        await send_chunk(pair[0], 0, 100, "c")
    await send_chunk(pair[1], 100, len(FILE), "a")
    await send_chunk(pair[0], 0, 100, "c")


async def test_a_request_id_that_another_replica_took_meanwhile_is_a_conflict(pair, monkeypatch):
    path, write, competing = await pair[0].upload(FILE), Database.write, [edit("absent", "words")]

    async def write_after_a_competitor(database, *arguments):
        if competing:
            await pair[1].edit(path, competing.pop(), request_id="r")
        return await write(database, *arguments)

    monkeypatch.setattr(Database, "write", write_after_a_competitor)
    with pytest.raises(Conflict, match="request_id"):
        await pair[0].edit(path, edit("14", "30"), request_id="r")
    assert await pair[0].texts(path) == ["Pay within 14 days."]


async def test_typists_on_two_replicas_lose_nothing(pair):
    path = await pair[0].upload(FILE)
    snapshot = (await pair[0].watch(path).read()).update

    async def type_six(replica, key: str) -> None:
        typist = Typist(snapshot)
        for _ in range(6):
            typist.type_after("Pay", key)
            await replica.push(path, typist.push())

    await asyncio.gather(*map(type_six, pair, "<>"))
    [one], [other] = [await replica.texts(path) for replica in pair]
    assert (one, one.count("<"), one.count(">")) == (other, 6, 6)


async def test_postgresql_wakes_a_watcher_on_another_replica(trust, tmp_path, postgres, monkeypatch):
    monkeypatch.setattr(watchers, "POLL_SECONDS_WITH_NOTIFICATIONS", 3600)
    url = new_database(postgres)
    async with (
        running_doc_edit(trust, tmp_path, database=url) as one,
        running_doc_edit(trust, tmp_path, database=url) as other,
    ):
        stream = other.watch(path := await one.upload(FILE))
        await stream.read()
        for old, new in [("14", "30"), ("Pay", "Settle")]:
            version = (await one.edit(path, edit(old, new)))["content_version_id"]
            assert (await asyncio.wait_for(stream.read(), 20)).content_version_id == version


async def test_expired_uploads_requests_and_runs_are_deleted(trust, tmp_path, either_database, monkeypatch):
    for module in (background, server, gateway_app):
        monkeypatch.setattr(module, "CLEANUP_SECONDS", 0.05)
    async with (
        running_doc_edit(trust, tmp_path, database=either_database) as service,
        running_gateway(trust, tmp_path, database=either_database) as gateway,
    ):
        path = await service.upload(FILE)
        await gateway.run(Scope.FIRM, "acme", {}, run_id="old")
        await send_chunk(service, 0, 100)
        await service.edit(path, edit("14", "30"), request_id="r")

        async def still_stored() -> set[str]:
            _, *repeats = attempts = await asyncio.gather(
                send_chunk(service, 200, 300),
                service.edit(path, edit("absent", str(asyncio.get_running_loop().time())), request_id="r"),
                gateway.grants.renew("acme", "old"),
                return_exceptions=True,
            )
            found = (
                attempts[0].received,
                isinstance(repeats[0], Conflict),
                not isinstance(repeats[1], Exception),
            )
            return {
                name for name, is_there in zip(("upload", "request", "run"), found, strict=True) if is_there
            }

        await asyncio.sleep(0.2)
        left = await still_stored()
        assert left == {"upload", "request", "run"}
        monkeypatch.setattr(uploads, "ABANDONED_AFTER_SECONDS", 0)
        monkeypatch.setattr(requests, "RETENTION_SECONDS", 0)
        monkeypatch.setattr(grants, "_RETENTION_SECONDS", -2 * grants.RENEWABLE_SECONDS)
        async with asyncio.timeout(30):
            while left:
                left &= await still_stored()


async def test_a_nul_in_any_field_causes_no_internal_error(trust, tmp_path, either_database):
    nul = "a\0b"
    with MessagesApi() as api:
        api.policy = lambda _: reply(text(nul))
        async with (
            running_doc_edit(trust, tmp_path, database=either_database) as documents,
            running_gateway(
                trust, tmp_path, {documents.address: ["documents"]}, database=either_database
            ) as gateway,
            running_runtime(trust, tmp_path, gateway.address, api, database=either_database) as runtime,
        ):
            matter, vfs, path = await gateway.open_matter(), gateway.vfs(), await documents.upload(FILE)
            assert (await runtime.turn(matter, nul, request_id=nul)).text == nul
            calls = [
                vfs.create(f"documents://{matter}", {"title": nul, "markdown": nul}),
                vfs.list(f"documents://{matter}", query=nul),
                vfs.matters(thread_ids=[nul]),
                documents.edit(path, edit("14", "30") | {"explanation": nul}),
                documents.edit(path, edit("14", nul), request_id=nul),
                *(gateway.run(Scope.FIRM, "acme", {}, **{name: nul}) for name in ("run_id", "thread_id")),
                gateway.run(Scope.MATTER, nul, {}),
                gateway.grants.renew(nul, nul),
                runtime.turn(nul),
                runtime.turn(matter, thread_id=nul),
                runtime.cancel(nul),
                *(
                    runtime.call("ListThreads", **{name: nul})
                    for name in ("agent", "scope_ref", "query", "page_token")
                ),
            ]
            outcomes = await asyncio.gather(*calls, return_exceptions=True)
            failures = [each for each in outcomes if isinstance(each, Exception)]
            assert all(
                isinstance(each, ChambersError) and not isinstance(each, Internal) for each in failures
            ), outcomes
            # A write waits for the audit log, so this shows that no row has stopped it.
            await gateway.open_matter()


class NameServer(asyncio.DatagramProtocol):
    """Returns `hosts` for any name's IPv4 addresses, as Compose does for a scaled service."""

    def connection_made(self, transport) -> None:
        self.hosts, self.transport = [], transport

    def datagram_received(self, query: bytes, sender) -> None:
        question = query[12 : query.index(b"\0", 12) + 5]
        hosts = self.hosts if question.endswith(b"\0\1\0\1") else []
        records = [struct.pack(">3HIH4s", 0xC00C, 1, 1, 0, 4, socket.inet_aton(host)) for host in hosts]
        header = query[:2] + struct.pack(">5H", 0x8180, 1, len(records), 0, 0)
        self.transport.sendto(b"".join([header, question, *records]), sender)


async def test_a_caller_spreads_its_calls_and_finds_a_new_replica(trust, tmp_path):
    port, served = free_address().partition(":")[2], []
    transport, names = await asyncio.get_running_loop().create_datagram_endpoint(NameServer, ("127.0.0.1", 0))

    async def scale_up(host: str) -> None:
        class Replica(Hung):
            async def list(self, call, query, page_token):
                served.append(host)
                self.released.set()
                return await super().list(call, query, page_token)

        settings = trust.adapter_settings(tmp_path, f"{host}:{port}").model_copy(
            update={"connection_seconds": 1}
        )
        await stack.enter_async_context(serve(settings, [Replica()]))
        names.hosts.append(host)

    async def every_replica_serves() -> bool:
        await stub.List(
            verbs_pb2.ListRequest(path="hung://acme"), metadata=trust.ticket(Op.LIST, "hung://acme")
        )
        return set(served[-len(names.hosts) :]) == set(names.hosts)

    async with AsyncExitStack() as stack:
        stack.callback(transport.close)
        name = f"dns://127.0.0.1:{transport.get_extra_info('sockname')[1]}/replicas.test.:{port}"
        stub = AdapterServiceStub(
            await stack.enter_async_context(connect(name, TransportSettings(tls_by_mesh=True)))
        )
        for host in ("127.0.0.1", "127.0.0.2", "127.0.0.3"):
            await scale_up(host)
            await eventually(every_replica_serves, 60)
