"""Adapters that hang, die, come and go."""

import asyncio
import sys
from contextlib import AsyncExitStack

import pytest

from chambers_core.concurrency import limits
from chambers_core.errors import Denied, Invalid, Unavailable
from chambers_gateway.proxy import catalogue
from chambers_vfs.kit import FileStream, serve
from chambers_vfs.results import CHUNK_BYTES
from tests.support.gateway import bare_gateway, eventually, running_gateway
from tests.support.memos import Hung, Memos, Precedents
from tests.support.trust import free_address

LIMIT = 3
"""One firm's share of four calls."""


@pytest.fixture
def hung():
    return Hung()


@pytest.fixture
async def gateway(trust, tmp_path, memos, hung):
    async with (
        serve(trust.adapter_settings(tmp_path), [memos]) as sound,
        serve(trust.adapter_settings(tmp_path), [hung]) as stuck,
        running_gateway(trust, tmp_path, {sound: ["memos"], stuck: ["hung"]}, calls_per_adapter=4) as gateway,
    ):
        yield gateway
        hung.released.set()


async def test_hung_calls_are_bounded_and_block_no_other_adapter(gateway, matter, hung):
    stuck = [asyncio.create_task(gateway.vfs().list("hung://acme")) for _ in range(5 * LIMIT)]
    await eventually(lambda: hung.waiting == LIMIT)

    await asyncio.gather(*(gateway.vfs().read(f"memos://{matter}/advice") for _ in range(5 * LIMIT)))
    await gateway.open_matter()

    assert (hung.waiting, any(call.done() for call in stuck)) == (LIMIT, False)
    hung.released.set()
    await asyncio.gather(*stuck)


async def test_a_call_that_gets_no_slot_is_refused_and_cancelling_frees_a_slot(gateway, hung, monkeypatch):
    stuck = [asyncio.create_task(gateway.vfs().list("hung://acme")) for _ in range(LIMIT)]
    await eventually(lambda: hung.waiting == LIMIT)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "SLOT_TIMEOUT_SECONDS", 0.01)
        with pytest.raises(Unavailable, match="Too many calls are waiting on the adapter for hung"):
            await gateway.vfs().list("hung://acme")

    for call in stuck:
        call.cancel()

    await eventually(lambda: hung.waiting == 0)
    hung.released.set()
    await gateway.vfs().list("hung://acme")


@pytest.mark.parametrize("dying", ["memos", "precedents"])
async def test_an_adapter_that_is_killed_in_mid_delivery_is_named(trust, tmp_path, memos, dying):
    """The adapter that dies runs in its own process. The other delays the delivery until then."""
    precedents, midway, killed = Precedents(), asyncio.Event(), asyncio.Event()

    async def pieces():
        yield bytes(CHUNK_BYTES)
        midway.set()
        await killed.wait()
        for _ in range(3):
            yield bytes(CHUNK_BYTES)

    async def download(call):
        return FileStream("nda", "text/plain", 4 * CHUNK_BYTES, pieces())

    precedents.download = download
    address = free_address()
    settings = trust.adapter_settings(tmp_path, address).model_dump(exclude_defaults=True)
    environment = {f"CHAMBERS_{name.upper()}": str(value) for name, value in settings.items()}
    survivor = memos if dying == "precedents" else precedents
    async with AsyncExitStack() as stack:
        process = await asyncio.create_subprocess_exec(
            sys.executable,
            "-m",
            "tests.support.adapter_process",
            dying,
            env=environment | {"CHAMBERS_SUPERVISED": "1"},
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
        )
        stack.push_async_callback(process.communicate, b"\n")
        other = await stack.enter_async_context(serve(trust.adapter_settings(tmp_path), [survivor]))
        adapters = {address: [dying], other: [survivor.name]}
        gateway = await stack.enter_async_context(running_gateway(trust, tmp_path, adapters))
        body = {"name": "copy", "from_path": "precedents://acme/nda"}
        copying = asyncio.create_task(gateway.vfs().create(f"memos://{await gateway.open_matter()}", body))

        await (midway.wait() if dying == "memos" else process.stdout.readline())
        process.kill()
        await process.wait()
        killed.set()

        with pytest.raises(Unavailable, match=f"the adapter for {dying}"):
            await copying
        assert not memos.calls
        assert dying in (await gateway.vfs().catalogue()).namespaces


async def test_the_routes_file_is_reloaded_and_an_invalid_one_is_ignored(
    trust, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(catalogue, "POLL_SECONDS", 0.02)
    file, first, second = tmp_path / "adapters.toml", Precedents(), Precedents()
    file.write_text("")

    def save(content):
        (draft := tmp_path / "draft").write_bytes(content)
        draft.replace(file)

    async def served_by(adapter):
        try:
            await gateway.vfs().list("precedents://acme")
        except (Denied, Unavailable) as error:
            return adapter is None and isinstance(error, Denied)
        return adapter and adapter.calls

    async with (
        serve(trust.adapter_settings(tmp_path), [first]) as one,
        serve(trust.adapter_settings(tmp_path), [second, Memos()]) as two,
        running_gateway(trust, tmp_path, adapters_file=file) as gateway,
    ):
        save(f'\ufeffprecedents = "{one}"\r\n'.encode())
        await eventually(lambda: served_by(first))

        for content, complaint in [
            (b"precedents = ", "not TOML"),
            (b"\xff\xfe", "not TOML"),
            (f'precedents = "{one}"\nprecedents = "{two}"'.encode(), "not TOML"),
            (f'matters = "{two}"'.encode(), "another adapter's"),
            (f'Memos = "{two}"'.encode(), "cannot name a namespace"),
            (b'precedents = "nowhere"', "not an address"),
            (b"precedents = 7500", "has no address"),
            (None, "Cannot read"),
        ]:
            caplog.clear()
            file.unlink() if content is None else save(content)
            await eventually(lambda complaint=complaint: complaint in caplog.text)
            first.calls.clear()
            assert await served_by(first)

        save(f'precedents = "{two}"'.encode())
        await eventually(lambda: served_by(second))
        save(b"")
        await eventually(lambda: served_by(None))


async def test_an_invalid_routes_file_at_startup_is_named(trust, tmp_path):
    (file := tmp_path / "adapters.toml").write_text("nonsense")

    with pytest.raises(Invalid, match=r"adapters\.toml is not TOML"):
        async with bare_gateway(trust, tmp_path, {}, adapters_file=file):
            pass
