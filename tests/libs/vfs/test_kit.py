"""Calls an adapter directly over loopback, with no gateway."""

import asyncio
import hashlib
import json
import threading

import pytest
from pydantic import BaseModel, Field

from chambers.adapter.v1.adapter_pb2 import DeliverRequest, SourcePiece
from chambers.adapter.v1.adapter_pb2_grpc import AdapterServiceStub
from chambers.vfs.v1 import verbs_pb2
from chambers_core.errors import Denied, Invalid, TooLarge, Unauthenticated, Unavailable
from chambers_core.rpc.channels import connect
from chambers_core.rpc.statuses import translate_errors
from chambers_vfs.kit import Adapter, Created, Write, serve
from chambers_vfs.kit.adapter import describe
from chambers_vfs.limits import MAX_FILE_BYTES
from chambers_vfs.namespaces import Namespace
from chambers_vfs.ops import Op, Scope
from chambers_vfs.paths import Path
from tests.support.memos import Memos, NewMemo
from tests.support.trust import ALICE, BOB, lawrence_for

ROOT, ADVICE, NDA = "memos://m1", "memos://m1/advice", "precedents://acme/nda"
CREATE = verbs_pb2.CreateRequest(path=ROOT, request_id="r", body_json='{"name": "new"}')
COPY = verbs_pb2.CreateRequest(
    path=ROOT, request_id="r", body_json=json.dumps({"name": "new", "from_path": NDA})
)


def chunk(data=b"abc", offset=0, **fields):
    whole = {"name": "scan", "size": 6, "sha256": hashlib.sha256(b"abcdef").hexdigest()} | fields
    return verbs_pb2.UploadRequest(path=ROOT, request_id="r", offset=offset, data=data, **whole)


def source(path=NDA, size=3):
    return DeliverRequest(
        piece=SourcePiece(path=path, content=verbs_pb2.DownloadResponse(size=size, data=b"abc"))
    )


REQUESTS = {
    Op.READ: verbs_pb2.ReadRequest(path=ADVICE),
    Op.LIST: verbs_pb2.ListRequest(path=ROOT),
    Op.STAT: verbs_pb2.StatRequest(path=ADVICE),
    Op.CREATE: CREATE,
    Op.EDIT: verbs_pb2.EditRequest(path=ADVICE, request_id="r", body_json='{"text": "!"}'),
    Op.UPLOAD: chunk(b"abcdef"),
    Op.DOWNLOAD: verbs_pb2.DownloadRequest(path=ADVICE),
}


@pytest.fixture
def memos():
    memos = Memos()
    memos.memos[Path.parse(ADVICE)] = b"Settle."
    return memos


@pytest.fixture
async def call(trust, tmp_path, memos):
    async with serve(trust.adapter_settings(tmp_path), [memos]) as address, connect(address) as channel:

        async def call(rpc, request, metadata):
            with translate_errors("the adapter"):
                response = getattr(AdapterServiceStub(channel), rpc.title())(request, metadata=metadata)
                return await (response.read() if rpc == Op.DOWNLOAD else response)

        yield call


@pytest.mark.parametrize("op", REQUESTS)
async def test_an_op_is_served_only_with_a_matching_ticket(call, trust, memos, op):
    bad_tickets = [
        (Unauthenticated, ()),
        (Unauthenticated, trust.ticket(op, ROOT, lifetime=-1)),
        (Unauthenticated, trust.ticket(op, "documents://m1")),
        (Denied, trust.ticket(op, "memos://m")),
        (Denied, trust.ticket(op, "memos://m10")),
        (Denied, trust.ticket(op, "memos://m1/adv")),
        *((Denied, trust.ticket(other, ROOT)) for other in Op if other is not op),
    ]
    for error, metadata in bad_tickets:
        with pytest.raises(error):
            await call(op, REQUESTS[op], metadata)
    assert not memos.calls

    await call(op, REQUESTS[op], trust.ticket(op, ROOT))
    assert [(each.op, each.caller.person) for each in memos.calls] == [(op, ALICE)]


async def test_a_path_in_a_body_must_be_in_the_ticket(call, trust, memos):
    with pytest.raises(Denied, match="the ticket does not"):
        await call("create", COPY, trust.ticket(Op.CREATE, ROOT, sources=[f"{NDA}2"]))
    assert not memos.calls


async def test_a_write_needs_a_request_id(call, trust):
    with pytest.raises(Invalid, match="request_id"):
        await call("create", verbs_pb2.CreateRequest(path=ROOT), trust.ticket(Op.CREATE, ROOT))


