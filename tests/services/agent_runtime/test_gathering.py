"""How a reply that trickles in is read."""

import asyncio
import threading
from types import SimpleNamespace

from chambers_runtime.models import claude
from chambers_runtime.models.protocol import ModelRequest
from tests.support.messages_api import API_KEY, reply, text

REQUEST = ModelRequest("Advise.", [], [b'{"role":"user","content":"Well?"}'])


async def test_the_first_words_do_not_wait_and_later_ones_come_together(api, monkeypatch):
    heard, sent, pauses = threading.Event(), threading.Event(), []

    def policy(request):
        for event in reply(text("", "Settle", " for", " less", ".")):
            yield event
            if event.get("delta", {}).get("text") == "Settle":
                heard.wait(60)
        sent.set()

    async def pause(seconds):
        pauses.append(list(said))
        heard.set()
        await asyncio.to_thread(sent.wait, 60)

    monkeypatch.setattr(claude, "GATHER_AFTER_SECONDS", -1)
    monkeypatch.setattr(claude, "asyncio", SimpleNamespace(sleep=pause))
    api.policy, said = policy, []
    anthropic = claude.Anthropic(API_KEY, api.url)
    async for events in anthropic.model("anthropic/claude-sonnet-4.6").stream(REQUEST):
        if words := "".join(event.get("delta", {}).get("text", "") for event in events):
            said.append(words)
    await anthropic.close()

    assert pauses[0] == ["Settle"]
    assert said == ["Settle", " for less."]
