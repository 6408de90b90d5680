from hypothesis import given
from hypothesis import strategies as st

from chambers.agent.v1 import agent_pb2 as pb
from chambers_runtime.runs.events import BUFFER_BYTES, EventBuffer, trim_first_delta
from chambers_runtime.runs.reply import start_arguments, start_text
from tests.support.runtime import Events

PARTS = st.lists(st.lists(st.text("a§😀 ", min_size=1, max_size=4), max_size=4), min_size=1, max_size=3)


def write(buffer: EventBuffer, parts: list[list[str]]) -> None:
    for number, deltas in enumerate(parts):
        part = start_text(buffer, str(number))
        for delta in deltas:
            part.add(delta)
        part.end()


def test_waiting_deltas_are_joined_within_a_part_but_not_across_parts():
    write(buffer := EventBuffer(), [["a", "b"], ["c"]])
    assert Events(buffer.after(0)).of("text_delta") == [
        pb.Delta(id="0", delta="ab"),
        pb.Delta(id="1", delta="c"),
    ]


async def test_every_event_wakes_a_listener_at_once():
    started = (buffer := EventBuffer()).wait()
    arguments = start_arguments(buffer, "call", "read")
    assert started.done()
    for part in (arguments, start_text(buffer, "0")):
        up_to_date = buffer.wait()
        assert not up_to_date.done()
        part.add("{}")
        assert up_to_date.done()


@given(PARTS)
def test_memory_and_the_database_agree_on_what_follows_every_position(parts):
    write(buffer := EventBuffer(), parts)
    # What each position represents: a part's start, each of its characters, and its end.
    units = [unit for deltas in parts for unit in ["", *"".join(deltas), ""]]
    saved = pb.Reply(events=buffer.after(0)).SerializeToString()
    for position in range(buffer.position + 1):
        later = [event for event in pb.Reply.FromString(saved).events if event.position > position]
        assert buffer.after(position) == trim_first_delta(later, position)
        assert Events(buffer.after(position)).text == "".join(units[position:])


def test_only_what_is_saved_is_evicted():
    write(buffer := EventBuffer(), [["x" * BUFFER_BYTES]] * 2)
    saved = buffer.position
    write(buffer, [["y" * BUFFER_BYTES * 2]])
    buffer.evict(saved)
    assert buffer.after(saved - 1) is None
    assert Events(buffer.after(saved)).text == "y" * BUFFER_BYTES * 2
