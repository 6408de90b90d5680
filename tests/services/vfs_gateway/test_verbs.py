import random

import grpc
import pytest

from chambers.vfs.v1 import verbs_pb2, vfs_pb2_grpc
from chambers_core.errors import Internal, Invalid, NotFound, TooLarge
from chambers_core.rpc.channels import bearer_metadata
from chambers_vfs.kit import Page
from chambers_vfs.ops import VERBS, Op, Scope
from chambers_vfs.results import CHUNK_BYTES
from tests.support.gateway import eventually
from tests.support.memos import stall
from tests.support.trust import ALICE, LAWRENCE


async def test_a_run_uses_all_five_verbs(gateway, matter):
    vfs = (await gateway.run(Scope.MATTER, matter, {"memos": VERBS})).vfs

    created = await vfs.create(f"memos://{matter}", {"name": "Smith..final v2 (ü).pdf", "text": "Dear"})

    assert await vfs.edit(created.path, {"text": " Sir"}) == {"size": 8}
    assert await vfs.read(created.path, {"shout": True}, page_token="ab") == Page(
        text="DEAR SIR", version="1", next_page_token="b"
    )
    assert (await vfs.stat(created.path)).details == {"size": 8}
    assert [each.path for each in (await vfs.list(f"memos://{matter}", query="Smith")).entries] == [
        created.path
    ]


async def test_the_adapter_learns_who_is_calling(gateway, matter, memos):
    run = await gateway.run(Scope.MATTER, matter, {"memos": [Op.READ]}, run_id="run-7")

    await run.vfs.read(f"memos://{matter}/advice")
    await gateway.vfs().read(f"memos://{matter}/advice")

    by_agent, by_hand = (call.caller for call in memos.calls)
    assert (by_agent.person, by_agent.run.id, by_agent.run.agent) == (ALICE, "run-7", LAWRENCE)
    assert by_agent.run.reach.includes(Scope.MATTER, matter)
    assert (by_agent.author, by_hand.author, by_hand.run) == ("Lawrence", "Alice Achebe", None)


@pytest.mark.parametrize("size", [0, 1, CHUNK_BYTES, 2 * CHUNK_BYTES + 1])
async def test_a_file_survives_upload_and_download(gateway, matter, tmp_path, size):
    source = tmp_path / "source"
    source.write_bytes(content := random.Random(size).randbytes(size))

    with source.open("rb") as file:
        created = await gateway.vfs().upload(f"memos://{matter}", "scan.bin", file)
    downloaded = await gateway.vfs().download(created.path)

    assert (downloaded.name, downloaded.media_type, downloaded.content) == ("scan.bin", "text/plain", content)
    assert not list((tmp_path / "uploads").iterdir())


async def test_an_adapters_errors_reach_the_caller(gateway, matter):
    with pytest.raises(NotFound, match="no such memo"):
        await gateway.vfs().read(f"memos://{matter}/missing")
    with pytest.raises(NotFound, match="no such memo"):
        await gateway.vfs().download(f"memos://{matter}/missing")
    with pytest.raises(Invalid, match="name: Input should be a valid string") as refusal:
        await gateway.vfs().create(f"memos://{matter}", {"name": ["privileged"]})
    assert "privileged" not in refusal.value.message


async def test_an_adapters_internal_error_reveals_nothing(gateway, matter, memos, caplog):
    words = "privileged".upper()

    def fail(_):
        raise ValueError(words)

    memos._memo = fail
    with pytest.raises(Internal) as fault:
        await gateway.vfs().read(f"memos://{matter}/advice")

    assert words not in fault.value.message + caplog.text


async def test_a_huge_reply_to_a_write_is_cut_even_if_its_adapter_does_not(gateway, matter, monkeypatch):
    def uncut(_):
        return '{"size":8,"echo":"' + "x" * 5 * 2**20 + '"}'

    monkeypatch.setattr("chambers_vfs.kit.server.dump_reply", uncut)
    monkeypatch.setattr("chambers_vfs.results.dump_reply", uncut)
    created = await gateway.vfs().create(f"memos://{matter}", {"name": "long", "text": "Dear"})
    for reply in (created.details, await gateway.vfs().edit(created.path, {"text": " Sir"})):
        assert (reply["size"], "of 5,242,880 characters in echo" in reply["truncated"]) == (8, True)


async def test_a_body_past_the_message_limit_is_too_large(gateway, matter):
    with pytest.raises(TooLarge, match="4 MiB"):
        await gateway.vfs().create(f"memos://{matter}", {"name": "long", "text": "x" * 5 * 2**20})


@pytest.fixture
def hanging(memos):
    return stall(memos, "stat")


@pytest.mark.parametrize("gives_up", ["cancel", "deadline"])
async def test_cancelling_stops_the_adapters_work(hanging, gateway, matter, trust, gives_up):
    call = vfs_pb2_grpc.VfsServiceStub(gateway.channel).Stat(
        verbs_pb2.StatRequest(path=f"memos://{matter}/advice"),
        metadata=bearer_metadata(trust.token()),
        timeout=2 if gives_up == "deadline" else None,
    )
    await eventually(lambda: hanging)

    if gives_up == "cancel":
        call.cancel()
    else:
        # The gateway passes the deadline on, so its own refusal may arrive first.
        assert await call.code() in (grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.UNAVAILABLE)

    await eventually(lambda: hanging == ["began", "stopped"])
