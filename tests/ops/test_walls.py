"""A wall or a removal stops every way by which data reaches a person, within 5 seconds, on any replica."""

import asyncio
import os
import threading
import time
from contextlib import AsyncExitStack, aclosing

import grpc
import pytest
import pytest_asyncio

from chambers.adapter.v1.adapter_pb2 import DeliverRequest
from chambers.adapter.v1.adapter_pb2_grpc import AdapterServiceStub
from chambers.docedit.v1 import docedit_pb2 as pb
from chambers.docedit.v1.docedit_pb2_grpc import DocEditServiceStub
from chambers.vfs.v1 import custody_pb2, verbs_pb2, vfs_pb2
from chambers.vfs.v1.vfs_pb2_grpc import VfsServiceStub
from chambers_core.auth import leases
from chambers_core.auth.people import Principal
from chambers_core.errors import ChambersError, Denied, DeniedForNow, Unauthenticated, Unavailable
from chambers_core.rpc.channels import bearer_metadata
from chambers_core.rpc.statuses import translate_errors
from chambers_gateway.access import membership
from chambers_ops.keys import LocalKeys
from chambers_ops.services import NAMESPACES, Service
from chambers_vfs.admin import AuditFilter, MembershipChange
from chambers_vfs.grants import open_own_grant
from chambers_vfs.kit import TicketVerifier
from chambers_vfs.ops import Op
from chambers_vfs.paths import Path
from chambers_vfs.tickets import UNCHECKED_TICKET_SECONDS, Caller, Ticket
from tests.ops.document_client import EMPTY_UPDATE
from tests.ops.firm import running_firm
from tests.support.doc_edit import running_doc_edit
from tests.support.gateway import NEW_MATTER, bare_gateway, until_described
from tests.support.messages_api import reply, text
from tests.support.runtime import iter_stream, read_until, running_runtime
from tests.support.trust import Trust, free_address, person
from tests.support.typists import Typist

pytestmark = pytest.mark.asyncio(loop_scope="module")

# With gRPC's usual window, a client's own buffers would take in a whole download before the wall.
SMALL_WINDOW = (("grpc.http2.lookahead_bytes", 1024), ("grpc.http2.bdp_probe", 0))
ABE = person("Abe Admin", principal=Principal.ADMIN)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def firm(tmp_path_factory):
    async with running_firm(tmp_path_factory.mktemp("firm")) as firm:
        yield firm


@pytest.fixture
def trust(firm):
    return Trust(LocalKeys.of(firm.data))


async def new_document(firm):
    matter = (await firm.vfs().create("matters://acme", NEW_MATTER)).id
    letter = await firm.vfs().create(f"documents://{matter}", {"title": "Letter", "markdown": "Please pay."})
    return matter, str(letter.path)


def direct_ticket(trust, path, op, lifetime=None, **claims):
    ticket = Ticket(
        caller=Caller(person=person("Ada A")), op=op, path=Path.parse(path), direct=True, **claims
    )
    return bearer_metadata(trust.sign("gateway", ticket, lifetime=lifetime))


async def outcome(call):
    """Finishes a call, and returns the class of its error, or None."""
    try:
        with translate_errors("the service"):
            if hasattr(call, "read"):
                async for _ in iter_stream(call):
                    pass
            else:
                await call
    except ChambersError as error:
        return type(error)
    return None


async def test_the_times_for_which_answers_are_kept_come_to_five_seconds():
    assert membership.CACHE_SECONDS + max(leases.LEASE_SECONDS, UNCHECKED_TICKET_SECONDS) <= 5


