"""The part of the client that runs agents."""

import uuid
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable, Iterable, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypedDict, TypeVar, Unpack, overload

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json, to_json

from chambers.agent.v1 import agent_pb2 as pb
from chambers.agent.v1.agent_pb2_grpc import AgentServiceStub
from chambers_client.connection import RECONNECTS, Connection
from chambers_core.errors import ChambersError, Invalid
from chambers_core.telemetry.propagation import Metadata
from chambers_core.validation import describe_errors

M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")

Approver = Callable[[pb.ToolInputAvailable], Awaitable[bool]]
"""Asks the person whether to approve one call."""

Events = AsyncGenerator[pb.StreamResponse, None]

_UNFINISHED_MESSAGES = {
    "step_cap": "The agent ran out of steps before finishing; ask for less at a time.",
    "budget": "The agent used up its token budget before finishing; ask for less at a time.",
    "refusal": "The model declined to go on; reword the instruction.",
    "cut_off": "The model’s reply was cut off at its limit; ask for less at a time.",
    "cancelled": "The run was cancelled before it finished; start it again.",
    "awaiting_approval": "The run waits for a person’s approval; approve or deny its calls, or cancel it.",
}


@dataclass(frozen=True)
class Result(Generic[T]):
    text: str
    output: T
    citations: list[pb.SourceDocument]
    finish_reason: str
    """`done`, or the reason why the run stopped."""
    steps: int
    usage: dict[str, int]
    thread_id: str
    run_id: str
    approvals: list[pb.PendingApproval]
    """The calls that wait for a decision."""
    shortfall: str
    """Why the run did not finish its work, and what to do. Empty if it did."""
    fallback_model: str = ""
    """The model that answered in place of the agent's own, if one did."""


class Unfinished(ChambersError):
    """The run started, and ended or paused before it was done. Its changes so far are not undone."""

    def __init__(self, result: Result[Any]) -> None:
        super().__init__(result.shortfall)
        self.result = result


def to_result(response: pb.RunResponse) -> Result[Any]:
    """The result's `output` is parsed JSON, or None."""
    finish = response.finish
    reason = pb.FinishReason.Name(finish.finish_reason).removeprefix("FINISH_REASON_").lower()
    return Result(
        text=response.text,
        output=from_json(response.output_json or "null"),
        citations=list(response.citations),
        finish_reason=reason,
        steps=finish.steps,
        usage={name: getattr(finish.usage, name) for name in pb.Usage.DESCRIPTOR.fields_by_name},
        thread_id=response.start.thread_id,
        run_id=response.start.run_id,
        approvals=list(response.approvals),
        shortfall=response.error_text or _UNFINISHED_MESSAGES.get(reason, ""),
        fallback_model=finish.fallback_model,
    )


class TurnOptions(TypedDict, total=False):
    scope: object
    """The matter or its id, or the jurisdiction."""
    params: BaseModel | Mapping[str, Any]
    attachments: Iterable[object]
    """Documents or paths."""
    thread: str
    """The id of the thread to continue."""
    detached: bool
    """The run goes on with nobody listening."""
    direct_structure: bool
    """Apply `set_block` and `list_op` at once, for a frontend that cannot show them as suggestions."""
    request_id: str
    """Repeating an id returns the first run and does not start another."""


class _RunOptions(TurnOptions, total=False):
    approve: Approver | None


