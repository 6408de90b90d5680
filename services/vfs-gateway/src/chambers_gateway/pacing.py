"""Keeps one firm's flood of calls from queueing ahead of another firm's.

`grpc.aio` hands over each method's calls one at a time, in the order in which they came. While the gateway
works flat out, a flood waits in that queue, where nobody can tell the firms apart. So each firm's calls are
let in a few at a time. The rest wait here, before any work is done for them, and gRPC's queue stays short.
"""

import asyncio
from weakref import WeakValueDictionary

from chambers_core.channels import Context
from chambers_vfs.ops import Op

AT_ONCE = 4
HOLD_SECONDS = 0.01
"""A call that takes longer is waiting rather than working, and lets the next one in."""


class Pacing:
    def __init__(self) -> None:
        self._firms: set[str] = set()
        self._lanes: WeakValueDictionary[tuple[str, Op, str], asyncio.Semaphore] = WeakValueDictionary()

    async def wait(self, context: Context, firm: str, op: Op, path: str) -> None:
        """A firm that has had the gateway to itself so far never waits."""
        if len(self._firms) < 2:
            self._firms.add(firm)
            return
        # Calls to an adapter that hangs, or a backlog of reads, must not slow the firm's other work.
        key = firm, op, path.partition(":")[0]
        if (lane := self._lanes.get(key)) is None:
            lane = self._lanes[key] = asyncio.Semaphore(AT_ONCE)
        await lane.acquire()

        def let_next_in(_: object = None) -> None:
            if not timer.cancelled():
                timer.cancel()
                lane.release()

        timer = asyncio.get_running_loop().call_later(HOLD_SECONDS, let_next_in)
        context.add_done_callback(let_next_in)  # type: ignore[arg-type]
