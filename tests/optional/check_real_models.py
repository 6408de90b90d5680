"""Runs against real models. pytest collects this file only when it is named, so `make test` leaves it out."""

import asyncio
import os
import shutil
import subprocess

import httpx
import pytest

from chambers_cli.testing import running_firm
from chambers_client import Chambers
from tests.support.gateway import eventually
from tests.support.trust import free_address

KEY = os.environ.get("ANTHROPIC_API_KEY", "")
GGUF = os.environ.get("LLAMA_GGUF", "")
AGENT = """
from chambers_runtime import define_agent
agent = define_agent(slug="chat", prompt="Answer in one sentence.")
"""


@pytest.fixture
async def llama():
    host, port = (address := free_address()).split(":")
    command = [
        "llama-server",
        "--model",
        GGUF,
        "--host",
        host,
        "--port",
        port,
        "--n-predict",
        "200",
        "--temp",
        "0",
    ]
    server = await asyncio.create_subprocess_exec(
        *command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )

    async def is_ready():
        try:
            async with httpx.AsyncClient(trust_env=False) as client:
                return (await client.get(f"http://{address}/health")).is_success
        except httpx.TransportError:
            return False

    try:
        await eventually(is_ready, 120)
        yield f"http://{address}"
    finally:
        server.terminate()
        await server.wait()


@pytest.mark.skipif(not (GGUF and shutil.which("llama-server")), reason="needs llama-server and LLAMA_GGUF")
async def test_a_local_model_streams_two_turns_of_a_thread(llama, tmp_path):
    (tmp_path / "chat").mkdir()
    (tmp_path / "chat/agent.py").write_text(AGENT)
    model = {"script": None, "anthropic_api_key": "unused", "anthropic_base_url": llama}
    async with (
        running_firm(agents=tmp_path, **model) as firm,
        Chambers(firm.runtime, firm.token()) as chambers,
    ):
        events = [each async for each in chambers.stream("chat", "What is the capital of France?")]
        again = await chambers.run("chat", "And the capital of Italy?", thread=events[0].start.thread_id)

    deltas = [each.text_delta.delta for each in events if each.HasField("text_delta")]
    assert len(deltas) > 1
    assert "Paris" in "".join(deltas)
    assert events[-1].finish.usage.output_tokens >= len(deltas)
    assert "Rome" in again.text


@pytest.mark.skipif(not KEY, reason="needs ANTHROPIC_API_KEY")
async def test_claude_streams_a_verified_citation_and_a_typed_title():
    async with (
        running_firm(script=None, anthropic_api_key=KEY) as firm,
        Chambers(firm.runtime, firm.token()) as chambers,
    ):
        matter = await firm.open_matter()
        await firm.vfs().create(
            f"notes://{matter}", {"title": "Call", "text": "She would settle for £41,250."}
        )
        events = [
            each async for each in chambers.stream("lawrence", "What would she settle for?", scope=matter)
        ]
        titled = await chambers.run("title-gen", "Can we break the Quay Street lease?")

    assert "41,250" in "".join(each.text_delta.delta for each in events)
    assert any(each.source_document.verified for each in events)
    assert "Quay" in titled.output["title"]