class AgentClient:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._stub = AgentServiceStub(connection.runtime.channel)

    @overload
    async def run(
        self, agent: str, message: str = "", *, output: type[M], **options: Unpack[_RunOptions]
    ) -> Result[M]: ...
    @overload
    async def run(
        self, agent: str, message: str = "", *, output: None = None, **options: Unpack[_RunOptions]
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
        """Run an agent to its end, and parse its `output`. Raises `Unfinished` unless it ends as `done`."""
        request = pb.RunRequest(turn=_build_turn(agent, message, options))
        response = await self._connection.call_runtime(self._stub.Run, request, seconds=None)
        while response.approvals and approve:
            await self._ask_approvals(response.start.run_id, response.approvals, approve)
            # The request id is the same, so this follows the same run.
            response = await self._connection.call_runtime(self._stub.Run, request, seconds=None)
        result = to_result(response)
        if result.finish_reason != "done":
            raise Unfinished(result)
        if output is None:
            return result
        try:
            return replace(result, output=output.model_validate_json(response.output_json))
        except ValidationError as error:
            errors = describe_errors(error)
            why = f"The agent finished, but its output does not fit your model ({errors}); fix that."
            raise Unfinished(replace(result, shortfall=why)) from None

    def stream(
        self,
        agent: str,
        message: str = "",
        *,
        approve: Approver | None = None,
        **options: Unpack[TurnOptions],
    ) -> Events:
        """Yield a run's events up to `finish`. It reconnects, and with `approve` continues after pauses."""
        turn = _build_turn(agent, message, options)
        return self._follow(pb.StreamRequest(turn=turn, bundled=True), approve)

    def attach(self, run_id: str, *, approve: Approver | None = None) -> Events:
        """Like `stream`, for an existing run. The events begin at the run's start."""
        return self._follow(pb.AttachRequest(run_id=run_id, bundled=True), approve)

    async def approve(self, run_id: str, approval_id: str, approved: bool = True, reason: str = "") -> None:
        request = pb.ApproveRequest(run_id=run_id, approval_id=approval_id, approved=approved, reason=reason)
        # A person may take minutes, and the connection may be gone by then. Repeating a decision is safe.
        await self._connection.call_runtime(self._stub.Approve, request, retries=RECONNECTS)

    async def cancel(self, run_id: str) -> None:
        await self._connection.call_runtime(self._stub.Cancel, pb.CancelRequest(run_id=run_id))

    async def agents(self) -> list[pb.Agent]:
        response = await self._connection.call_runtime(self._stub.ListAgents, pb.ListAgentsRequest())
        return list(response.agents)

    async def describe(self, agent: str) -> pb.DescribeAgentResponse:
        return await self._connection.call_runtime(
            self._stub.DescribeAgent, pb.DescribeAgentRequest(agent=agent)
        )

    async def _follow(self, request: pb.StreamRequest | pb.AttachRequest, approve: Approver | None) -> Events:
        tracker = _StreamTracker(request.run_id if isinstance(request, pb.AttachRequest) else "")

        def start(metadata: Metadata) -> Any:
            if isinstance(request, pb.AttachRequest):
                return self._stub.Attach(request, metadata=metadata)
            return self._stub.Stream(request, metadata=metadata)

        # A stream ends when its run pauses, so each approval begins a new one.
        retries = 0
        while True:
            async with aclosing(self._connection.follow_runtime(start, retries=retries)) as messages:
                async for event in _unbundle(messages):
                    if event.HasField("data_heartbeat"):
                        continue
                    request = tracker.add(event)
                    if approve and event.finish.finish_reason == pb.FINISH_REASON_AWAITING_APPROVAL:
                        await self._ask_approvals(tracker.run_id, tracker.waiting, approve)
                        tracker.waiting.clear()
                        retries = RECONNECTS
                        break
                    yield event
                    if event.HasField("finish"):
                        return

    async def _ask_approvals(
        self, run_id: str, waiting: Iterable[pb.PendingApproval], approve: Approver
    ) -> None:
        for each in waiting:
            await self.approve(run_id, each.approval_id, await approve(each.call))


@dataclass
class _StreamTracker:
    """Tracks what is needed to resume a stream: the run's id, and the calls that wait for approval."""

    run_id: str
    waiting: list[pb.PendingApproval] = field(default_factory=list)
    _calls: dict[str, pb.ToolInputAvailable] = field(default_factory=dict)

    def add(self, event: pb.StreamResponse) -> pb.AttachRequest:
        """Returns the request that would resume the stream after this event."""
        match event.WhichOneof("chunk"):
            case "start":
                self.run_id = event.start.run_id
            case "start_step":
                self._calls.clear()
                self.waiting.clear()
            case "tool_input_available":
                self._calls[event.tool_input_available.tool_call_id] = event.tool_input_available
            case "tool_approval_request":
                asked = event.tool_approval_request
                call = self._calls[asked.tool_call_id]
                self.waiting.append(pb.PendingApproval(approval_id=asked.approval_id, call=call))
        return pb.AttachRequest(run_id=self.run_id, after=event.position, bundled=True)


async def _unbundle(messages: AsyncIterable[pb.StreamResponse]) -> Events:
    async for message in messages:
        for event in message.bundle or [message]:
            yield event


def _build_turn(agent: str, message: str, options: TurnOptions) -> pb.Turn:
    # A misspelt `thread` would otherwise begin a new one.
    if unknown := options.keys() - TurnOptions.__optional_keys__:
        known = ", ".join(sorted(TurnOptions.__optional_keys__))
        raise Invalid(f"A turn has no {min(unknown)}; use {known}.")
    if isinstance(options.get("attachments"), str):
        raise Invalid("`attachments` is one string; give a list of paths.")
    return pb.Turn(
        agent=agent,
        # Bytes that are not UTF-8 come from a shell as lone surrogates, which protobuf refuses.
        message=message.encode(errors="replace").decode(),
        scope_ref=str(options.get("scope") or ""),
        params_json=to_json(options["params"]).decode() if "params" in options else "",
        attachments=map(str, options.get("attachments", ())),
        thread_id=options.get("thread", ""),
        detached=options.get("detached", False),
        direct_structure=options.get("direct_structure", False),
        request_id=options.get("request_id") or str(uuid.uuid4()),
    )
