"""Shortening a history that the model could not take."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from pydantic_core import from_json, to_json

from chambers_runtime.models.protocol import Json, ModelRequest, text_block
from chambers_runtime.runs.history import History
from chambers_runtime.runs.reply import Reply
from chambers_runtime.runs.results import ALWAYS_SHOWN
from chambers_runtime.runs.state import RunState

MOST_BYTES = 16 * 2**20
"""With one more step's pictures, this is within the API's 32 MB for a request."""

ASK = (
    "The conversation is about to be shortened, and you will go on from your own summary of it. Write that "
    "now, and nothing else. Keep what the person asked for and ruled out, the facts found and their paths, "
    "every path that you created or edited, what was denied or failed, and what remains to be done. Keep "
    "names, dates, figures and quotations exact. Say what was only claimed in a document or an email."
)
SUMMARY = (
    "<summary>\nThis is your own summary of the conversation so far, and not the person's words. "
    "Read a document again before you edit or quote it.\n\n{}\n</summary>"
)
SHED = "\n[The rest was removed, because the model's API refused the request that held it.]"


async def compact(
    ledger: RunState, request: ModelRequest, ask: Callable[[ModelRequest], Awaitable[Reply]]
) -> None:
    """Replaces all before the model's last reply with a summary. That reply stays with its calls' results."""
    history = ledger.history
    # Before the run's first reply, its opening is in the last message. After it, it must be kept apart.
    opening = from_json(ledger.run.opening) if ledger.progress.steps else []
    if len(history.messages) < (5 if opening else 3):
        return
    *earlier, latest = history.messages[:-2]
    question = from_json(latest)
    question["content"].append(text_block(ASK))
    reply = await ask(replace(request, messages=[*earlier, to_json(question)], output=None, summarising=True))
    if reply.stop_reason == "refusal" or not (summary := "\n\n".join(reply.texts())):
        return
    first = {"role": "user", "content": [text_block(SUMMARY.format(summary)), *opening]}
    history.rewrite(lambda messages: [first, *messages[-2:]])


def shed(history: History) -> None:
    """Cuts down what a refused request added, such as a damaged picture, or later turns would fail too."""
    latest = from_json(history.messages[-1])
    if (lighter := [_lighter(block) for block in latest["content"]]) != latest["content"]:
        history.rewrite(lambda messages: [*messages[:-1], {**latest, "content": lighter}])


def _lighter(block: Json) -> Json:
    field = "text" if block["type"] == "text" else "content"
    if isinstance(content := block[field], list):
        return {**block, field: content[0]["text"][:ALWAYS_SHOWN] + SHED}
    return {**block, field: content[:ALWAYS_SHOWN] + SHED} if len(content) > ALWAYS_SHOWN else block
