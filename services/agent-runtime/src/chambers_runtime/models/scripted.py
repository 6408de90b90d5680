"""A model that follows a script, for authors' tests and for the demo.

Only the model is replaced: a script's calls go through the loop and the gateway like any others.
"""

import asyncio
import json
import re
import traceback
from collections.abc import AsyncGenerator, Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chambers_core.errors import Invalid
from chambers_runtime.models.protocol import ATTACHED, CONTEXT_TAG, Json, ModelRequest

NOTICE = "(This is a scripted model, not an AI.)"

_PLACES_SHOWN = 4


class Call:
    """A tool call: `Call("read", path="documents://m1/d1")`."""

    def __init__(self, tool: str, /, **arguments: Any) -> None:
        self.tool = tool
        self.arguments = arguments


class Step:
    """One reply: what to say, then the calls to make. A step without calls ends the run."""

    def __init__(self, text: str, *calls: Call) -> None:
        self.text = text
        self.calls = calls


@dataclass(frozen=True)
class Result:
    """What a call gave the model, or why its answer was refused."""

    text: str
    failed: bool


Steps = Generator[Step, list[Result], None]
Script = Callable[[str], Steps]
"""Takes the person's message and yields steps. Each `yield` evaluates to the results of that step's calls."""


@dataclass(frozen=True)
class ScriptedModel:
    script: Script
    name = "scripted"

    async def stream(self, request: ModelRequest) -> AsyncGenerator[Sequence[Json], None]:
        message, answers = _turn_so_far(request.messages)
        # A script cannot write a summary, so its threads are never compacted.
        step = Step("") if request.summarising else self._next_step(message, answers)
        texts = [step.text] if answers or request.summarising else [NOTICE, step.text]
        blocks = [_text_events(text) for text in texts if text]
        blocks += [
            _call_events(f"call_{len(request.messages)}_{n}", call) for n, call in enumerate(step.calls)
        ]
        for index, block in enumerate(blocks):
            for event in (*block, {"type": "content_block_stop"}):
                yield [{**event, "index": index}]
                # Gives way as a network read would, so that the run streams and can be cancelled.
                await asyncio.sleep(0)
        stop_reason = "tool_use" if step.calls else "end_turn"
        yield [{"type": "message_delta", "delta": {"stop_reason": stop_reason}}, {"type": "message_stop"}]

    def _next_step(self, message: str, answers: Sequence[list[Result]]) -> Step:
        """Replays the script over the turn, so that the model, like a real one, keeps no state."""
        try:
            if isinstance(steps := self.script(message), Generator):
                step = next(steps)
                for answer in answers:
                    step = steps.send(answer)
        except StopIteration:
            return Step("")
        except Exception as fault:
            raise _raised(fault) from None
        if not isinstance(steps, Generator) or not _is_sound(step):
            raise Invalid(
                "The scripted model's script gave something other than a step; make it a plain function that "
                "yields `Step(text, *calls)`, with arguments that JSON can carry."
            )
        return step


def _raised(fault: Exception) -> Invalid:
    """Says what and where, but not the exception's text, which may quote a client."""
    frames = traceback.extract_tb(fault.__traceback__)[1:]
    places = [f"{Path(each.filename).name}, line {each.lineno}, in {each.name}" for each in frames]
    trail = f" ({'; then '.join(places[:_PLACES_SHOWN])})" if places else ""
    return Invalid(f"The scripted model's script raised {type(fault).__name__}{trail}; mend the script.")


def _is_sound(step: object) -> bool:
    if not (isinstance(step, Step) and isinstance(step.text, str)):
        return False
    try:
        return all(isinstance(call, Call) and json.dumps(call.arguments) for call in step.calls)
    except (TypeError, ValueError):
        return False


def _turn_so_far(messages: Sequence[bytes]) -> tuple[str, list[list[Result]]]:
    """The person's latest message with its attachments, and what each step since then was answered with."""
    answers: list[list[Result]] = []
    for written in messages[::-2]:
        blocks = json.loads(written)["content"]
        starts = [at for at, block in enumerate(blocks) if block.get("text", "").startswith(CONTEXT_TAG)]
        if starts:
            message = "".join(block["text"] for block in blocks[starts[-1] + 1 :][:1])
            attached = re.search(rf"\n{ATTACHED}(\n- .*)+", blocks[starts[-1]]["text"])
            return message + (attached[0] if attached else ""), answers
        answers.insert(0, [_result(block) for block in blocks])
    return "", answers


def _result(block: Json) -> Result:
    if block["type"] == "text":
        return Result(block["text"], failed=True)
    content = block["content"]
    return Result(content if isinstance(content, str) else content[0]["text"], block["is_error"])


def _text_events(text: str) -> Iterator[Json]:
    yield {"type": "content_block_start", "content_block": {"type": "text", "text": ""}}
    for word in re.findall(r"\s*\S+|\s+", text):
        yield {"type": "content_block_delta", "delta": {"type": "text_delta", "text": word}}


def _call_events(call_id: str, call: Call) -> Iterator[Json]:
    block = {"type": "tool_use", "id": call_id, "name": call.tool, "input": {}}
    yield {"type": "content_block_start", "content_block": block}
    delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    yield {"type": "content_block_delta", "delta": delta}
