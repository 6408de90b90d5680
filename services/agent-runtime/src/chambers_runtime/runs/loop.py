"""The agent loop. It goes on from wherever the ledger stands, so beginning and resuming are the same."""

import hashlib
import time
from contextlib import aclosing, suppress

from pydantic_core import to_json

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.errors import Invalid, Unavailable
from chambers_runtime.models.protocol import ModelRequest, RequestRefused, text_block
from chambers_runtime.runs import compaction
from chambers_runtime.runs.dependencies import RunDependencies
from chambers_runtime.runs.feed import Feed
from chambers_runtime.runs.history import USER
from chambers_runtime.runs.output import output_of
from chambers_runtime.runs.reply import Reply
from chambers_runtime.runs.state import RunState
from chambers_runtime.runs.tool_calls import ToolRunner

MOST_REJECTED_OUTPUTS = 2
ACCESS_CHECK_SECONDS = 5


class Loop:
    def __init__(self, outfit: RunDependencies, ledger: RunState) -> None:
        self._outfit = outfit
        self._agent = outfit.agent
        self._ledger = ledger
        self._progress = ledger.progress
        self._history = ledger.history
        self._toolbox = ToolRunner(outfit, ledger)
        self._checked_at = time.monotonic()

    async def run(self) -> None:
        """Returns when the run has its ending, or calls to put to the person."""
        self._drop_stale_thinking()
        while not self._progress.ending:
            await self._toolbox.settle()
            if self._progress.asked:
                return
            self._ledger.end_step()
            if self._progress.steps >= self._agent.max_steps:
                self._progress.ending = pb.FINISH_REASON_STEP_CAP
            elif self._agent.token_budget and sum(self._progress.usage.values()) >= self._agent.token_budget:
                self._progress.ending = pb.FINISH_REASON_BUDGET
            else:
                await self._check_access()
                await self._step()

    def _drop_stale_thinking(self) -> None:
        memory = self._progress.memory
        prefix = hashlib.sha256(to_json([self._outfit.model.name, self._outfit.system, self._outfit.offered]))
        if memory.prefix not in ("", prefix.hexdigest()):
            self._history.rewrite(list)
        memory.prefix = prefix.hexdigest()

    async def _check_access(self) -> None:
        """The gateway would refuse each call, but the model could still talk of what it has read."""
        if time.monotonic() - self._checked_at >= ACCESS_CHECK_SECONDS:
            with suppress(Unavailable):
                await self._outfit.check_open()
                self._checked_at = time.monotonic()

    async def _step(self) -> None:
        if (
            self._history.tokens > self._outfit.compact_at_tokens
            or self._history.size > compaction.MOST_BYTES
        ):
            await compaction.compact(self._ledger, self._request(), self._summarise)
        self._ledger.begin_step()
        reply = await self._hear()
        if reply.wants_tools:
            await self._ledger.save()
        elif reply.stop_reason in ("end_turn", "stop_sequence"):
            await self._take_answer(reply.texts())
        elif reply.stop_reason == "refusal":
            self._progress.ending = pb.FINISH_REASON_REFUSAL
        else:
            # Any other stop reason, one that the API adds later included, means that it stopped part-way.
            self._progress.ending = pb.FINISH_REASON_CUT_OFF

    async def _hear(self) -> Reply:
        """Asks for the step's reply. However that ends, the history is left as the API will take it."""
        reply = Reply(self._progress.steps, self._ledger.feed, self._outfit.text_filter, self._has_call)
        try:
            await self._ask(self._request(), reply)
        except RequestRefused:
            compaction.shed(self._history)
            raise
        finally:
            if reply.wants_tools:
                calls = self._progress.pending = [self._toolbox.accept(call) for call in reply.calls()]
                inputs = {call.id: call.arguments or {} for call in calls}
                self._ledger.add_reply(list(reply.blocks(inputs)))
            else:
                self._toolbox.decline(reply.calls())
                self._ledger.add_reply(reply.without_calls())
            if "input_tokens" in reply.usage:
                self._history.tokens = sum(reply.usage.values())
        return reply

    def _has_call(self, call_id: str) -> bool:
        # Compaction takes calls out of the history, and a decision must still not pass to another.
        return call_id in self._progress.decisions or self._history.has_call(call_id)

    async def _take_answer(self, texts: list[str]) -> None:
        answer = "\n\n".join(texts[-1:] if self._agent.output else texts)
        try:
            output = output_of(self._agent.output, answer, self._outfit.context)
            for hook in self._agent.hooks:
                await hook.check_output(self._outfit.context, output)
        except Invalid as fault:
            self._progress.rejected_outputs += 1
            if self._progress.rejected_outputs > MOST_REJECTED_OUTPUTS:
                raise Invalid(
                    f"The model's answer was refused three times; try again. {fault.message}"
                ) from None
            self._history.add(USER, [text_block(f"Your answer was refused. {fault.message} Answer again.")])
            await self._ledger.save()
        else:
            self._progress.answer, self._progress.ending = answer, pb.FINISH_REASON_DONE

    def _request(self) -> ModelRequest:
        messages = tuple(self._history.messages)
        return ModelRequest(self._outfit.system, self._outfit.offered, messages, self._agent.output)

    async def _summarise(self, request: ModelRequest) -> Reply:
        await self._ask(request, reply := Reply(0, Feed(), None, self._has_call))
        return reply

    async def _ask(self, request: ModelRequest, reply: Reply) -> None:
        model, has_spoken = self._outfit.model, False
        span = self._outfit.trace.generation(model.name, request)
        try:
            async with aclosing(model.stream(request)) as batches:
                async for events in batches:
                    reply.take(events)
                    if not has_spoken and (has_spoken := reply.has_begun):
                        span.first_token()
        finally:
            reply.close()
            for name, count in reply.usage.items():
                self._progress.usage[name] = self._progress.usage.get(name, 0) + count
            span.end(reply.blocks(), reply.stop_reason if reply.is_whole else None, reply.usage)
        if not reply.is_whole:
            raise Unavailable("The model's reply broke off before its end; try again.")
