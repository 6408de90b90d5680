"""The agent loop. It continues from whatever state it is given, so starting and resuming are the same."""

import hashlib
import re
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json, to_json

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.errors import Invalid
from chambers_core.validation import describe_errors
from chambers_runtime.citations.verifier import CitationVerifier
from chambers_runtime.framework.context import RunContext
from chambers_runtime.models.protocol import ContentRefused, ModelError, ModelRequest, text_block
from chambers_runtime.runs.events import EventBuffer
from chambers_runtime.runs.history import MAX_HISTORY_BYTES
from chambers_runtime.runs.model_calls import ModelCaller
from chambers_runtime.runs.reply import ModelReply
from chambers_runtime.runs.state import RunDependencies, RunState
from chambers_runtime.runs.tool_calls import ToolRunner

MAX_REJECTED_OUTPUTS = 2
MAX_UNUSABLE_REPLIES = 3

_CONTINUE = "Your reply was empty. Continue the work, or tell the person what you did and found."

_CODE_BLOCK = re.compile(r"^```(?:json)?[ \t]*\n(.*)\n```\s*\Z", re.DOTALL | re.MULTILINE)


class AgentLoop:
    def __init__(self, dependencies: RunDependencies, state: RunState) -> None:
        self._deps = dependencies
        self._agent = dependencies.agent
        self._state = state
        self._progress = state.progress
        self._history = state.history
        self._tools = ToolRunner(dependencies, state)
        self._model = ModelCaller(dependencies, state)

    async def run(self) -> None:
        """Returns when the run has a finish reason, or has calls that need the person's approval."""
        self._drop_stale_thinking()
        while not self._progress.ending:
            await self._tools.run_pending()
            if self._progress.asked:
                return
            self._state.end_step()
            if self._progress.steps >= self._agent.max_steps:
                self._progress.ending = pb.FINISH_REASON_STEP_CAP
            elif await self._is_over_budget():
                self._progress.ending = pb.FINISH_REASON_BUDGET
            else:
                await self._model.check_access()
                await self._step()

    async def _is_over_budget(self) -> bool:
        if not self._agent.token_budget:
            return False
        await self._deps.children.meter_background()
        return sum(self._progress.usage.values()) >= self._agent.token_budget

    async def _step(self) -> None:
        if self._history.tokens > self._deps.compact_at_tokens or self._history.size > MAX_HISTORY_BYTES:
            await self._compact()
        self._state.begin_step()
        try:
            reply = await self._request_reply()
        except ContentRefused:
            # Otherwise every later turn would send the same content, and fail too.
            if not self._history.truncate_last_results():
                self._history.remove_turn()
            raise
        if reply.wants_tools:
            await self._state.save()
        elif reply.stop_reason in ("end_turn", "stop_sequence"):
            await self._check_answer(reply.texts())
        elif reply.stop_reason == "refusal":
            self._history.remove_turn()
            self._progress.ending = pb.FINISH_REASON_REFUSAL
        else:
            # Any other stop reason, including one that the API adds later, means that it stopped part-way.
            self._progress.ending = pb.FINISH_REASON_CUT_OFF

    async def _request_reply(self) -> ModelReply:
        """Gets the step's reply. Even after a failure, the history is left valid for the next request."""
        verifier = CitationVerifier.of(self._deps.context) if self._agent.citations else None
        reply = ModelReply(self._progress.steps, self._state.events, verifier, self._is_call_id_used)
        try:
            await self._fill_reply(reply)
        finally:
            if reply.wants_tools:
                calls = self._progress.pending = [self._tools.accept(call) for call in reply.calls()]
                inputs = {call.id: call.arguments or {} for call in calls}
                self._state.add_reply(list(reply.blocks(inputs)))
            else:
                reply.decline_calls()
                self._state.add_reply(reply.blocks_without_calls())
            if "input_tokens" in reply.usage:
                self._history.tokens = sum(reply.usage.values())
        return reply

    async def _fill_reply(self, reply: ModelReply) -> None:
        """Asks again if the API could not keep the reply to its schema, or if the model says nothing."""
        for _ in range(MAX_UNUSABLE_REPLIES):
            await self._model.call(self._build_request, reply)
            if reply.stop_reason == "schema_enforcement_failed":
                problem = "The model's answer did not fit the agent's output schema"
            # An empty output fails its validation, and the model is told why.
            elif reply.stop_reason == "end_turn" and not (reply.texts() or self._agent.output):
                problem = "The model gave no answer"
                self._history.add("user", [text_block(_CONTINUE)])
            else:
                return
            request = f" (request {reply.request_id})" if reply.request_id else ""
            reply.discard()
        raise ModelError(f"{problem}, {MAX_UNUSABLE_REPLIES} times in a row; try again{request}.")

    def _build_request(self) -> ModelRequest:
        agent, messages = self._agent, tuple(self._history.messages)
        return ModelRequest(
            self._deps.system, self._deps.offered_tools, messages, agent.output, agent.thinking, agent.effort
        )

    async def _check_answer(self, texts: list[str]) -> None:
        """Ends the run with the model's answer, or sends an invalid answer back to the model."""
        answer = "\n\n".join(texts[-1:] if self._agent.output else texts)
        try:
            output = parse_output(self._agent.output, answer, self._deps.context)
            for hook in self._agent.hooks:
                await hook.check_output(self._deps.context, output)
        except Invalid as error:
            self._progress.rejected_answers.append(answer)
            if len(self._progress.rejected_answers) > MAX_REJECTED_OUTPUTS:
                raise Invalid(
                    f"The model's answer was refused three times; try again. {error.message}"
                ) from None
            self._history.add("user", [text_block(f"Your answer was refused. {error.message} Answer again.")])
            await self._state.save()
        else:
            self._progress.answer, self._progress.ending = answer, pb.FINISH_REASON_DONE

    async def _compact(self) -> None:
        """Replaces everything before the model's last reply with the model's own summary of it."""
        # Until the run's first reply, its opening is in the last message, which is kept anyway.
        opening = from_json(self._state.record.opening) if self._progress.steps else []
        if len(self._history.messages) < (5 if opening else 3):
            return
        # The summary goes to a buffer of its own, so no client sees it.
        reply = ModelReply(0, EventBuffer(), None, self._is_call_id_used)
        await self._model.call(self._build_summary_request, reply)
        if reply.calls():
            reply.discard()
            await self._model.call(lambda: replace(self._build_summary_request(), forbid_calls=True), reply)
        if reply.stop_reason != "refusal" and (summary := "\n\n".join(reply.texts())):
            self._history.replace_with_summary(summary, opening)

    def _build_summary_request(self) -> ModelRequest:
        """Keeps a step's tools, thinking and effort, because a change to any would lose the prompt cache."""
        messages = self._history.build_summary_request()
        return replace(self._build_request(), messages=messages, output=None, summarising=True)

    def _drop_stale_thinking(self) -> None:
        """Earlier thinking is valid only with the same model, system prompt and tools."""
        memory = self._progress.memory
        prefix = to_json([self._deps.model.name, self._deps.system, self._deps.offered_tools])
        digest = hashlib.sha256(prefix).hexdigest()
        if memory.prefix not in ("", digest):
            self._history.drop_thinking()
        memory.prefix = digest

    def _is_call_id_used(self, call_id: str) -> bool:
        # Compaction removes calls from the history, but an approval must never apply to a second call.
        return call_id in self._progress.decisions or call_id in self._history.answered_calls


def parse_output(model: type[BaseModel] | None, answer: str, run: RunContext) -> Any:
    """Returns the answer as an instance of `model`, or as text if there is none. Raises `Invalid`.

    The model's validators find the run in `info.context`.
    """
    if model is None:
        return answer
    # When the API does not enforce the schema, the answer often comes in a code block.
    block = _CODE_BLOCK.search(answer)
    try:
        return model.model_validate_json(block[1] if block else answer, context=run)
    except ValidationError as error:
        raise Invalid(f"It does not fit the schema ({describe_errors(error)}).") from None
