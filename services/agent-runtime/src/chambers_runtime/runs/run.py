"""A run on the replica that holds it. It is a task of its own, whatever its listeners are doing."""

import asyncio
import time
from dataclasses import replace

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.errors import ChambersError, as_chambers_error
from chambers_runtime.framework.hooks import Ending
from chambers_runtime.runs.dependencies import RunDependencies
from chambers_runtime.runs.loop import Loop
from chambers_runtime.runs.output import output_of
from chambers_runtime.runs.state import RunState


class Run:
    def __init__(self, outfit: RunDependencies, ledger: RunState) -> None:
        self.record = ledger.run
        self.feed = ledger.feed
        self.listeners: set[asyncio.Event] = set()
        """Each is set when its listener has gone."""
        self.heard_at = time.time()
        self._outfit = outfit
        self._ledger = ledger
        self._progress = ledger.progress
        self._work = asyncio.create_task(Loop(outfit, ledger).run())
        self._task = asyncio.create_task(self._conclude())
        self._reported: Ending | None = None
        # A callback, because a task that is cancelled before its first turn runs none of its own code.
        self._task.add_done_callback(lambda _: outfit.trace.end(self._reported))

    def cancel(self) -> None:
        # A second cancellation would interrupt the closing of the request to the model.
        if not self._work.cancelling():
            self._work.cancel()

    def abandon(self, why: ChambersError) -> None:
        """Stops without saving, and leaves the run for another holder."""
        if self.feed.outcome is None:
            self._task.cancel()
            self.cancel()
            self.feed.close(why)

    async def wait(self) -> None:
        await asyncio.wait([self._work, self._task])

    async def _conclude(self) -> None:
        await asyncio.wait([self._work])
        if self._work.cancelled():
            self._progress.ending = pb.FINISH_REASON_CANCELLED
        elif isinstance(fault := self._work.exception(), Exception):
            self._fail(fault)
        try:
            await (self._finish() if self._progress.ending else self._ledger.pause())
        except Exception as error:
            self.feed.close(as_chambers_error(error))

    async def _finish(self) -> None:
        agent, context = self._outfit.agent, self._outfit.context
        self._ledger.end_step()
        if agent.hooks:
            # After a crash in a hook, it must be run again on the same ending.
            await self._ledger.save()
        ending = self._ending()
        for number, hook in enumerate(agent.hooks):
            try:
                await hook.at_end(
                    replace(context, vfs=context.vfs.for_call(f"{context.run_id}:end{number}")), ending
                )
            except Exception as error:
                if ending.reason == "done":
                    self._fail(error)
                    ending = self._ending()
                else:
                    as_chambers_error(error)
        has_output = agent.output and ending.output is not None
        await self._ledger.finish(ending.output.model_dump_json(by_alias=True) if has_output else "")
        self._reported = ending

    def _fail(self, error: Exception) -> None:
        self._progress.ending, self._progress.error = pb.FINISH_REASON_ERROR, as_chambers_error(error).message

    def _ending(self) -> Ending:
        progress = self._progress
        reason = pb.FinishReason.Name(progress.ending).removeprefix("FINISH_REASON_").lower()
        model, context = self._outfit.agent.output, self._outfit.context
        output = output_of(model, progress.answer, context) if reason == "done" else None
        return Ending(reason, output, progress.error, progress.steps, progress.usage)
