"""Checks that memory stays flat while 500 runs and 500 editors stream, and a fifth of them do not read."""

import asyncio
import time
from collections.abc import AsyncIterable, Coroutine
from dataclasses import dataclass
from typing import Any

import grpc
from pycrdt import Doc, XmlFragment

from bench.harness.agent_servers import AGENT, running_chambers
from bench.harness.model_server import ReplySpec
from bench.harness.processes import resident_megabytes
from bench.harness.services import connect_vfs, open_matter
from bench.harness.timing import print_table
from chambers.agent.v1 import agent_pb2
from chambers.agent.v1.agent_pb2_grpc import AgentServiceStub
from chambers.docedit.v1 import docedit_pb2
from chambers.docedit.v1.docedit_pb2_grpc import DocEditServiceStub
from chambers_core.rpc.channels import bearer_metadata, connect
from chambers_ops.services import Service
from chambers_ops.supervisor import LocalServices
from chambers_vfs.client import Vfs
from chambers_vfs.ops import Op
from chambers_word.tree import BODY
from tests.support.typists import Typist

MINUTES = 10
STREAMS, UNREAD = 500, 100
DOCUMENTS = 25
TURN_SECONDS, KEY_SECONDS, ARRIVAL_SECONDS = 60, 2, 30
# With gRPC's usual window, a client's own buffers would hold everything that it does not read.
_SMALL_WINDOW = (("grpc.http2.lookahead_bytes", 1024), ("grpc.http2.bdp_probe", 0))
_PROCESSES = {"Runtime": "chambers_runtime", "doc-edit": "chambers_docedit", "Gateway": "chambers_gateway"}


@dataclass
class LoadState:
    vfs: Vfs
    token: str
    matter: str
    until: float
    open_runs: int = 0
    open_editors: int = 0

    @property
    def seconds_left(self) -> float:
        return max(self.until - time.monotonic(), 0)


async def run_turns(state: LoadState, channel: grpc.aio.Channel, *, reading: bool) -> None:
    """Streams a token a second. A client that is not `reading` has one long turn, and reads it at the end."""
    while state.seconds_left:
        spec = ReplySpec(tokens=TURN_SECONDS if reading else int(state.seconds_left), pause=1)
        turn = agent_pb2.Turn(agent=AGENT, scope_ref=state.matter, message=spec.model_dump_json())
        stream = AgentServiceStub(channel).Stream(
            agent_pb2.StreamRequest(turn=turn), metadata=bearer_metadata(state.token)
        )
        await stream.read()
        state.open_runs += 1
        await asyncio.sleep(0 if reading else state.seconds_left)
        deltas = []
        while isinstance(event := await stream.read(), agent_pb2.StreamResponse):
            deltas.append(event.text_delta.delta)
        state.open_runs -= 1
        assert "".join(deltas) == "".join(spec.deltas)


async def watch(
    state: LoadState, channel: grpc.aio.Channel, path: str, doc: Doc[Any]
) -> AsyncIterable[docedit_pb2.WatchResponse]:
    ticket = await state.vfs.ticket(path, Op.SYNC)
    request = docedit_pb2.WatchRequest(path=path, state_vector=doc.get_state())
    return DocEditServiceStub(channel).Watch(request, metadata=bearer_metadata(ticket.token))


async def follow(state: LoadState, channel: grpc.aio.Channel, path: str, *, reading: bool) -> None:
    """Reopens the stream whenever its ticket expires. Every editor must receive every keystroke."""
    doc: Doc[Any] = Doc()
    while True:
        stream = await watch(state, channel, path, doc)
        state.open_editors += 1
        await asyncio.sleep(0 if reading else state.seconds_left)
        async for response in stream:
            if response.update:
                doc.apply_update(response.update)
        state.open_editors -= 1
        if "The end." in (text := str(doc.get(BODY, type=XmlFragment))):
            assert text.count("¤") == MINUTES * 60 // KEY_SECONDS
            return


async def type_keys(state: LoadState, channel: grpc.aio.Channel, path: str) -> None:
    typist = Typist((await anext(aiter(await watch(state, channel, path, Doc())))).update)
    for left in reversed(range(MINUTES * 60 // KEY_SECONDS)):
        await asyncio.sleep(state.seconds_left - left * KEY_SECONDS)
        typist.type_after("Please", "¤" if left else "¤The end.")
        ticket = await state.vfs.ticket(path, Op.SYNC)
        request = docedit_pb2.PushRequest(path=path, update=typist.push())
        await DocEditServiceStub(channel).Push(request, metadata=bearer_metadata(ticket.token))


async def run_after(seconds: float, work: Coroutine[object, object, None]) -> None:
    await asyncio.sleep(seconds)
    await work


async def measure(local: LocalServices) -> list[list[int]]:
    runtime, doc_edit = local.addresses[Service.RUNTIME], local.addresses[Service.DOC_EDIT]
    async with (
        connect_vfs(local) as vfs,
        connect(runtime) as runs,
        connect(doc_edit) as editors,
        grpc.aio.insecure_channel(runtime, _SMALL_WINDOW) as unread_runs,
        grpc.aio.insecure_channel(doc_edit, _SMALL_WINDOW) as unread_editors,
        asyncio.TaskGroup() as group,
    ):
        matter, letter = await open_matter(vfs), {"title": "Letter", "markdown": "Please pay."}
        paths = [str((await vfs.create(f"documents://{matter}", letter)).path) for _ in range(DOCUMENTS)]
        token = local.keys.person_token("alice", "acme").token
        state = LoadState(vfs, token, matter, time.monotonic() + ARRIVAL_SECONDS + MINUTES * 60 + 5)
        for path in paths:
            group.create_task(type_keys(state, editors, path))
        for number in range(STREAMS):
            delay, reading, path = (
                ARRIVAL_SECONDS * number / STREAMS,
                number >= UNREAD,
                paths[number % DOCUMENTS],
            )
            for work in (
                run_turns(state, runs if reading else unread_runs, reading=reading),
                follow(state, editors if reading else unread_editors, path, reading=reading),
            ):
                group.create_task(run_after(delay, work))
        rows = []
        for minute in range(MINUTES + 1):
            await asyncio.sleep(state.seconds_left - (MINUTES - minute) * 60 - 3)
            memory = map(resident_megabytes, _PROCESSES.values())
            rows.append([minute, state.open_runs, state.open_editors, *memory])
    return rows


def main() -> None:
    with running_chambers(list(Service)) as (local, _):
        rows = asyncio.run(measure(local))
    columns = ["Minute", "Runs", "Editors", *(f"{name}, MB" for name in _PROCESSES)]
    print_table("Streams held open", columns, rows)


if __name__ == "__main__":
    main()
