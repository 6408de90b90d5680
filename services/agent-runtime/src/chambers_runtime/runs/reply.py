"""One reply from the model. It is assembled for the history, and sent to listeners as it arrives."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import unquote

from chambers.agent.v1 import agent_pb2 as pb
from chambers_runtime.citations.parser import CitationParser, ParsedCitation
from chambers_runtime.citations.verifier import CitationVerifier
from chambers_runtime.framework.tools import parse_arguments
from chambers_runtime.models.protocol import Json, text_block
from chambers_runtime.runs.events import DeltaEncoder, EventBuffer, tool_input_error_event

_REPLY_INCOMPLETE = "The reply ended early, so this call was not made."
_DELTA_TEXT_FIELDS = {"text_delta": "text", "thinking_delta": "thinking", "input_json_delta": "partial_json"}


@dataclass(frozen=True)
class RawCall:
    """A tool call as the model wrote it. Its arguments may be cut off, so they are still text."""

    id: str
    tool: str
    arguments: str


@dataclass(slots=True)
class _ContentBlock:
    content: Json
    part: "_Part | None"
    """None once the block has ended, or if clients are not shown it."""
    texts: list[str] = field(default_factory=list)

    def end(self) -> None:
        if self.part:
            self.part.end()
            self.part = None


class ModelReply:
    def __init__(
        self,
        step: int,
        buffer: EventBuffer,
        verifier: CitationVerifier | None,
        is_call_id_used: Callable[[str], bool],
    ) -> None:
        self._step = step
        self._buffer = buffer
        self._verifier = verifier
        self._is_call_id_used = is_call_id_used
        self._call_ids: set[str] = set()
        self._blocks: dict[int, _ContentBlock] = {}
        self._part_count = 0
        self.is_complete = False
        # `ModelCaller` sets these when an attempt ends.
        self.usage: dict[str, int] = {}
        self.stop_reason: str | None = None
        self.request_id = ""

    def discard(self) -> None:
        """Forgets what has arrived, so that another attempt can fill this reply."""
        self.decline_calls()
        self._blocks, self.usage, self.stop_reason, self.is_complete = {}, {}, None, False
        self.request_id = ""

    def decline_calls(self) -> None:
        """Tells listeners that the reply's calls will not be made."""
        for call in self.calls():
            self._buffer.put(tool_input_error_event(call.id, call.tool, call.arguments, _REPLY_INCOMPLETE))

    def add_events(self, events: Iterable[Json]) -> None:
        """Handles the API's next stream events. It adds new kinds over time, so unknown ones are ignored."""
        for event in events:
            match event["type"]:
                case "content_block_delta":
                    block, delta = self._blocks[event["index"]], event["delta"]
                    if (key := _DELTA_TEXT_FIELDS.get(delta["type"])) and block.part:
                        if text := delta[key]:
                            block.texts.append(text)
                            block.part.add(text)
                    elif delta["type"] == "signature_delta":
                        block.content["signature"] = delta["signature"]
                case "content_block_start":
                    index, content = event["index"], event["content_block"]
                    part = self._start_part(f"{self._step}.{self._part_count}", content)
                    self._part_count += 1
                    self._blocks[index] = _ContentBlock(content, part)
                case "content_block_stop":
                    self._blocks[event["index"]].end()
                case "message_stop":
                    self.is_complete = True

    def close(self) -> None:
        """Ends any part that the stream left open, so that no client waits for more of it."""
        for block in self._blocks.values():
            block.end()

    @property
    def has_begun(self) -> bool:
        return bool(self._blocks)

    @property
    def wants_tools(self) -> bool:
        """Arguments that were cut off can still look complete, so only the stop reason lets calls run."""
        return self.is_complete and self.stop_reason == "tool_use" and bool(self._call_ids)

    def calls(self) -> list[RawCall]:
        return [
            RawCall(block.content["id"], block.content["name"], "".join(block.texts) or "{}")
            for block in self._blocks.values()
            if block.content["type"] == "tool_use"
        ]

    def texts(self) -> list[str]:
        return [block["text"] for block in self.blocks({}) if block["type"] == "text"]

    def blocks(self, inputs: Mapping[str, Json] | None = None) -> Iterator[Json]:
        """Yields the reply as the next request must repeat it. `inputs` are parsed arguments by call id."""
        for block in self._blocks.values():
            text = "".join(block.texts)
            match block.content["type"]:
                case "text" if not text.strip():
                    pass  # Models do write blank text blocks, but the API refuses them in a request.
                case "text":
                    yield text_block(text)
                case "thinking":
                    yield {**block.content, "thinking": text}
                case "tool_use":
                    given = parse_arguments(text, {}) if inputs is None else inputs.get(block.content["id"])
                    yield {**block.content, "input": given or {}}
                case _:
                    yield block.content

    def blocks_without_calls(self) -> list[Json]:
        """Returns what the history keeps of a reply whose calls, if it has any, are not made."""
        if self.stop_reason == "refusal" or not (texts := self.texts()):
            return []
        if self.is_complete and self.stop_reason == "end_turn" and not self._call_ids:
            return list(self.blocks())
        # Thinking that was cut off has no signature.
        return [text_block(text) for text in texts]

    def _start_part(self, part_id: str, content: Json) -> "_Part | None":
        match content["type"]:
            case "text" if self._verifier:
                return _CitedTextPart(self._buffer, part_id, self._verifier)
            case "text":
                return start_text(self._buffer, part_id)
            case "thinking":
                return _ThinkingPart(self._buffer, part_id)
            case "tool_use":
                content["id"] = self._make_unique(content["id"])
                return start_arguments(self._buffer, content["id"], content["name"])
        return None

    def _make_unique(self, call_id: str) -> str:
        """Approvals and writes are keyed by call id, and a server other than Anthropic's may repeat one."""
        unique, number = call_id, 0
        while unique in self._call_ids or self._is_call_id_used(unique):
            unique = f"{call_id}_{self._step}_{(number := number + 1)}"
        self._call_ids.add(unique)
        return unique


