import pytest

from chambers_runtime.models.claude import EventDecoder

STREAM = (
    ': a comment\n\nevent: ping\ndata: {"type": "ping"}\n\n'
    'event: delta\r\ndata: {"type": "delta",\r\ndata:"text": "§ 8\u2028😀"}\r\n\r\n'
).encode()


def test_events_are_the_same_wherever_the_network_splits_them():
    for at in range(len(STREAM)):
        decoder = EventDecoder()
        events = decoder.decode(STREAM[:at]) + decoder.decode(STREAM[at:])
        assert events == [{"type": "ping"}, {"type": "delta", "text": "§ 8\u2028😀"}]


@pytest.mark.parametrize("data", [b"[DONE]", b"[]", b'{"choices": []}'])
def test_another_apis_stream_is_refused(data):
    with pytest.raises(ValueError, match=r"expected value|not a Messages API event"):
        EventDecoder().decode(b"data: " + data + b"\n\n")
