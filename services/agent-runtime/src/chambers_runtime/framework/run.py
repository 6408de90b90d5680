"""A run in progress. It is a task of its own, so that it can be stopped whatever its listener is doing."""

import asyncio
from collections.abc import Callable

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.people import Person
from chambers_core.statuses import as_expected
from chambers_runtime.framework.feed import Feed
from chambers_runtime.framework.loop import Loop


class Run:
    def __init__(self, person: Person, start: pb.Start, loop: Loop, feed: Feed) -> None:
        self.id = start.run_id
        self.feed = feed
        self._person = person
        self._loop = loop
        feed.put(pb.StreamResponse(start=start))
        self._task = asyncio.create_task(loop.run())
        # A callback, because a task that is cancelled before its first turn runs none of its own code.
        self._task.add_done_callback(self._finish)

    def belongs_to(self, person: Person) -> bool:
        return (person.firm, person.id) == (self._person.firm, self._person.id)

    def when_over(self, callback: Callable[[], object]) -> None:
        self._task.add_done_callback(lambda _: callback())

    def cancel(self) -> None:
        # A second cancellation would interrupt the closing of the request to the model.
        if not self._task.cancelling():
            self._task.cancel()

    async def wait(self) -> None:
        await asyncio.wait([self._task])

    def _finish(self, task: "asyncio.Task[pb.FinishReason.ValueType]") -> None:
        try:
            reason = task.result()
        except asyncio.CancelledError:
            reason = pb.FINISH_REASON_CANCELLED
            self.feed.put(pb.StreamResponse(abort=pb.Abort()))
        except Exception as error:
            reason = pb.FINISH_REASON_ERROR
            self.feed.put(pb.StreamResponse(error=pb.Error(error_text=as_expected(error).message)))
        finish = pb.Finish(finish_reason=reason, steps=self._loop.steps, usage=pb.Usage(**self._loop.usage))
        self.feed.put(pb.StreamResponse(finish=finish))
