"""Runs our runtime and its peers as server processes, and provides a client for each."""

import json
import os
import subprocess
import tempfile
import uuid
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import aiohttp

from bench.harness.model_server import running_model_server
from bench.harness.processes import PEER_BIN, PEERS, ROOT
from chambers.agent.v1 import agent_pb2 as pb
from chambers_client import Chambers
from chambers_ops.services import Service
from chambers_ops.supervisor import LocalServices, local_services

AGENT = "adviser"
_DEFINITION = """from chambers_runtime import define_agent
agent = define_agent(slug="adviser", prompt="Advise the lawyer.", scope="matter", vfs={"notes": ["read"]})
"""
_PEERS = {
    "Pydantic AI": (PEER_BIN / "python", "pydantic_agent.py"),
    "LangChain": (PEER_BIN / "python", "langchain_agent.py"),
    "Vercel AI SDK": ("node", "vercel_agent.mjs"),
}
# No peer may contact its vendor.
_NO_TELEMETRY = {
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
    "PYDANTIC_AI_NO_BANNER": "1",
    "LANGSMITH_TRACING": "false",
}


@dataclass
class Thread:
    id: str = ""
    replies: int = 0


TurnEvents = AsyncIterator[dict[str, str]]
"""A turn's events: each holds more `text`, or a tool's `output`."""


@dataclass(frozen=True)
class Server:
    name: str
    process: str
    """Part of its command line, by which its process is found."""
    turn: Callable[[Thread, str], TurnEvents]


@contextmanager
def running_chambers(services: list[Service]) -> Iterator[tuple[LocalServices, dict[str, str]]]:
    """Yields our services, and the environment that points an SDK at the model server."""
    with running_model_server() as api, tempfile.TemporaryDirectory() as folder:
        (agent := Path(folder, "agents", AGENT)).mkdir(parents=True)
        (agent / "agent.py").write_text(_DEFINITION)
        environment = api | {"CHAMBERS_AGENTS": str(agent.parent), "CHAMBERS_DATABASE": ""}
        with local_services(Path(folder, "data"), services, environment=environment) as local:
            yield local, api


@contextmanager
def running_servers() -> Iterator[tuple[LocalServices, dict[str, str]]]:
    """Yields our services, and each peer's address."""
    with ExitStack() as stack:
        local, api = stack.enter_context(
            running_chambers([Service.GATEWAY, Service.ADAPTERS, Service.RUNTIME])
        )
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        arguments = local.addresses[Service.GATEWAY], _token(local), folder
        outputs = {}
        for name, (program, script) in _PEERS.items():
            environment = {
                **os.environ,
                **api,
                **_NO_TELEMETRY,
                "PYTHONPATH": str(ROOT / "libs" / "proto" / "src"),
            }
            if program == "node":
                environment["ANTHROPIC_BASE_URL"] += "/v1"
            command = list(map(str, [program, PEERS / script, *arguments]))
            peer = stack.enter_context(
                subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
            )
            stack.callback(peer.kill)
            assert peer.stdout
            outputs[name] = peer.stdout
        yield local, {name: lines.readline().strip() for name, lines in outputs.items()}


@asynccontextmanager
async def clients(local: LocalServices, peers: dict[str, str], matter: str) -> AsyncIterator[list[Server]]:
    """Yields a client for each server, with ours first."""
    address = local.addresses[Service.RUNTIME]
    async with Chambers(address, _token(local)) as chambers, aiohttp.ClientSession() as session:
        ours = partial(_our_turn, chambers, matter)
        yield [
            Server("Chambers", "chambers_runtime", ours),
            *(
                Server(name, _PEERS[name][1], partial(_their_turn, session, peer))
                for name, peer in peers.items()
            ),
        ]


def _token(local: LocalServices) -> str:
    return local.keys.person_token("alice", "acme").token


async def _our_turn(chambers: Chambers, matter: str, thread: Thread, message: str) -> TurnEvents:
    async for event in chambers.stream(AGENT, message, scope=matter, thread=thread.id):
        match event.WhichOneof("chunk"):
            case "start":
                thread.id = event.start.thread_id
            case "text_delta":
                yield {"text": event.text_delta.delta}
            case "tool_output_available":
                yield {"output": event.tool_output_available.output}
            case "finish":
                assert event.finish.finish_reason == pb.FINISH_REASON_DONE


async def _their_turn(
    session: aiohttp.ClientSession, address: str, thread: Thread, message: str
) -> TurnEvents:
    thread.id = thread.id or uuid.uuid4().hex
    async with session.post(f"http://{address}/", json={"thread": thread.id, "message": message}) as response:
        async for line in response.content:
            if line.startswith(b"data:"):
                yield json.loads(line[5:])
