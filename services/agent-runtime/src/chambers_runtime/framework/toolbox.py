"""The tools of one run, and the making of one step's calls."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from pydantic_core import to_json

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.errors import Invalid
from chambers_core.statuses import as_expected
from chambers_runtime.framework.arguments import parse_arguments
from chambers_runtime.framework.feed import Feed
from chambers_runtime.framework.reply import RawCall
from chambers_runtime.models.protocol import Json

MALFORMED = "The arguments are not a JSON object, so the call was not made. Send it again."
UNFINISHED = "The reply ended early, so this call was not made."
NOT_REACHED = "The run ended before this call was made."
INTERRUPTED = "The run ended while this call was under way, so it may have taken effect."


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    input_schema: Json
    run: Callable[[Json, str], Awaitable[str]]
    """Takes the arguments and a request id, which is the same whenever this call is repeated."""
    writes: bool
    offered: bool
    """Whether the model is told of it. This is a courtesy, not a guard: the gateway decides every call."""


@dataclass(frozen=True)
class ToolCall:
    id: str
    tool: str
    arguments: Json | None
    """None if the model wrote something other than a JSON object."""


class Toolbox:
    def __init__(self, tools: Iterable[Tool], run_id: str, feed: Feed) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._run_id = run_id
        self._feed = feed
        self.offered = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.input_schema}
            for tool in self._tools.values()
            if tool.offered
        ]

    def accept(self, call: RawCall) -> ToolCall:
        """Parses a call of a reply that stopped to use tools, and tells the listener."""
        tool = self._tools.get(call.tool)
        arguments = parse_arguments(call.arguments, tool.input_schema if tool else {})
        if arguments is None:
            self.decline(call, MALFORMED)
        else:
            available = pb.ToolInputAvailable(
                tool_call_id=call.id, tool_name=call.tool, input_json=to_json(arguments).decode()
            )
            self._feed.put(pb.StreamResponse(tool_input_available=available))
        return ToolCall(call.id, call.tool, arguments)

    def decline(self, call: RawCall, why: str = UNFINISHED) -> None:
        error = pb.ToolInputError(
            tool_call_id=call.id, tool_name=call.tool, input=call.arguments, error_text=why
        )
        self._feed.put(pb.StreamResponse(tool_input_error=error))

    async def answer(self, calls: Sequence[ToolCall]) -> Json:
        """Makes the calls, and returns the message that holds their results.

        Neighbouring reads run together. A write runs alone, so each call sees the writes given before it.
        """
        results = {call.id: _result(call, MALFORMED, failed=True) for call in calls if call.arguments is None}
        unsettled = {call.id: NOT_REACHED for call in calls if call.id not in results}

        async def make(call: ToolCall) -> None:
            unsettled[call.id] = INTERRUPTED
            results[call.id] = await self._make(call)
            del unsettled[call.id]

        try:
            for writes, neighbours in groupby([call for call in calls if call.id in unsettled], self._writes):
                if writes:
                    for call in neighbours:
                        await make(call)
                else:
                    async with asyncio.TaskGroup() as reads:
                        for call in neighbours:
                            reads.create_task(make(call))
        finally:
            for call_id, why in unsettled.items():
                self._report_failure(call_id, why)
        return {"role": "user", "content": [results[call.id] for call in calls]}

    def _writes(self, call: ToolCall) -> bool:
        return call.tool in self._tools and self._tools[call.tool].writes

    async def _make(self, call: ToolCall) -> Json:
        try:
            if call.tool not in self._tools:
                raise Invalid("There is no tool of that name. Use one of those that you were given.")
            output = await self._tools[call.tool].run(call.arguments or {}, f"{self._run_id}:{call.id}")
        except Exception as error:
            why = as_expected(error).message
            self._report_failure(call.id, why)
            return _result(call, why, failed=True)
        available = pb.ToolOutputAvailable(tool_call_id=call.id, output=output)
        self._feed.put(pb.StreamResponse(tool_output_available=available))
        return _result(call, output, failed=False)

    def _report_failure(self, call_id: str, why: str) -> None:
        error = pb.ToolOutputError(tool_call_id=call_id, error_text=why)
        self._feed.put(pb.StreamResponse(tool_output_error=error))


def _result(call: ToolCall, text: str, *, failed: bool) -> Json:
    return {"type": "tool_result", "tool_use_id": call.id, "content": text, "is_error": failed}
