"""A stretch of text, thinking or arguments, as the client is sent it."""

from functools import partial

from chambers.agent.v1 import agent_pb2 as pb
from chambers_runtime.framework.plugins import TextFilter
from chambers_runtime.runs.feed import DeltaEncoder, Feed


class Part:
    def __init__(
        self, feed: Feed, start: pb.StreamResponse, encode: DeltaEncoder, end: pb.StreamResponse | None
    ) -> None:
        feed.put(start)
        self.add = partial(feed.put_delta, encode, not start.HasField("tool_input_start"))
        self._feed = feed
        self._end = end

    def end(self) -> None:
        if self._end is not None:
            self._feed.put(self._end)


class CitedText:
    def __init__(self, feed: Feed, part_id: str, text_filter: TextFilter) -> None:
        self._feed = feed
        self._id = part_id
        self._filter = text_filter
        self._part = text_part(feed, part_id)
        self._length = 0
        self._citations = 0

    def add(self, text: str) -> None:
        for piece in self._filter.feed(text):
            if not isinstance(piece, str):
                self._cite(piece)
            elif piece:
                self._length += len(piece)
                self._part.add(piece)

    def end(self) -> None:
        if held := self._filter.close():
            self._part.add(held)
        self._part.end()

    def _cite(self, citation: pb.SourceDocument) -> None:
        self._citations += 1
        citation.source_id = f"{self._id}.{self._citations}"
        citation.media_type, citation.title = "text/plain", citation.title or citation.path
        citation.text_id, citation.offset = self._id, self._length
        self._feed.put(pb.StreamResponse(source_document=citation))


def text_part(feed: Feed, part_id: str) -> Part:
    def encode(text: str, position: int) -> pb.StreamResponse:
        return pb.StreamResponse(position=position, text_delta=pb.Delta(id=part_id, delta=text))

    part = pb.Part(id=part_id)
    return Part(feed, pb.StreamResponse(text_start=part), encode, pb.StreamResponse(text_end=part))


def reasoning_part(feed: Feed, part_id: str) -> Part:
    def encode(text: str, position: int) -> pb.StreamResponse:
        return pb.StreamResponse(position=position, reasoning_delta=pb.Delta(id=part_id, delta=text))

    part = pb.Part(id=part_id)
    return Part(feed, pb.StreamResponse(reasoning_start=part), encode, pb.StreamResponse(reasoning_end=part))


def arguments_part(feed: Feed, call_id: str, tool: str) -> Part:
    def encode(text: str, position: int) -> pb.StreamResponse:
        delta = pb.ToolInputDelta(tool_call_id=call_id, input_text_delta=text)
        return pb.StreamResponse(position=position, tool_input_delta=delta)

    start = pb.ToolInputStart(tool_call_id=call_id, tool_name=tool)
    return Part(feed, pb.StreamResponse(tool_input_start=start), encode, None)