async def test_everything_stops_within_five_seconds(firm, trust, api, tmp_path):
    """Abe is walled off one matter and removed from another, through a replica that he does not use."""
    gateway, vfs, released = firm.addresses[Service.GATEWAY], firm.vfs("abe"), threading.Event()

    def stall_after_one_word(_):
        yield from reply(text("Settle", " now."))[:4]
        released.wait(60)

    api.policy = stall_after_one_word
    async with AsyncExitStack() as stack:
        enter, adapters = stack.enter_async_context, {firm.addresses[s]: n for s, n in NAMESPACES.items()}
        replica = await enter(bare_gateway(trust, firm.data / Service.GATEWAY, adapters))
        editors = await enter(running_doc_edit(trust, firm.data / Service.DOC_EDIT, gateway=gateway))
        runtimes = [await enter(running_runtime(trust, tmp_path, gateway, api)) for _ in range(2)]
        slow = {
            each: await enter(grpc.aio.insecure_channel(firm.addresses[each], SMALL_WINDOW))
            for each in Service
        }
        stack.callback(released.set)
        await until_described(replica.vfs())
        doc_edit, token = DocEditServiceStub(editors.channel), bearer_metadata(firm.token("abe"))

        async def with_ticket(path, op):
            return {"metadata": bearer_metadata((await vfs.ticket(path, op)).token)}

        async def begin(change):
            """Returns the matter, and Abe's idle streams, his unfinished downloads and his later calls."""
            (matter, path), (own, own_path) = await new_document(firm), await new_document(firm)
            for each in (matter, own):
                await firm.vfs().assign(each, "abe")
            big = str((await vfs.upload(f"files://{matter}", "a.bin", os.urandom(7 * 2**20))).path)
            ops = (Op.READ, Op.EDIT, Op.DOWNLOAD, Op.REVIEW, Op.SYNC)
            read, edit, download, review, sync = [await with_ticket(path, op) for op in ops]
            own_ticket, file_ticket = (
                await with_ticket(own_path, Op.DOWNLOAD),
                await with_ticket(big, Op.DOWNLOAD),
            )
            files, file = AdapterServiceStub(slow[Service.ADAPTERS]), verbs_pb2.DownloadRequest(path=big)
            downloads = {"Download at the adapter": files.Download(file, **file_ticket)}
            await downloads["Download at the adapter"].read()
            mcp = await open_own_grant(
                firm.channels[Service.GATEWAY], firm.token("abe"), matter, {"documents": [Op.READ]}
            )
            idle = {"Stream": runtimes[0].stream(matter, who=ABE)}
            run_id = (await read_until(idle["Stream"], "text_delta")).start.run_id
            idle["Attach"], idle["Attach elsewhere"] = (each.attach(run_id, who=ABE) for each in runtimes)
            idle["Watch"] = doc_edit.Watch(pb.WatchRequest(path=path), **sync)
            downloads["Download"] = VfsServiceStub(slow[Service.GATEWAY]).Download(file, metadata=token)
            if change is MembershipChange.WALL:
                export = custody_pb2.ExportMatterRequest(matter=matter)
                downloads["ExportMatter"] = VfsServiceStub(slow[Service.GATEWAY]).ExportMatter(
                    export, metadata=token
                )
            for stream in (*list(idle.values())[1:], *list(downloads.values())[1:]):
                await stream.read()
            other = {"other_path": path, "other_ticket": download["metadata"][0][1].removeprefix("Bearer ")}
            typist = await firm.editor(path).open_typist()
            typist.type_after("Please", " never")
            update, adapter = typist.push(), AdapterServiceStub(editors.channel)
            later = {
                "Watch again": lambda: doc_edit.Watch(pb.WatchRequest(path=path), **sync),
                "Push": lambda: doc_edit.Push(pb.PushRequest(path=path, update=update), **sync),
                "Export": lambda: doc_edit.Export(
                    pb.ExportRequest(path=path, with_internal=True), **download
                ),
                "Compare": lambda: doc_edit.Compare(pb.CompareRequest(path=own_path, **other), **own_ticket),
                "Decide": lambda: doc_edit.Decide(pb.DecideRequest(path=path, request_id="1"), **review),
                "Edit": lambda: doc_edit.Edit(pb.EditRequest(path=path, request_id="1"), **edit),
                "GetBlockMap": lambda: doc_edit.GetBlockMap(pb.GetBlockMapRequest(path=path), **read),
                "GetLayout": lambda: doc_edit.GetLayout(pb.GetLayoutRequest(path=path), **read),
                "ListSuggestions": lambda: doc_edit.ListSuggestions(
                    pb.ListSuggestionsRequest(path=path), **read
                ),
                "ListThreads": lambda: doc_edit.ListThreads(pb.ListThreadsRequest(path=path), **read),
                "ListVersions": lambda: doc_edit.ListVersions(pb.ListVersionsRequest(path=path), **read),
                "Read at doc-edit": lambda: adapter.Read(verbs_pb2.ReadRequest(path=path), **read),
                "Read": lambda: vfs.read(path),
                "GetTicket": lambda: vfs.ticket(path, Op.READ),
                "MCP": lambda: mcp.vfs.read(path),
                "Attach again": lambda: runtimes[1].attach(run_id, who=ABE),
                "Download again at the adapter": lambda: files.Download(file, **file_ticket),
            }
            # These also leave a fresh answer in each cache.
            for name in ("Export", "Compare", "Read at doc-edit", "MCP"):
                assert await outcome(later[name]()) is None, name
            await replica.vfs(person("Ada A", principal=Principal.ADMIN)).assign(matter, "abe", change)
            ended = {name: asyncio.create_task(outcome(stream)) for name, stream in idle.items()}
            await asyncio.sleep(5)

            found = {name: await outcome(call()) for name, call in later.items()}
            found |= {name: await outcome(stream) for name, stream in downloads.items()}
            # An idle stream would otherwise stay open until its heartbeat, 15 seconds after it began.
            found |= {name: await asyncio.wait_for(task, 3) for name, task in ended.items()}
            # That adapter is not told the gateway's address, so its tickets are short.
            expired = {"Download again at the adapter": Unauthenticated}
            assert found == dict.fromkeys(found, Denied) | expired
            assert await firm.editor(path).texts() == ["Please pay."]

        await asyncio.gather(begin(MembershipChange.WALL), begin(MembershipChange.REMOVE))


