import asyncio

import pytest

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.errors import NotFound
from tests.support.gateway import eventually
from tests.support.messages_api import HANG, call, reply, text
from tests.support.runtime import Events
from tests.support.trust import BOB, RIVAL_ALICE

STALLED = [*reply(text("Well"))[:4], HANG]


async def read_until(stream, kind: str) -> Events:
    events = Events([await stream.read()])
    while events.kinds[-1] != kind:
        events.all.append(await stream.read())
    return events


async def run_id_once_speaking(stream) -> str:
    return (await read_until(stream, "text_delta")).of("start")[0].run_id


async def test_cancel_ends_the_run_and_its_request_to_the_model(runtime, api, matter):
    api.answer_with(STALLED, reply(text("Hello.")))
    stream = runtime.stream(matter)
    run_id = await run_id_once_speaking(stream)
    await runtime.cancel(run_id)

    rest = await read_until(stream, "finish")
    assert (rest.kinds, rest.ending) == (["text_end", "finish_step", "abort", "finish"], "cancelled")
    await eventually(api.hung_up.is_set)
    with pytest.raises(NotFound):
        await runtime.cancel(run_id)
    assert (await runtime.turn(matter)).text == "Hello."


async def test_closing_the_stream_ends_the_request_to_the_model(runtime, api, matter):
    api.answer_with(STALLED)
    stream = runtime.stream(matter)
    await run_id_once_speaking(stream)
    assert not api.hung_up.is_set()
    stream.cancel()
    await eventually(api.hung_up.is_set)


async def test_abandoning_a_unary_run_ends_the_request_to_the_model(runtime, api, matter):
    api.answer_with(STALLED)
    request = pb.RunRequest(turn=pb.Turn(agent="lawrence", message="Advise.", scope_ref=matter))
    answer = runtime.stub.Run(request, metadata=runtime.metadata())
    await eventually(lambda: api.requests)
    assert not api.hung_up.is_set()
    answer.cancel()
    await eventually(api.hung_up.is_set)


async def test_only_a_runs_own_person_can_cancel_it(runtime, api, matter):
    api.answer_with(STALLED)
    stream = runtime.stream(matter)
    run_id = await run_id_once_speaking(stream)
    for who in (BOB, RIVAL_ALICE):
        with pytest.raises(NotFound):
            await runtime.cancel(run_id, who)
    await runtime.cancel(run_id)


async def test_an_interrupted_write_is_not_reported_as_never_made(runtime, api, memos, matter, advice):
    reached = asyncio.Event()

    async def hold():
        reached.set()
        await asyncio.Future()

    memos.before_each = hold
    api.answer_with(reply(*(call("edit", path=advice, body={"text": letter}) for letter in "ab")))
    stream = runtime.stream(matter)
    start = (await stream.read()).start
    await reached.wait()
    await runtime.cancel(start.run_id)

    under_way, waiting = (await read_until(stream, "finish")).of("tool_output_error")
    assert "may have taken effect" in under_way.error_text
    assert "before this call was made" in waiting.error_text
    assert len(api.requests) == 1
