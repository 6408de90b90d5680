"""The real runtime in this process, and a client that records every event of a run."""

import pathlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import grpc

from chambers.agent.v1 import agent_pb2 as pb
from chambers.agent.v1.agent_pb2_grpc import AgentServiceStub
from chambers_core.auth.people import Person
from chambers_core.rpc.channels import bearer_metadata, connect
from chambers_core.rpc.statuses import translate_errors
from chambers_runtime import app
from chambers_runtime.settings import RuntimeSettings
from tests.support.messages_api import API_KEY, MessagesApi
from tests.support.trust import ALICE, ANY_PORT, Trust

AGENTS = pathlib.Path(__file__).with_name("agents")
DEFINITIONS: dict[int, object] = {}
"""Passes a definition that a test has built to an agent's folder."""


@dataclass(frozen=True)
class Events:
    all: list[pb.StreamResponse]

    @property
    def kinds(self) -> list[str]:
        return [event.WhichOneof("chunk") for event in self.all]

    def of(self, kind: str) -> list:
        return [getattr(event, kind) for event in self.all if event.HasField(kind)]

    @property
    def start(self) -> pb.Start:
        return self.all[0].start

    @property
    def position(self) -> int:
        return self.all[-1].position

    @property
    def text(self) -> str:
        return "".join(each.delta for each in self.of("text_delta"))

    @property
    def ending(self) -> str:
        reason = self.all[-1].finish.finish_reason
        return pb.FinishReason.Name(reason).removeprefix("FINISH_REASON_").lower()

    @property
    def error(self) -> str:
        [error] = self.of("error")
        return error.error_text


@dataclass(frozen=True)
class Runtime:
    address: str
    stub: AgentServiceStub
    trust: Trust

    def metadata(self, who: Person = ALICE):
        return bearer_metadata(self.trust.token(who))

    def stream(
        self,
        scope_ref: str,
        message: str = "Advise.",
        agent: str = "assistant",
        who: Person = ALICE,
        **fields,
    ):
        turn = pb.Turn(agent=agent, message=message, scope_ref=scope_ref, **fields)
        return self.stub.Stream(pb.StreamRequest(turn=turn), metadata=self.metadata(who))

    async def turn(self, scope_ref: str, *arguments, **options) -> Events:
        return await read_all(self.stream(scope_ref, *arguments, **options))

    def attach(self, run_id: str, after: int = 0, who: Person = ALICE):
        return self.stub.Attach(pb.AttachRequest(run_id=run_id, after=after), metadata=self.metadata(who))

    async def call(self, method: str, who: Person = ALICE, **fields):
        request = getattr(pb, f"{method}Request")(**fields)
        with translate_errors("the runtime"):
            return await getattr(self.stub, method)(request, metadata=self.metadata(who))

    async def cancel(self, run_id: str, who: Person = ALICE) -> None:
        await self.call("Cancel", who, run_id=run_id)


async def read_all(stream) -> Events:
    with translate_errors("the runtime"):
        return Events([event async for event in iter_stream(stream)])


async def read_until(stream, kind: str) -> Events:
    events = Events([await stream.read()])
    while events.kinds[-1] != kind:
        events.all.append(await stream.read())
    return events


async def iter_stream(stream) -> AsyncIterator[pb.StreamResponse]:
    """gRPC's own iterator refuses a stream that has been read from."""
    while (event := await stream.read()) is not grpc.aio.EOF:
        yield event


@asynccontextmanager
async def running_runtime(
    trust: Trust, data: pathlib.Path, gateway: str, api: MessagesApi, **settings: object
) -> AsyncIterator[Runtime]:
    usual = {
        "listen": ANY_PORT,
        "data": data,
        "agents": AGENTS,
        "gateway": gateway,
        "runtime_key": trust.keys.private("runtime"),
        "gateway_public_key": trust.keys.public("gateway"),
        "issuers": [trust.keys.issuer],
        "anthropic_api_key": API_KEY,
        "anthropic_base_url": api.url,
    }
    async with app.start(RuntimeSettings(**usual | settings)) as address, connect(address) as channel:
        yield Runtime(address, AgentServiceStub(channel), trust)