class StreamPart:
    """One block of text, thinking or arguments as clients get it: a start event, deltas and an end event."""

    def __init__(
        self,
        buffer: EventBuffer,
        start: pb.StreamResponse,
        encode: DeltaEncoder,
        end: pb.StreamResponse | None,
    ) -> None:
        buffer.put(start)
        self.add = partial(buffer.put_delta, encode)
        self._buffer = buffer
        self._end = end

    def end(self) -> None:
        if self._end is not None:
            self._buffer.put(self._end)


class _ThinkingPart:
    """Starts with its first text. Thinking whose summary was not asked for has none, and so is not shown."""

    def __init__(self, buffer: EventBuffer, part_id: str) -> None:
        self._start = partial(start_reasoning, buffer, part_id)
        self._part: StreamPart | None = None

    def add(self, text: str) -> None:
        self._part = self._part or self._start()
        self._part.add(text)

    def end(self) -> None:
        if self._part:
            self._part.end()


class _CitedTextPart:
    """A text part whose citations are taken out of the text and sent as events of their own."""

    def __init__(self, buffer: EventBuffer, part_id: str, verifier: CitationVerifier) -> None:
        self._buffer = buffer
        self._id = part_id
        self._verifier = verifier
        self._parser = CitationParser()
        self._part = start_text(buffer, part_id)
        self._length = 0
        self._citations = 0

    def add(self, text: str) -> None:
        for item in self._parser.feed(text):
            if isinstance(item, ParsedCitation):
                self._add_citation(item)
            else:
                self._length += len(item)
                self._part.add(item)

    def end(self) -> None:
        if remainder := self._parser.close():
            self._part.add(remainder)
        self._part.end()

    def _add_citation(self, citation: ParsedCitation) -> None:
        self._citations += 1
        source = pb.SourceDocument(**citation._asdict())
        if match := self._verifier.find(citation):
            source.verified, source.recognised = True, match.recognised
        source.title = unquote(citation.path.rpartition("/")[2]) or citation.path
        source.source_id, source.media_type = f"{self._id}.{self._citations}", "text/plain"
        source.text_id, source.offset = self._id, self._length
        self._buffer.put(pb.StreamResponse(source_document=source))


_Part = StreamPart | _ThinkingPart | _CitedTextPart


def start_text(buffer: EventBuffer, part_id: str) -> StreamPart:
    def encode(text: str, position: int) -> pb.StreamResponse:
        return pb.StreamResponse(position=position, text_delta=pb.Delta(id=part_id, delta=text))

    part = pb.Part(id=part_id)
    return StreamPart(buffer, pb.StreamResponse(text_start=part), encode, pb.StreamResponse(text_end=part))


def start_reasoning(buffer: EventBuffer, part_id: str) -> StreamPart:
    def encode(text: str, position: int) -> pb.StreamResponse:
        return pb.StreamResponse(position=position, reasoning_delta=pb.Delta(id=part_id, delta=text))

    part = pb.Part(id=part_id)
    start, end = pb.StreamResponse(reasoning_start=part), pb.StreamResponse(reasoning_end=part)
    return StreamPart(buffer, start, encode, end)


def start_arguments(buffer: EventBuffer, call_id: str, tool: str) -> StreamPart:
    def encode(text: str, position: int) -> pb.StreamResponse:
        delta = pb.ToolInputDelta(tool_call_id=call_id, input_text_delta=text)
        return pb.StreamResponse(position=position, tool_input_delta=delta)

    start = pb.ToolInputStart(tool_call_id=call_id, tool_name=tool)
    return StreamPart(buffer, pb.StreamResponse(tool_input_start=start), encode, None)
