"""What a run does when the Messages API fails."""

import pytest

from chambers_core.errors import Unavailable
from chambers_runtime.models import claude
from tests.support.messages_api import API_KEY, DROP, OVERLOADED, Refusal, call, reply, text
from tests.support.trust import free_address

HELLO = reply(text("Hello."))


@pytest.fixture(autouse=True)
def no_retry_delays(monkeypatch):
    monkeypatch.setattr(claude, "STREAM_RETRY_SECONDS", (0, 0))


@pytest.mark.parametrize(
    "fault",
    [Refusal(429, "rate_limit_error"), Refusal(529, "overloaded_error"), [*HELLO[:2], OVERLOADED]],
    ids=["429", "529", "overload in a silent stream"],
)
async def test_a_transient_error_is_retried_twice(runtime, api, matter, fault):
    api.answer_with(fault, fault, HELLO, fault, fault, fault, HELLO)
    assert (await runtime.turn(matter)).text == "Hello."
    events = await runtime.turn(matter)
    assert "try again in a minute" in events.error
    assert len(api.requests) == 6
    assert (await runtime.turn(matter, thread_id=events.start.thread_id)).ending == "done"


@pytest.mark.parametrize(
    ("tail", "words"),
    [([OVERLOADED], "is overloaded"), ([], "broke off"), ([DROP], "connection to the model")],
    ids=["overload", "just ends", "connection drops"],
)
async def test_a_reply_that_breaks_off_runs_no_tool(runtime, api, memos, matter, advice, tail, words):
    all_but_the_stop = reply(text("Editing."), call("edit", path=advice, body={"text": "!"}))[:-1]
    api.answer_with([*all_but_the_stop, *tail], HELLO)
    events = await runtime.turn(matter)
    assert (events.ending, memos.calls, len(api.requests)) == ("error", [], 1)
    assert words in events.error
    assert (await runtime.turn(matter, thread_id=events.start.thread_id)).ending == "done"
    assert api.requests[1].body["messages"][1]["content"] == [{"type": "text", "text": "Editing."}]


async def test_the_apis_error_message_reaches_neither_client_nor_log(runtime, api, matter, caplog):
    api.answer_with(Refusal(400, "invalid_request_error", "Cannot parse 'we will settle at 2m'."))
    events = await runtime.turn(matter, "we will settle at 2m")
    assert "refused the request" in events.error
    assert "settle" not in events.error + caplog.text


@pytest.mark.parametrize("key", ["wrong", "cürly’"])
async def test_a_wrong_key_is_named_and_not_shown(start_runtime, matter, key):
    runtime = await start_runtime(anthropic_api_key=key)
    message = (await runtime.turn(matter)).error
    assert "check ANTHROPIC_API_KEY" in message
    assert key not in message


async def test_a_key_may_end_in_a_newline(start_runtime, matter):
    runtime = await start_runtime(anthropic_api_key=f"{API_KEY}\n")
    assert (await runtime.turn(matter)).ending == "done"


async def test_no_run_starts_without_a_key(start_runtime, matter):
    runtime = await start_runtime(anthropic_api_key=None)
    with pytest.raises(Unavailable, match="set ANTHROPIC_API_KEY"):
        await runtime.turn(matter)


async def test_an_unreachable_api_is_reported(start_runtime, matter):
    runtime = await start_runtime(anthropic_base_url=f"http://{free_address()}")
    assert "check the network and ANTHROPIC_BASE_URL" in (await runtime.turn(matter)).error
