import asyncio

from hypothesis import given
from hypothesis import strategies as st

from chambers.agent.v1 import agent_pb2 as pb
from chambers_runtime.runs import feed as feeds
from chambers_runtime.runs.feed import KEPT_BYTES, Feed, unseen
from chambers_runtime.runs.parts import arguments_part, text_part
from tests.support.runtime import Events

PARTS = st.lists(st.lists(st.text("a§😀 ", min_size=1, max_size=4), max_size=4), min_size=1, max_size=3)


def write(feed: Feed, parts: list[list[str]]) -> None:
    for number, deltas in enumerate(parts):
        part = text_part(feed, str(number))
        for delta in deltas:
            part.add(delta)
        part.end()


def test_waiting_deltas_are_joined_within_a_part_but_not_across_parts():
    write(feed := Feed(), [["a", "b"], ["c"]])
    assert Events(feed.after(0)).of("text_delta") == [
        pb.Delta(id="0", delta="ab"),
        pb.Delta(id="1", delta="c"),
    ]


async def test_words_wake_a_listener_at_once_and_other_events_wait_for_company(monkeypatch):
    monkeypatch.setattr(feeds, "LINGER_SECONDS", 0)
    listener = (feed := Feed()).changed()
    arguments_part(feed, "call", "read").add("{}")
    up_to_date = feed.changed()
    assert not listener.done()
    await asyncio.wait_for(listener, 60)
    assert not up_to_date.done()
    text_part(feed, "0").add("Settle.")
    assert up_to_date.done()


@given(PARTS)
def test_memory_and_the_database_agree_on_what_follows_every_position(parts):
    write(feed := Feed(), parts)
    # What each position stands for: a part's start, each of its characters, and its end.
    units = [unit for deltas in parts for unit in ["", *"".join(deltas), ""]]
    saved = pb.Reply(events=feed.after(0)).SerializeToString()
    for position in range(feed.position + 1):
        later = [event for event in pb.Reply.FromString(saved).events if event.position > position]
        assert feed.after(position) == unseen(later, position)
        assert Events(feed.after(position)).text == "".join(units[position:])


def test_only_what_is_saved_is_forgotten():
    write(feed := Feed(), [["x" * KEPT_BYTES]] * 2)
    saved = feed.position
    write(feed, [["y" * KEPT_BYTES * 2]])
    feed.forget(saved)
    assert feed.after(saved - 1) is None
    assert Events(feed.after(saved)).text == "y" * KEPT_BYTES * 2