async def test_an_editor_that_is_still_allowed_keeps_its_stream_and_adds_no_audit_rows(firm, monkeypatch):
    monkeypatch.setattr(leases, "LEASE_SECONDS", 0.2)
    _, path = await new_document(firm)
    editor, reader = firm.editor(path), Typist(EMPTY_UPDATE)
    typist = await editor.open_typist()
    async with aclosing(editor.follow(reader)) as stream:
        await anext(stream)
        rows = (await firm.vfs().audit(AuditFilter(path=path))).records
        await asyncio.sleep(0.7)
        assert (await firm.vfs().audit(AuditFilter(path=path))).records == rows

        typist.type_after("Please", " do")
        await editor.push(typist.push())

        assert not (await anext(stream)).state_vector
    assert "Please do pay." in str(Typist(reader.doc.get_update()).texts[0])


async def test_nothing_is_sent_while_access_cannot_be_checked(firm, monkeypatch):
    monkeypatch.setattr(leases, "LEASE_SECONDS", 0.2)
    monkeypatch.setattr(membership, "CACHE_SECONDS", 0)
    _, path = await new_document(firm)
    editor, reader = firm.editor(path), Typist(EMPTY_UPDATE)
    typist = await editor.open_typist()
    await firm.vfs().assign(Path.parse(path).scope_ref, "bo")
    fetch = membership.MembershipClient._fetch

    async def fail_for_bo(self, who, matter):
        if who.id == "bo":
            raise Unavailable("Down.")
        return await fetch(self, who, matter)

    async with aclosing(firm.editor(path, "bo").follow(reader)) as stream:
        await anext(stream)
        with monkeypatch.context() as outage:
            outage.setattr(membership.MembershipClient, "_fetch", fail_for_bo)
            await asyncio.sleep(0.3)
            typist.type_after("Please", " do")
            await editor.push(typist.push())
            update = asyncio.ensure_future(anext(stream))
            assert not (await asyncio.wait([update], timeout=0.5))[0]
        await update
    assert "Please do pay." in str(Typist(reader.doc.get_update()).texts[0])


@pytest.mark.parametrize(("has_address", "error"), [(True, Unavailable), (False, DeniedForNow)])
async def test_a_replica_that_cannot_ask_the_gateway_refuses_a_persons_ticket(
    firm, trust, has_address, error
):
    _, path = await new_document(firm)
    ticket = direct_ticket(trust, path, Op.READ, gateway=free_address())
    gateway = free_address() if has_address else None
    async with running_doc_edit(trust, firm.data / Service.DOC_EDIT, gateway=gateway) as replica:
        call = DocEditServiceStub(replica.channel).ListVersions(
            pb.ListVersionsRequest(path=path), metadata=ticket
        )

        assert await outcome(call) is error


