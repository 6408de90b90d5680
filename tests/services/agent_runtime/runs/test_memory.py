"""Full garbage collections are rare, so a run and its history must be freed by reference counting alone."""

import gc

import pytest

from chambers_runtime.runs.history import MessageHistory
from tests.support.gateway import eventually, gc_disabled
from tests.support.messages_api import DROP, Refusal, call, reply, text

DONE = reply(text("Done."))


def count_histories() -> int:
    return sum(type(each) is MessageHistory for each in gc.get_objects())


@pytest.mark.parametrize("course", ["answers", "reads", "has a failed call", "retries", "fails"])
async def test_a_finished_run_is_freed_without_the_garbage_collector(runtime, api, matter, advice, course):
    replies = {
        "answers": [DONE],
        "reads": [reply(call("read", path=advice)), DONE],
        "has a failed call": [reply(call("read", path=f"{advice}0"), call("ponder")), DONE],
        "retries": [DROP, DONE],
        "fails": [Refusal(401, "authentication_error")],
    }
    api.answer_with(*replies[course])
    gc.collect()
    with gc_disabled():
        before = count_histories()

        events = await runtime.turn(matter)

        assert events.ending == ("error" if course == "fails" else "done")
        await eventually(lambda: count_histories() <= before, seconds=5)
