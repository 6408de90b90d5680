"""The runtime's client."""

import asyncio
import uuid
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self, TypedDict, TypeVar, Unpack, overload

import grpc
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from chambers.agent.v1 import agent_pb2 as pb
from chambers.agent.v1.agent_pb2_grpc import AgentServiceStub
from chambers_client.progress import Progress
from chambers_client.result import Result, Unfinished, to_result
from chambers_core.errors import Invalid, Unavailable
from chambers_core.rpc.channels import bearer_metadata, connect
from chambers_core.rpc.statuses import translate_errors
from chambers_core.validation import describe_errors

M = TypeVar("M", bound=BaseModel)
Request = TypeVar("Request")
Response = TypeVar("Response")

Approver = Callable[[pb.ToolInputAvailable], Awaitable[bool]]
"""Asks the person about one call."""

Events = AsyncGenerator[pb.StreamResponse, None]
_Opening = pb.StreamRequest | pb.AttachRequest

RUNTIME = "the runtime"
_PAUSES = (0.2, 0.5, 1, 2, 4, 8, 16)
"""Seconds before each attempt to get a broken stream back."""


class TurnOptions(TypedDict, total=False):
    scope: str
    """The matter or jurisdiction."""
    params: BaseModel | Mapping[str, Any]
    attachments: Iterable[object]
    """Paths."""
    thread: str
    """The id of the thread to continue."""
    detached: bool
    direct_structure: bool
    request_id: str
    """Give the same one again to get the first run, and begin no other."""


class Chambers:
    """Acts as the person or service that `token` names. Failures are `ChambersError`s."""

    def __init__(self, address: str, token: str) -> None:
        self._metadata = bearer_metadata(token)
        self._channel = connect(address)
        self._stub = AgentServiceStub(self._channel)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._channel.close()

    @overload
    async def run(
        self,
        agent: str,
        message: str = "",
        *,
        output: type[M],
        approve: Approver | None = None,
        **options: Unpack[TurnOptions],
    ) -> Result[M]: ...
    @overload
    async def run(
        self,
        agent: str,
        message: str = "",
        *,
        output: None = None,
        approve: Approver | None = None,
        **options: Unpack[TurnOptions],
    ) -> Result[Any]: ...
    async def run(
        self,
        agent: str,
        message: str = "",
        *,
        output: type[M] | None = None,
        approve: Approver | None = None,
        **options: Unpack[TurnOptions],
    ) -> Result[Any]:
        """Run an agent to its end, and parse its `output`. Raises `Unfinished` if it falls short."""
        request = pb.RunRequest(turn=_turn(agent, message, options))
        response = await self._call(self._stub.Run, request)
        while response.approvals and approve:
            await self._decide(response.start.run_id, response.approvals, approve)
            # Under the same request id, this follows the same run.
            response = await self._call(self._stub.Run, request)
        result = to_result(response)
        if result.finish_reason != "done":
            raise Unfinished(result)
        try:
            return (
                replace(result, output=output.model_validate_json(response.output_json)) if output else result
            )
        except ValidationError as error:
            why = f"The agent finished, but its output does not fit your model ({describe_errors(error)}); mend that."
            raise Unfinished(replace(result, shortfall=why)) from None

    def stream(
        self,
        agent: str,
        message: str = "",
        *,
        approve: Approver | None = None,
        **options: Unpack[TurnOptions],
    ) -> Events:
        """A run's events, to its `finish`: across broken connections, and with `approve` across pauses."""
        return self._follow(pb.StreamRequest(turn=_turn(agent, message, options), bundled=True), approve)

    def attach(self, run_id: str, *, approve: Approver | None = None) -> Events:
        """As `stream`, for a run that has begun, from its start."""
        return self._follow(pb.AttachRequest(run_id=run_id, bundled=True), approve)

    async def approve(self, run_id: str, approval_id: str, approved: bool = True, reason: str = "") -> None:
        request = pb.ApproveRequest(run_id=run_id, approval_id=approval_id, approved=approved, reason=reason)
        # A person may take minutes, by when the connection has gone. Repeating a decision is harmless.
        for pause in _PAUSES:
            with suppress(Unavailable):
                await self._call(self._stub.Approve, request)
                return
            await asyncio.sleep(pause)
        await self._call(self._stub.Approve, request)

    async def cancel(self, run_id: str) -> None:
        await self._call(self._stub.Cancel, pb.CancelRequest(run_id=run_id))

    async def agents(self) -> list[pb.Agent]:
        return list((await self._call(self._stub.ListAgents, pb.ListAgentsRequest())).agents)

    async def describe(self, agent: str) -> pb.DescribeAgentResponse:
        return await self._call(self._stub.DescribeAgent, pb.DescribeAgentRequest(agent=agent))

    async def _follow(self, request: _Opening, approve: Approver | None) -> Events:
        run = Progress(request.run_id if isinstance(request, pb.AttachRequest) else "")
        # A runtime that has not answered yet is reported at once.
        pauses: Iterator[float] = iter(())
        while True:
            call = self._open(request)
            try:
                with translate_errors(RUNTIME):
                    async for event in _events_of(call):
                        pauses = iter(_PAUSES)
                        if event.HasField("data_heartbeat"):
                            continue
                        request = run.take(event)
                        if approve and event.finish.finish_reason == pb.FINISH_REASON_AWAITING_APPROVAL:
                            await self._decide(run.id, run.waiting, approve)
                            run.waiting.clear()
                            break
                        yield event
                        if event.HasField("finish"):
                            return
                    else:
                        raise Unavailable("The runtime ended the stream early; attach to the run again.")
            except Unavailable:
                if (pause := next(pauses, None)) is None:
                    raise
                await asyncio.sleep(pause)
            finally:
                call.cancel()

    def _open(self, request: _Opening) -> "grpc.aio.UnaryStreamCall[Any, pb.StreamResponse]":
        if isinstance(request, pb.AttachRequest):
            return self._stub.Attach(request, metadata=self._metadata)
        return self._stub.Stream(request, metadata=self._metadata)

    async def _decide(self, run_id: str, waiting: Iterable[pb.PendingApproval], approve: Approver) -> None:
        for each in waiting:
            await self.approve(run_id, each.approval_id, await approve(each.call))

    async def _call(
        self, rpc: "grpc.aio.UnaryUnaryMultiCallable[Request, Response]", request: Request
    ) -> Response:
        with translate_errors(RUNTIME):
            return await rpc(request, metadata=self._metadata)


async def _events_of(messages: AsyncIterable[pb.StreamResponse]) -> Events:
    async for message in messages:
        for event in message.bundle or [message]:
            yield event


def _turn(agent: str, message: str, options: TurnOptions) -> pb.Turn:
    # A misspelt `thread` would otherwise begin a new one.
    if unknown := options.keys() - TurnOptions.__optional_keys__:
        raise Invalid(
            f"A turn has no {min(unknown)}; use {', '.join(sorted(TurnOptions.__optional_keys__))}."
        )
    if isinstance(options.get("attachments"), str):
        raise Invalid("`attachments` is one string; give a list of paths.")
    return pb.Turn(
        agent=agent,
        # Bytes that are not UTF-8 come from a shell as lone surrogates, which protobuf refuses.
        message=message.encode(errors="replace").decode(),
        scope_ref=options.get("scope", ""),
        params_json=to_json(options["params"]).decode() if "params" in options else "",
        attachments=map(str, options.get("attachments", ())),
        thread_id=options.get("thread", ""),
        detached=options.get("detached", False),
        direct_structure=options.get("direct_structure", False),
        request_id=options.get("request_id") or str(uuid.uuid4()),
    )
