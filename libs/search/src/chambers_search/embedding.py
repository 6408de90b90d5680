"""Loads the encoder on first use, and embeds stored chunks in the background."""

import asyncio
import logging
import os
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from chambers_core.database import Database
from chambers_core.errors import Unavailable
from chambers_core.jobs import Jobs
from chambers_search import store
from chambers_search.segments import StoredChunks
from chambers_search.settings import NO_MODEL

if TYPE_CHECKING:
    from chambers_search.encoder import Encoder

log = logging.getLogger(__name__)

RETRY_SECONDS = 60.0
_TURN_SECONDS = 20.0
_CHUNKS_PER_CALL = 16
_WAIT_SECONDS = 10.0
_NICENESS = 10
_MISSING = (
    "the model for search by meaning could not be loaded: ask the operator to check CHAMBERS_SEARCH_MODEL"
)


class _Attempt(NamedTuple):
    started: float
    encoder: Future["Encoder"]
    is_retry: bool


_attempts: dict[str, _Attempt] = {}
"""A process loads a model once, however many indexes it has."""


async def encoder_if_ready(model: str) -> "Encoder | None":
    """None while the model is first downloaded. Raises `Unavailable`, with the reason, if there is none."""
    if model == NO_MODEL:
        raise Unavailable("search by meaning is turned off")
    attempt = _start_loading(model)
    if not attempt.encoder.done():
        if attempt.is_retry:
            raise Unavailable(_MISSING)
        with suppress(TimeoutError):
            async with asyncio.timeout(attempt.started + _WAIT_SECONDS - time.monotonic()):
                await asyncio.wrap_future(attempt.encoder)
    if attempt.encoder.done() and attempt.encoder.exception():
        raise Unavailable(_MISSING)
    return attempt.encoder.result() if attempt.encoder.done() else None


def _start_loading(model: str) -> _Attempt:
    last = _attempts.get(model)
    has_failed = bool(last and last.encoder.done() and last.encoder.exception())
    if not last or (has_failed and time.monotonic() - last.started > RETRY_SECONDS):
        future = Future["Encoder"]()
        future.set_running_or_notify_cancel()
        _attempts[model] = _Attempt(time.monotonic(), future, has_failed)
        # A daemon, so that a slow download cannot keep the service from stopping.
        threading.Thread(target=_load, args=(model, future), daemon=True).start()
    return _attempts[model]


def _load(model: str, future: Future["Encoder"]) -> None:
    try:
        from chambers_search.encoder import Encoder

        future.set_result(Encoder(model))
    except Exception as error:
        log.warning("Search goes by words alone, since the model %s cannot be loaded: %s", model, error)
        future.set_exception(Unavailable(_MISSING))


def _lower_priority() -> None:
    """Uploads and searches come before embedding. Only Linux gives each thread its own niceness."""
    if sys.platform == "linux":
        os.nice(_NICENESS)


_thread = ThreadPoolExecutor(1, "embed", _lower_priority)


class Embedder:
    """Has one job for each root that has chunks without vectors."""

    def __init__(self, database: Database, model: str, jobs: Jobs) -> None:
        self._database, self._model = database, model
        self._queue = None
        if model != NO_MODEL:
            self._queue = jobs.add_queue("embed", pending=store.ROOTS_TO_EMBED, run=self._embed)

    def enqueue(self, firm: str, root: str) -> None:
        if self._queue:
            self._queue.enqueue(firm, root)

    async def _embed(self, firm: str, root: str) -> None:
        """Stops after a while, so that other matters have their turn. What is left is queued again."""
        encoder = await asyncio.wrap_future(_start_loading(self._model).encoder)
        deadline = time.monotonic() + _TURN_SECONDS
        while time.monotonic() < deadline and (
            row := await self._database.read(store.next_to_embed, firm, root)
        ):
            texts = [chunk.text_in_context for chunk in StoredChunks(row.chunks)]
            vectors = await _fill_in(encoder, texts, row.vectors if row.model == encoder.id else b"")
            await self._database.write(store.set_vectors, row.id, encoder.id, vectors)


async def _fill_in(encoder: "Encoder", texts: list[str], stored: bytes) -> bytes:
    """Encodes a few at a time, so that a job that is cancelled stops at once."""
    size = len(stored) // len(texts)

    def encode(numbers: range) -> bytes:
        known = [stored[at * size : (at + 1) * size] for at in numbers]
        pairs = zip(numbers, known, strict=True)
        return b"".join(each if any(each) else encoder.encode_for_storage(texts[at]) for at, each in pairs)

    batches = (range(len(texts))[at : at + _CHUNKS_PER_CALL] for at in range(0, len(texts), _CHUNKS_PER_CALL))
    loop = asyncio.get_running_loop()
    return b"".join([await loop.run_in_executor(_thread, encode, each) for each in batches])
