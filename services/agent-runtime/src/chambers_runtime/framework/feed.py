"""The events of one run, on their way from the loop to its listener."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass

from chambers.agent.v1.agent_pb2 import StreamResponse

MAX_BACKLOG = 256 * 1024
"""How far, roughly in bytes, the loop may run ahead of its listener before it waits."""

DeltaEncoder = Callable[[str], StreamResponse]
"""Makes the event for more text of one part. Each part has its own, so it also tells parts apart."""


@dataclass(slots=True)
class _Deltas:
    encode: DeltaEncoder
    texts: list[str]


class Feed:
    """A queue with no timer: a delta goes out at once if it can, and those that must wait go out as one."""

    def __init__(self) -> None:
        self._queue: deque[StreamResponse | _Deltas] = deque()
        self._backlog = 0
        self._filled = asyncio.Event()
        self._drained = asyncio.Event()

    def put(self, event: StreamResponse) -> None:
        self._queue.append(event)
        self._backlog += event.ByteSize()
        self._filled.set()

    def put_delta(self, encode: DeltaEncoder, text: str) -> None:
        self._backlog += len(text)
        if self._queue and isinstance(last := self._queue[-1], _Deltas) and last.encode is encode:
            last.texts.append(text)
        else:
            self._queue.append(_Deltas(encode, [text]))
            self._filled.set()

    async def room(self) -> None:
        """Waits while the listener is too far behind, which in turn holds back the model's stream."""
        if self._backlog > MAX_BACKLOG:
            self._drained.clear()
            await self._drained.wait()

    async def __aiter__(self) -> AsyncIterator[StreamResponse]:
        """Yields every event, up to and including `finish`."""
        while True:
            await self._filled.wait()
            while self._queue:
                item = self._queue.popleft()
                if isinstance(item, _Deltas):
                    yield item.encode("".join(item.texts))
                else:
                    yield item
                    if item.HasField("finish"):
                        return
            self._backlog = 0
            self._filled.clear()
            self._drained.set()
