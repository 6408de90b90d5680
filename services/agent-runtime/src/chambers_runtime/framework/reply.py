"""One reply from the model: put together for the history, and relayed to the listener as it arrives."""

from dataclasses import dataclass, field

from chambers.agent.v1 import agent_pb2 as pb
from chambers_runtime.framework.feed import DeltaEncoder, Feed
from chambers_runtime.models.protocol import Json

# The field in which each kind of delta carries its text.
DELTA_TEXT = {"text_delta": "text", "thinking_delta": "thinking", "input_json_delta": "partial_json"}
USAGE_FIELDS = tuple(pb.Usage.DESCRIPTOR.fields_by_name)


@dataclass(frozen=True)
class RawCall:
    """A tool call as the model wrote it. Its arguments may be cut off, so they are still text."""

    id: str
    tool: str
    arguments: str


@dataclass
class _Block:
    content: Json
    encode: DeltaEncoder | None = None
    end: pb.StreamResponse | None = None
    texts: list[str] = field(default_factory=list)


class Reply:
    def __init__(self, step: int, feed: Feed) -> None:
        self._step = step
        self._feed = feed
        self._blocks: dict[int, _Block] = {}
        self.usage: dict[str, int] = {}
        self.stop_reason: str | None = None
        self.is_whole = False

    def take(self, event: Json) -> None:
        """Takes the next stream event. The API adds new kinds over time, so unknown ones are passed over."""
        match event["type"]:
            case "content_block_delta":
                self._extend(self._blocks[event["index"]], event["delta"])
            case "content_block_start":
                index = event["index"]
                self._blocks[index] = self._open(f"{self._step}.{index}", event["content_block"])
            case "content_block_stop":
                self._end(self._blocks[event["index"]])
            case "message_start":
                self._count(event["message"].get("usage"))
            case "message_delta":
                self.stop_reason = event["delta"].get("stop_reason") or self.stop_reason
                self._count(event.get("usage"))
            case "message_stop":
                self.is_whole = True

    def close(self) -> None:
        """Ends any part that the stream left open, so that no client waits for more of it."""
        for block in self._blocks.values():
            self._end(block)

    @property
    def wants_tools(self) -> bool:
        """Arguments that were cut off can still look whole, so only the stop reason lets calls run."""
        return self.is_whole and self.stop_reason == "tool_use" and bool(self.calls())

    def calls(self) -> list[RawCall]:
        return [
            RawCall(block.content["id"], block.content["name"], "".join(block.texts) or "{}")
            for block in self._blocks.values()
            if block.content["type"] == "tool_use"
        ]

    def message(self, inputs: dict[str, Json]) -> Json:
        """The reply as the next request must repeat it, given each call's parsed arguments by id."""
        content: list[Json] = []
        for block in self._blocks.values():
            text = "".join(block.texts)
            match block.content["type"]:
                case "text" if not text.strip():
                    pass  # Models do write blank text blocks, and the API refuses to take them back.
                case "text":
                    content.append({"type": "text", "text": text})
                case "thinking":
                    content.append({**block.content, "thinking": text})
                case "tool_use":
                    content.append({**block.content, "input": inputs[block.content["id"]]})
                case _:
                    content.append(block.content)
        return {"role": "assistant", "content": content}

    def _open(self, part_id: str, content: Json) -> _Block:
        part = pb.Part(id=part_id)
        match content["type"]:
            case "text":
                self._feed.put(pb.StreamResponse(text_start=part))
                return _Block(
                    content,
                    lambda text: pb.StreamResponse(text_delta=pb.Delta(id=part_id, delta=text)),
                    pb.StreamResponse(text_end=part),
                )
            case "thinking":
                self._feed.put(pb.StreamResponse(reasoning_start=part))
                return _Block(
                    content,
                    lambda text: pb.StreamResponse(reasoning_delta=pb.Delta(id=part_id, delta=text)),
                    pb.StreamResponse(reasoning_end=part),
                )
            case "tool_use":
                start = pb.ToolInputStart(tool_call_id=content["id"], tool_name=content["name"])
                self._feed.put(pb.StreamResponse(tool_input_start=start))
                return _Block(
                    content,
                    lambda text: pb.StreamResponse(
                        tool_input_delta=pb.ToolInputDelta(tool_call_id=content["id"], input_text_delta=text)
                    ),
                )
            case _:
                return _Block(content)

    def _extend(self, block: _Block, delta: Json) -> None:
        if (key := DELTA_TEXT.get(delta["type"])) and block.encode:
            if text := delta[key]:
                block.texts.append(text)
                self._feed.put_delta(block.encode, text)
        elif delta["type"] == "signature_delta":
            block.content["signature"] = delta["signature"]

    def _end(self, block: _Block) -> None:
        if block.end is not None:
            self._feed.put(block.end)
            block.end = None

    def _count(self, usage: Json | None) -> None:
        # Counts are running totals, so a later one replaces an earlier one.
        self.usage |= {name: usage[name] for name in USAGE_FIELDS if usage and usage.get(name)}
