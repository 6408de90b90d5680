import asyncio

from chambers.agent.v1 import agent_pb2 as pb
from chambers_runtime.framework.feed import MAX_BACKLOG, Feed

FINISH = pb.StreamResponse(finish=pb.Finish())


def part(part_id: str):
    return lambda text: pb.StreamResponse(text_delta=pb.Delta(id=part_id, delta=text))


async def test_waiting_deltas_are_joined_within_a_part_but_not_across_parts():
    feed, first, second = Feed(), part("1"), part("2")
    for encode, text in [(first, "a"), (first, "b"), (second, "c"), (first, "d")]:
        feed.put_delta(encode, text)
    feed.put(FINISH)
    assert [event async for event in feed] == [first("ab"), second("c"), first("d"), FINISH]


async def test_the_loop_waits_for_a_listener_that_is_far_behind():
    feed = Feed()
    feed.put_delta(part("1"), "x" * (MAX_BACKLOG + 1))

    async def finish():
        await feed.room()
        feed.put(FINISH)

    finishing = asyncio.create_task(finish())
    await asyncio.sleep(0)
    assert not finishing.done()
    assert [event async for event in feed][-1] == FINISH
