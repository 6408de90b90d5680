"""The agent loop: ask the model, make its calls, and go round until it has no more or the steps run out."""

from collections import Counter
from contextlib import aclosing

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.errors import Unavailable
from chambers_runtime.framework.definition import AgentDefinition
from chambers_runtime.framework.feed import Feed
from chambers_runtime.framework.reply import Reply
from chambers_runtime.framework.toolbox import Toolbox
from chambers_runtime.models.protocol import Json, Model, ModelRequest

# Any other stop reason, one that the API adds later included, means that the model was stopped part-way.
ENDINGS: dict[str | None, pb.FinishReason.ValueType] = {
    "end_turn": pb.FINISH_REASON_DONE,
    "stop_sequence": pb.FINISH_REASON_DONE,
    "refusal": pb.FINISH_REASON_REFUSAL,
}


class Loop:
    def __init__(
        self, agent: AgentDefinition, model: Model, opening: Json, toolbox: Toolbox, feed: Feed
    ) -> None:
        self._agent = agent
        self._model = model
        self._toolbox = toolbox
        self._feed = feed
        # Only ever appended to: changing an earlier message would lose the prompt cache from there on.
        self._history = [opening]
        self.steps = 0
        self.usage: Counter[str] = Counter()

    async def run(self) -> pb.FinishReason.ValueType:
        while self.steps < self._agent.max_steps:
            self.steps += 1
            self._feed.put(pb.StreamResponse(start_step=pb.StartStep()))
            try:
                if ending := await self._step():
                    return ending
            finally:
                self._feed.put(pb.StreamResponse(finish_step=pb.FinishStep()))
        return pb.FINISH_REASON_STEP_CAP

    async def _step(self) -> pb.FinishReason.ValueType | None:
        reply = await self._ask()
        if not reply.wants_tools:
            return ENDINGS.get(reply.stop_reason, pb.FINISH_REASON_CUT_OFF)
        calls = [self._toolbox.accept(call) for call in reply.calls()]
        self._history.append(reply.message({call.id: call.arguments or {} for call in calls}))
        self._history.append(await self._toolbox.answer(calls))
        return None

    async def _ask(self) -> Reply:
        reply = Reply(self.steps, self._feed)
        request = ModelRequest(self._agent.prompt.text, self._toolbox.offered, self._history)
        try:
            async with aclosing(self._model.stream(request)) as batches:
                async for events in batches:
                    for event in events:
                        reply.take(event)
                    await self._feed.room()
        finally:
            reply.close()
            self.usage.update(reply.usage)
            if not reply.wants_tools:
                for call in reply.calls():
                    self._toolbox.decline(call)
        if not reply.is_whole:
            raise Unavailable("The model's reply broke off before its end; try again.")
        return reply
