"""Decodes server-sent events, one network read at a time.

The SDK's own decoder builds a Pydantic model for every token. With it, a reply of 4,000 tokens that arrives
in one burst takes nearly twice as long to reach the client.
"""

from pydantic_core import from_json

from chambers_runtime.models.protocol import Json


class EventDecoder:
    def __init__(self) -> None:
        self._unfinished_line = b""
        self._data: list[bytes] = []

    def decode(self, received: bytes) -> list[Json]:
        """Returns the events that these bytes complete. Raises `ValueError` if one is not a JSON object."""
        *lines, self._unfinished_line = (self._unfinished_line + received).split(b"\n")
        events = []
        for line in lines:
            # Each event's JSON repeats its `event:` line as `type`, so only `data:` lines matter.
            if line.startswith(b"data:"):
                self._data.append(line[5:])
            elif self._data and line in (b"", b"\r"):
                event = from_json(b"\n".join(self._data))
                if not isinstance(event, dict) or "type" not in event:
                    raise ValueError("not a Messages API event")
                events.append(event)
                self._data.clear()
        return events