async def test_a_delivery_is_served_only_complete_and_with_a_matching_ticket(call, trust, memos):
    ticket, write = trust.ticket(Op.CREATE, ROOT, sources=[NDA]), DeliverRequest(create=COPY)
    wrong = [
        (Unauthenticated, [], ()),
        (Denied, [source(), write], trust.ticket(Op.EDIT, ROOT, sources=[NDA])),
        (Denied, [source(), write], trust.ticket(Op.CREATE, "memos://m2", sources=[NDA])),
        (Denied, [source("precedents://rival/nda")], ticket),
        (Unavailable, [source(size=4), write], ticket),
        (Invalid, [source()], ticket),
    ]
    for error, parts, metadata in wrong:
        with pytest.raises(error):
            await call("deliver", parts, metadata)
    assert not memos.calls

    await call("deliver", [source(size=6), source(), write], ticket)
    assert memos.memos[Path.parse(f"{ROOT}/new")] == b"abcabc"


async def test_an_upload_survives_a_gap_and_a_repeat(call, trust, memos):
    chunks = [chunk(b"def", 3), chunk(), chunk(b"f", 5), chunk(), chunk(b"def", 3)]

    responses = [await call("upload", each, trust.ticket(Op.UPLOAD, ROOT)) for each in chunks]

    assert [response.received for response in responses] == [0, 3, 3, 3, 6]
    assert memos.memos[Path.parse(responses[-1].created.path)] == b"abcdef"


async def test_nobody_can_finish_anothers_upload(call, trust):
    await call("upload", chunk(), trust.ticket(Op.UPLOAD, ROOT))

    response = await call("upload", chunk(b"def", 3), trust.ticket(Op.UPLOAD, ROOT, lawrence_for(BOB, "m1")))

    assert response.received == 0


@pytest.mark.parametrize(
    ("wrong", "error", "reason"),
    [
        (chunk(b"abcdeX"), Invalid, "sha256"),
        (chunk(b"abcdefg"), Invalid, "past the end"),
        (chunk(name="../scan"), Invalid, "slash"),
        (chunk(name=""), Invalid, "needs a name"),
        (chunk(size=MAX_FILE_BYTES + 1), TooLarge, "100 MB"),
    ],
)
async def test_an_invalid_upload_leaves_nothing(call, trust, memos, tmp_path, wrong, error, reason):
    with pytest.raises(error, match=reason):
        await call("upload", wrong, trust.ticket(Op.UPLOAD, ROOT))

    assert not memos.calls
    assert not list(tmp_path.glob("uploads/*"))


def adapter_with_body(model):
    class Things(Adapter):
        name, scope, owner, description = "things", Scope.FIRM, "", ""

        async def create(self, call: Write, body: model) -> Created:
            return Created(path=call.path, id="")

    return Things()


class Copy(BaseModel):
    source: Path = Field(alias="from")


class Nested(BaseModel):
    copies: list[Copy]


class Keyed(BaseModel):
    copies: dict[str, Copy]


def test_a_description_follows_the_methods_and_survives_the_wire():
    described = describe(Memos())

    assert set(described.ops) == {*REQUESTS, Op.SEARCH, Op.REVIEW}
    assert Namespace.from_proto(described.to_proto()) == described
    assert {op: each.path_fields for op, each in describe(adapter_with_body(Copy)).ops.items()} == {
        Op.CREATE: ("from",)
    }
    assert describe(adapter_with_body(Nested)).ops[Op.CREATE].path_fields == ("copies.from",)


@pytest.mark.parametrize(("model", "reason"), [(dict, "no schema"), (Keyed, "mapping")])
def test_a_body_that_the_gateway_could_not_check_is_refused_at_startup(model, reason):
    with pytest.raises(Invalid, match=reason):
        describe(adapter_with_body(model))


@pytest.mark.parametrize("op", [Op.UPLOAD, Op.DOWNLOAD])
def test_approval_cannot_be_asked_for_an_op_that_only_people_have(op):
    class Careful(Memos):
        needs_approval = (Op.EDIT, op)

    with pytest.raises(Invalid, match=f"Only people may {op}"):
        describe(Careful())


def test_search_without_list_is_refused_at_startup():
    class Unlisted(Adapter):
        name, scope, owner, description = "memos", Scope.MATTER, "records", "Memos."
        read, search = Memos.read, Memos.search

    with pytest.raises(Invalid, match="needs read and list"):
        describe(Unlisted())


async def test_plain_methods_run_concurrently_in_threads(trust, tmp_path):
    barrier = threading.Barrier(2, timeout=30)

    class Blocking(Memos):
        def create(self, call: Write, body: NewMemo) -> Created:
            barrier.wait()
            return Created(path=call.path / body.name, id=body.name)

    async with serve(trust.adapter_settings(tmp_path), [Blocking()]) as address, connect(address) as channel:
        create, ticket = AdapterServiceStub(channel).Create, trust.ticket(Op.CREATE, ROOT)
        responses = await asyncio.gather(create(CREATE, metadata=ticket), create(CREATE, metadata=ticket))

    assert [response.created.id for response in responses] == ["new", "new"]


def test_a_mistake_in_the_class_is_named_at_startup():
    class Short(Memos):
        def list(self, call): ...

    with pytest.raises(Invalid, match=r"Short.list has the wrong parameters; give it \(self, call, query"):
        describe(Short())
    with pytest.raises(Invalid, match="Adapter has no name"):
        describe(Adapter())
