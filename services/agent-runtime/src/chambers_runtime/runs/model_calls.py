"""Gets one reply from the model. It waits and asks again while the host fails, and tells the client."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from copy import copy
from dataclasses import dataclass

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.errors import Unavailable
from chambers_runtime.framework.hooks import ModelAttempt
from chambers_runtime.models.cooldown import choose_delay
from chambers_runtime.models.protocol import Model, ModelRequest, RateLimited, ThinkingRefused, TransientError
from chambers_runtime.models.provider import ModelOption
from chambers_runtime.runs.reply import ModelReply
from chambers_runtime.runs.state import RunDependencies, RunState

ACCESS_CHECK_SECONDS = 5
FAILURES_BEFORE_FALLBACK = 2
MAX_DISCARDED_TEXTS = 2
"""How often a reply that no client sees may be asked for again after its text began. Each one is billed."""


@dataclass
class _Failures:
    """The failures so far of one request."""

    count: int = 0
    with_text: int = 0
    last_model: ModelOption | None = None
    last_error: TransientError | None = None
    deadline: float | None = None


class ModelCaller:
    def __init__(self, dependencies: RunDependencies, state: RunState) -> None:
        self._deps = dependencies
        self._models = dependencies.model
        self._state = state
        self._progress = state.progress
        self._access_checked_at = time.monotonic()

    async def check_access(self) -> None:
        """The gateway would refuse each call, but the model could still talk about what it has read."""
        if time.monotonic() - self._access_checked_at >= ACCESS_CHECK_SECONDS:
            with suppress(Unavailable):
                await self._deps.check_access()
                self._access_checked_at = time.monotonic()

    async def call(self, build_request: Callable[[], ModelRequest], reply: ModelReply) -> None:
        """Fills `reply` with a complete reply, or raises a `ChambersError` and leaves what had arrived."""
        failures = _Failures()
        while True:
            option, request = await self._choose_model(failures), build_request()
            is_probe = option.cooldown.error is not None
            try:
                await self._attempt(option.model, request, reply, option.cooldown.end if is_probe else None)
                return
            except ThinkingRefused:
                # Thinking is tied to the account that it came from, and the firm's key may have changed.
                if not self._state.history.drop_thinking():
                    raise
                reply.discard()
            except TransientError as error:
                if reply.is_complete:
                    return  # Only the connection failed, after the reply's end.
                # A copy has no traceback, which would keep the whole run in memory.
                failures.last_error = kept = copy(error)
                if isinstance(kept, RateLimited):
                    option.cooldown.extend(kept, was_probe=is_probe)
                if reply.texts():
                    failures.with_text += 1
                    # Text that a client has seen cannot be taken back.
                    is_seen = not (self._deps.context.parent or request.summarising)
                    if is_seen or failures.with_text > MAX_DISCARDED_TEXTS:
                        raise
                needs_delay = reply.has_begun or not isinstance(error, RateLimited)
                reply.discard()
                failures.count, failures.last_model = failures.count + 1, option
                if needs_delay:
                    delay = choose_delay(failures.count, error.retry_after)
                    await self._wait(asyncio.sleep, delay, error, option, failures)

    async def _choose_model(self, failures: _Failures) -> ModelOption:
        """Waits until the run's model, or its fallback if that keeps failing, may be asked."""
        primary, fallback = self._models.primary, self._models.fallback
        while True:
            options = [primary]
            if fallback and max(failures.count, primary.cooldown.failures) >= FAILURES_BEFORE_FALLBACK:
                options = [fallback, primary] if failures.last_model is primary else [primary, fallback]
            for option in options:
                if option.cooldown.admit():
                    if option is fallback and (error := primary.cooldown.error or failures.last_error):
                        self._announce(error, 0, option)
                    return option
            option = min(options, key=lambda each: each.cooldown.remaining)
            assert option.cooldown.error
            await self._wait(
                option.cooldown.wait, option.cooldown.remaining, option.cooldown.error, option, failures
            )

    async def _wait(
        self,
        sleep: Callable[[float], Awaitable[None]],
        seconds: float,
        error: TransientError,
        option: ModelOption,
        failures: _Failures,
    ) -> None:
        """Raises the error if the request has been failing for too long."""
        # A child keeps its place while it waits, which slows its firm's queue and fails nothing. A parent
        # waits as long, or its children's work would be lost.
        is_batch = self._deps.context.parent or self._state.has_children or self._progress.metered_children
        if not (is_batch and isinstance(error, RateLimited)):
            now = time.monotonic()
            failures.deadline = failures.deadline or now + self._deps.model_retry_seconds
            if now >= failures.deadline:
                # Other runs may be raising the same error.
                raise copy(error) from None
            seconds = min(seconds, failures.deadline - now)
        self._announce(error, seconds, option)
        await sleep(seconds)
        await self.check_access()

    def _announce(self, error: TransientError, seconds: float, option: ModelOption) -> None:
        # No client listens to a child.
        if not self._deps.context.parent:
            retry = pb.Retry(reason=f"{error.cause}.", wait_seconds=seconds)
            retry.fallback_model = option.model.name if option is self._models.fallback else ""
            self._state.events.put(pb.StreamResponse(data_retry=retry))

    async def _attempt(
        self, model: Model, request: ModelRequest, reply: ModelReply, on_content: Callable[[], None] | None
    ) -> None:
        """Sends one request, streams its response into `reply`, and records its usage and its trace."""
        attempt, span = ModelAttempt(model), self._deps.trace.generation(model.name, request)
        try:
            async with aclosing(self._deps.meter.stream(attempt, request)) as batches:
                async for events in batches:
                    reply.add_events(events)
                    if reply.has_begun:
                        span.on_content()
                    if on_content and (reply.has_begun or reply.is_complete):
                        on_content()
                        on_content = None
        finally:
            reply.close()
            reply.usage, reply.request_id = attempt.usage, attempt.request_id
            reply.stop_reason = attempt.stop_reason or None
            if model is not self._models.primary.model and (reply.is_complete or reply.texts()):
                self._progress.fallback_model = model.name
            for name, tokens in reply.usage.items():
                self._progress.usage[name] = self._progress.usage.get(name, 0) + tokens
            span.end(reply.blocks(), reply.stop_reason if reply.is_complete else None, reply.usage)
