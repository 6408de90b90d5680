import asyncio

import pytest

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.errors import NotFound
from tests.support.gateway import eventually
from tests.support.messages_api import HANG, call, reply, text
from tests.support.postgres import on_both_databases
from tests.support.runtime import read_all, read_until
from tests.support.trust import BOB, RIVAL_ALICE

STALLED = [*reply(text("Well"))[:4], HANG]


async def run_id_after_first_text(stream) -> str:
    return (await read_until(stream, "text_delta")).of("start")[0].run_id


@on_both_databases
async def test_cancel_ends_the_run_and_its_request_to_the_model(runtime, api, matter):
    api.answer_with(STALLED, reply(text("Hello.")))
    stream = runtime.stream(matter)
    start = (await read_until(stream, "text_delta")).start
    await runtime.cancel(start.run_id)

    rest = await read_until(stream, "finish")
    assert (rest.kinds, rest.ending) == (["text_end", "finish_step", "abort", "finish"], "cancelled")
    await eventually(api.hung_up.is_set)
    await runtime.cancel(start.run_id)
    assert (await runtime.turn(matter, thread_id=start.thread_id)).text == "Hello."


async def test_any_replica_cancels(start_runtime, api, matter, either_database):
    holder, other = [await start_runtime(database=either_database) for _ in range(2)]
    api.answer_with(STALLED)
    stream = holder.stream(matter)
    await other.cancel(await run_id_after_first_text(stream))
    assert (await read_all(stream)).ending == "cancelled"
    await eventually(api.hung_up.is_set)


async def test_only_a_run_that_has_no_listener_and_is_not_detached_is_cancelled(start_runtime, api, matter):
    holder, other = await start_runtime(unheard_seconds=2), await start_runtime(unheard_seconds=2)
    api.policy = lambda request: STALLED
    detached, watched, watched_remotely, unwatched = [
        holder.stream(matter, detached=n == 0) for n in range(4)
    ]
    ids = [await run_id_after_first_text(each) for each in (detached, watched, watched_remotely, unwatched)]
    await (remote := other.attach(ids[2])).read()
    detached.cancel()
    watched_remotely.cancel()
    await asyncio.sleep(0.5)
    unwatched.cancel()

    await eventually(api.hung_up.is_set)
    assert (await read_all(holder.attach(ids[3]))).ending == "cancelled"
    threads = (await holder.call("ListThreads")).threads
    assert {thread.active_run_id for thread in threads} == {"", *ids[:3]}
    remote.cancel()


async def test_abandoning_a_unary_run_ends_the_request_to_the_model(start_runtime, api, matter):
    runtime = await start_runtime(unheard_seconds=0.5)
    api.answer_with(STALLED)
    request = pb.RunRequest(turn=pb.Turn(agent="assistant", message="Advise.", scope_ref=matter))
    answer = runtime.stub.Run(request, metadata=runtime.metadata())
    await eventually(lambda: api.requests)
    assert not api.hung_up.is_set()
    answer.cancel()
    await eventually(api.hung_up.is_set)


async def test_only_a_runs_own_person_can_cancel_it(runtime, api, matter):
    api.answer_with(STALLED)
    stream = runtime.stream(matter)
    run_id = await run_id_after_first_text(stream)
    for who in (BOB, RIVAL_ALICE):
        with pytest.raises(NotFound):
            await runtime.cancel(run_id, who)
    [thread] = (await runtime.call("ListThreads")).threads
    assert (thread.active_run_id, api.hung_up.is_set()) == (run_id, False)
    await runtime.cancel(run_id)
    assert (await read_all(stream)).ending == "cancelled"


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

    api.answer_with(reply(text("Hello.")))
    assert (await runtime.turn(matter, thread_id=start.thread_id)).ending == "done"
    assert [each["content"] for each in api.requests[1].results] == [under_way.error_text, waiting.error_text]
