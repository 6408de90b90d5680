"""The latest events of one run. Each listener reads on from its own position, and none holds the run back.

An event moves the position on by one, and a delta by its length. So deltas can be joined and split freely,
and a position means the same in memory, in the database and on every replica.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.errors import ChambersError

KEPT_BYTES = 256 * 1024
"""Roughly how much of what is saved stays in memory. A listener further behind reads the database."""

LINGER_SECONDS = 0.05
"""How long an event other than words waits for company. Those of a step come in quick succession."""

DeltaEncoder = Callable[[str, int], pb.StreamResponse]
"""Makes the event for more text of one part, at a position. It also tells one part from another."""

_DELTA_FIELDS = {"text_delta": "delta", "reasoning_delta": "delta", "tool_input_delta": "input_text_delta"}


@dataclass(slots=True)
class _Deltas:
    encode: DeltaEncoder
    texts: list[str]
    start: int
    position: int

    def after(self, position: int) -> pb.StreamResponse:
        wanted, found, first = self.position - max(position, self.start), 0, len(self.texts)
        while found < wanted:
            first -= 1
            found += len(self.texts[first])
        return self.encode("".join(self.texts[first:])[-wanted:], self.position)


class Feed:
    def __init__(self, saved: int = 0, start: int = 0) -> None:
        """All up to the position `saved` is in the database, and new events follow `start`."""
        self.position = start
        self.outcome: pb.Finish | ChambersError | None = None
        """Set when there will be no more: how the run ended or paused, or why it left this runtime."""
        self._floor = saved
        self._items: deque[pb.StreamResponse | _Deltas] = deque()
        self._bytes = 0
        self._waiting: list[asyncio.Future[None]] = []
        self._lingering: list[asyncio.Future[None]] = []
        self._timer: asyncio.TimerHandle | None = None

    def put(self, event: pb.StreamResponse) -> None:
        self.position = event.position = self.position + 1
        self._items.append(event)
        self._bytes += event.ByteSize()
        if self._waiting:
            self._wake_soon()

    def put_delta(self, encode: DeltaEncoder, are_words: bool, text: str) -> None:
        last = self._items[-1]
        if type(last) is not _Deltas or last.encode is not encode:
            self._items.append(last := _Deltas(encode, [], self.position, self.position))
        last.texts.append(text)
        self.position = last.position = self.position + len(text)
        self._bytes += len(text)
        if are_words and (self._waiting or self._lingering):
            self.wake()
        elif self._waiting:
            self._wake_soon()

    def close(self, outcome: pb.Finish | ChambersError) -> None:
        self.outcome = outcome
        self.wake()

    def after(self, position: int) -> list[pb.StreamResponse] | None:
        """The events that follow a position, with each part's deltas joined. None if some are forgotten."""
        if position < self._floor:
            return None
        events = []
        for item in reversed(self._items):
            if item.position <= position:
                break
            events.append(item.after(position) if isinstance(item, _Deltas) else item)
        return events[::-1]

    def forget(self, saved: int) -> None:
        while self._bytes > KEPT_BYTES and len(self._items) > 1 and self._items[0].position <= saved:
            item = self._items.popleft()
            self._bytes -= item.position - item.start if isinstance(item, _Deltas) else item.ByteSize()
            self._floor = item.position

    def changed(self) -> "asyncio.Future[None]":
        self._waiting.append(future := asyncio.get_running_loop().create_future())
        return future

    def wake(self) -> None:
        self._lingering += self._waiting
        self._waiting.clear()
        self._wake_lingering()

    def _wake_soon(self) -> None:
        self._lingering += self._waiting
        self._waiting.clear()
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(LINGER_SECONDS, self._wake_lingering)

    def _wake_lingering(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        for future in self._lingering:
            if not future.done():
                future.set_result(None)
        self._lingering.clear()


def unseen(events: list[pb.StreamResponse], position: int) -> list[pb.StreamResponse]:
    """Saved events as they go to a listener at a position, which may lie inside the first of them."""
    if events and (field := _DELTA_FIELDS.get(kind := events[0].WhichOneof("chunk") or "")):
        delta = getattr(events[0], kind)
        setattr(delta, field, getattr(delta, field)[position - events[0].position :])
    return events


def is_idle_rewind(event: pb.StreamResponse, position: int) -> bool:
    """Whether it takes back nothing that a listener at this position has."""
    return event.HasField("data_rewind") and position <= event.data_rewind.position
