"""The making of one step's calls."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile

from pydantic_core import to_json

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.errors import ChambersError, DeniedForNow, Invalid, Unavailable, as_chambers_error
from chambers_runtime.framework.run_vfs import covers
from chambers_runtime.framework.tools import ToolCall, ToolResult, parse_arguments
from chambers_runtime.models.protocol import Json
from chambers_runtime.runs.dependencies import RunDependencies
from chambers_runtime.runs.reply import RawCall
from chambers_runtime.runs.results import Room, failure_event, result_block
from chambers_runtime.runs.state import RunState
from chambers_runtime.runs.storage.records import PendingCall
from chambers_vfs.ops import VERBS

MALFORMED = "The arguments are not a JSON object, so the call was not made. Send it again."
UNFINISHED = "The reply ended early, so this call was not made."
DENIED = "The person denied this call, so it was not made. Do not try it again unless they ask."
WRITE_OUTCOME_UNKNOWN = "The write may have taken effect: look before you make it again."

WRITE_RETRY_SECONDS = (0.2, 1.0)


class ToolRunner:
    def __init__(self, outfit: RunDependencies, ledger: RunState) -> None:
        self._outfit = outfit
        self._tools = outfit.tools
        self._ledger = ledger
        self._progress = ledger.progress
        self._feed = ledger.feed

    def accept(self, call: RawCall) -> PendingCall:
        """Parses a call of a reply that stopped to use tools, and tells the listener."""
        tool = self._tools.get(call.tool)
        arguments = parse_arguments(call.arguments, tool.input_schema if tool else {})
        if arguments is None:
            self.decline([call], MALFORMED)
        else:
            available = pb.ToolInputAvailable(
                tool_call_id=call.id, tool_name=call.tool, input_json=to_json(arguments).decode()
            )
            self._feed.put(pb.StreamResponse(tool_input_available=available))
        return PendingCall(id=call.id, tool=call.tool, arguments=arguments)

    def decline(self, calls: Iterable[RawCall], why: str = UNFINISHED) -> None:
        for call in calls:
            error = pb.ToolInputError(
                tool_call_id=call.id, tool_name=call.tool, input=call.arguments, error_text=why
            )
            self._feed.put(pb.StreamResponse(tool_input_error=error))

    async def settle(self) -> None:
        """Makes the pending calls, up to one that the person has yet to decide.

        Neighbouring reads run together, and a crash may repeat them. A write runs alone, between two saves.
        """
        room = Room()
        while pending := self._progress.pending:
            if reads := list(takewhile(self._is_free_read, pending)):
                await self._make_together(reads, room)
                continue
            call = pending[0]
            if self._is_undecided(call) and not await self._is_vetoed(call):
                later = [each for each in pending[1:] if self._is_undecided(each)]
                self._progress.asked = [
                    call.id,
                    *[each.id for each in later if not await self._is_vetoed(each)],
                ]
                return
            if not self._ledger.is_saved:
                await self._ledger.save()
            await self._make_together([call], room)
            await self._ledger.save()

    def _is_free_read(self, call: PendingCall) -> bool:
        return (call.tool not in self._tools or self._tools[call.tool].read_only) and not self._is_undecided(
            call
        )

    def _is_undecided(self, call: PendingCall) -> bool:
        if call.id in self._progress.decisions or call.arguments is None or call.tool not in self._tools:
            return False
        marked = covers(self._outfit.needs_approval, call.tool, call.arguments.get("path"))
        return marked or self._tools[call.tool].approval

    async def _is_vetoed(self, call: PendingCall) -> bool:
        """Nobody is asked to approve what would then be refused."""
        try:
            await self._show_hooks(ToolCall(call.id, call.tool, call.arguments or {}))
        except ChambersError:
            return True
        return False

    async def _show_hooks(self, call: ToolCall) -> None:
        for hook in self._outfit.agent.hooks:
            await hook.before_call(self._outfit.context, call)

    async def _make_together(self, calls: Sequence[PendingCall], room: Room) -> None:
        results: dict[str, Json] = {}

        async def make(call: PendingCall) -> None:
            self._ledger.under_way.add(call.id)
            results[call.id] = await self._answer(call, room)

        try:
            if len(calls) == 1:
                await make(calls[0])
            else:
                async with asyncio.TaskGroup() as reads:
                    for call in calls:
                        reads.create_task(make(call))
        finally:
            self._ledger.add_results([results[call.id] for call in calls if call.id in results])

    async def _answer(self, pending: PendingCall, room: Room) -> Json:
        if pending.arguments is None:
            return result_block(pending.id, MALFORMED, failed=True)
        if (decision := self._progress.decisions.get(pending.id)) and not decision.approved:
            self._feed.put(pb.StreamResponse(tool_output_denied=pb.ToolOutputDenied(tool_call_id=pending.id)))
            said = f" They said: {decision.reason}" if decision.reason else ""
            return result_block(pending.id, DENIED + said, failed=True)
        call = ToolCall(pending.id, pending.tool, pending.arguments)
        span, text, failed = self._outfit.trace.tool(call), "", True
        try:
            await self._show_hooks(call)
            if self._is_undecided(pending):
                raise Invalid("The call needs the person's approval, which was not asked; send it again.")
            result = room.fit(await self._run(call, approved=decision is not None))
            text, failed = result.text, False
        except Exception as error:
            text = room.fit(ToolResult(as_chambers_error(error).message)).text
            self._feed.put(failure_event(call.id, text))
            return result_block(call.id, text, failed=True)
        finally:
            span.end(text, failed=failed)
        for reading in result.readings:
            self._ledger.readings.add(reading)
        available = pb.ToolOutputAvailable(tool_call_id=call.id, output=text)
        self._feed.put(pb.StreamResponse(tool_output_available=available))
        return result_block(call.id, text, result.images, failed=False)

    async def _run(self, call: ToolCall, *, approved: bool) -> ToolResult:
        if (tool := self._tools.get(call.tool)) is None:
            raise Invalid("There is no tool of that name. Use one of those that you were given.")
        context, pauses = self._outfit.context, iter(WRITE_RETRY_SECONDS)
        while True:
            vfs = context.vfs.for_call(
                f"{context.run_id}:{call.id}", approved=approved, read_only=tool.read_only
            )
            try:
                return await tool.run(replace(context, vfs=vfs), call.arguments)
            except (Unavailable, DeniedForNow) as error:
                if tool.read_only or call.tool not in VERBS:
                    raise
                # Only the answer may have been lost. The model would try again under a new id.
                if (pause := next(pauses, None)) is None:
                    raise Unavailable(f"{error.message} {WRITE_OUTCOME_UNKNOWN}") from None
                await asyncio.sleep(pause)
