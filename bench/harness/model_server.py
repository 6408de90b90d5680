"""Runs the Messages API's stand-in in a separate process. Each user message specifies the reply."""

import multiprocessing
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import BaseModel

from tests.support.messages_api import MessagesApi, Request, call, reply, text
from tests.support.messages_rules import blocks

NOTE = "The client will settle for £40,000 if it is paid within 28 days. " * 8
_WORDS = " The", " supplier", " shall", " indemn", "ify", " the", " customer", "’s", " losses", "."


class ReplySpec(BaseModel):
    """Tells the model to read `path` in each of `reads` steps, and then to reply with `tokens` tokens."""

    tokens: int
    pause: float = 0
    reads: int = 0
    path: str = ""
    earlier_replies: int = 0
    """How many replies the thread holds already."""

    @property
    def deltas(self) -> list[str]:
        return [_WORDS[number % len(_WORDS)] for number in range(self.tokens)]


def _answer(request: Request) -> Iterator[dict[str, Any]]:
    content = (
        block for message in reversed(request.body["messages"]) for block in blocks(message["content"])
    )
    spec = ReplySpec.model_validate_json(
        next(each["text"] for each in content if each.get("text", "").startswith("{"))
    )
    step = request.step - spec.earlier_replies
    assert 0 <= step <= spec.reads, "The thread has lost or gained a reply."
    assert not step or NOTE.strip() in str(request.results), "The tool's result did not come back."
    events = reply(call("read", path=spec.path) if step < spec.reads else text(*spec.deltas))
    events[0]["message"] |= {"id": f"msg_{uuid.uuid4().hex}", "model": request.body["model"]}
    for event in events:
        yield event
        if spec.pause and event["type"] == "content_block_delta":
            time.sleep(spec.pause)


@contextmanager
def running_model_server() -> Iterator[dict[str, str]]:
    """Yields the environment that points an SDK at the server. Enter this before gRPC starts its threads."""
    api = MessagesApi()
    api.policy = _answer
    process = multiprocessing.get_context("fork").Process(target=api.serve_forever)
    process.start()
    try:
        yield api.environment
    finally:
        process.kill()
        api.server_close()