async def test_a_download_may_outlast_its_ticket(firm, trust):
    _, path = await new_document(firm)
    expired = direct_ticket(trust, path, Op.DOWNLOAD, lifetime=-60)
    check = VfsServiceStub(firm.channels[Service.GATEWAY]).CheckTicket
    export = DocEditServiceStub(firm.channels[Service.DOC_EDIT]).Export

    assert await outcome(check(vfs_pb2.CheckTicketRequest(), metadata=expired)) is None
    assert await outcome(export(pb.ExportRequest(path=path), metadata=expired)) is Unauthenticated


async def test_a_long_download_finishes_at_an_adapter_that_has_no_address_for_the_gateway(firm):
    matter, content = (await new_document(firm))[0], os.urandom(7 * 2**20)
    path = str((await firm.vfs().upload(f"files://{matter}", "a.bin", content)).path)
    async with grpc.aio.insecure_channel(firm.addresses[Service.ADAPTERS], SMALL_WINDOW) as channel:
        ticket = bearer_metadata((await firm.vfs().ticket(path, Op.DOWNLOAD)).token)
        call = AdapterServiceStub(channel).Download(verbs_pb2.DownloadRequest(path=path), metadata=ticket)
        first = await call.read()
        await asyncio.sleep(UNCHECKED_TICKET_SECONDS + 0.2)

        assert first.data + b"".join([each.data async for each in iter_stream(call)]) == content


async def test_a_person_cannot_hold_a_write_back_in_a_delivery(firm):
    _, path = await new_document(firm)
    ticket = bearer_metadata((await firm.vfs().ticket(path, Op.EDIT)).token)
    parts = [DeliverRequest(edit=verbs_pb2.EditRequest(path=path, request_id="1", body_json="{}"))]

    with pytest.raises(Denied, match="Only the gateway"), translate_errors("doc-edit"):
        await AdapterServiceStub(firm.channels[Service.DOC_EDIT]).Deliver(iter(parts), metadata=ticket)


async def test_a_second_ticket_that_expires_as_it_is_verified_gives_no_comparison(firm, trust, monkeypatch):
    (_, own), (matter, other) = await new_document(firm), await new_document(firm)
    await firm.vfs().assign(matter, "ada", MembershipChange.REMOVE)
    authorize = TicketVerifier.authorize_token

    def authorize_slowly(self, token, path, *ops):
        call = authorize(self, token, path, *ops)
        if path == other:
            time.sleep(call.expires_at + 0.1 - time.time())
        return call

    monkeypatch.setattr(TicketVerifier, "authorize_token", authorize_slowly)
    token = direct_ticket(trust, other, Op.DOWNLOAD, lifetime=3)[0][1].removeprefix("Bearer ")
    call = DocEditServiceStub(firm.channels[Service.DOC_EDIT]).Compare(
        pb.CompareRequest(path=own, other_path=other, other_ticket=token),
        metadata=direct_ticket(trust, own, Op.DOWNLOAD),
    )

    assert await outcome(call) is Denied


async def test_a_call_fails_if_every_answer_comes_too_late_to_use(monkeypatch):
    monkeypatch.setattr(leases, "LEASE_SECONDS", 0.01)
    monkeypatch.setattr(leases, "OUTAGE_SECONDS", 0.2)

    with pytest.raises(Unavailable, match="in time"):
        await asyncio.wait_for(leases.Lease(lambda: asyncio.sleep(0.02)).confirm(), 5)


async def test_a_wall_is_not_passed_in_silence_by_another_spelling(firm):
    (matter, _), admin = await new_document(firm), firm.vfs()
    await admin.assign(matter, "carrol", MembershipChange.WALL)

    with pytest.raises(Denied, match="wall keeps carrol"):
        await admin.assign(matter, "Carrol")
    result = await admin.assign(matter, "carol")

    assert result.notice.startswith(f"carol now works on {matter}, but a wall keeps out carrol.")
    assert result.near_matches == ("carrol",)
    assert not (await admin.assign(matter, "dev")).notice
