"""One reply from the model: put together for the history, and relayed to the feed as it arrives."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from chambers.agent.v1 import agent_pb2 as pb
from chambers_runtime.framework.plugins import TextFilter
from chambers_runtime.framework.tools import parse_arguments
from chambers_runtime.models.protocol import DELTA_TEXT, Json, text_block
from chambers_runtime.runs.feed import Feed
from chambers_runtime.runs.parts import CitedText, Part, arguments_part, reasoning_part, text_part

USAGE_FIELDS = tuple(pb.Usage.DESCRIPTOR.fields_by_name)


@dataclass(frozen=True)
class RawCall:
    """A tool call as the model wrote it. Its arguments may be cut off, so they are still text."""

    id: str
    tool: str
    arguments: str


@dataclass(slots=True)
class _Block:
    content: Json
    part: Part | CitedText | None
    """None once it has ended, or if the client is not shown it."""
    texts: list[str] = field(default_factory=list)


class Reply:
    def __init__(
        self,
        step: int,
        feed: Feed,
        text_filter: Callable[[], TextFilter] | None,
        has_call: Callable[[str], bool],
    ) -> None:
        """`has_call` says whether an earlier reply used an id."""
        self._step = step
        self._feed = feed
        self._text_filter = text_filter
        self._has_call = has_call
        self._call_ids: set[str] = set()
        self._blocks: dict[int, _Block] = {}
        self.usage: dict[str, int] = {}
        self.stop_reason: str | None = None
        self.is_whole = False

    def take(self, events: Iterable[Json]) -> None:
        """Takes the next stream events. The API adds new kinds over time, so unknown ones are passed over."""
        for event in events:
            match event["type"]:
                case "content_block_delta":
                    block, delta = self._blocks[event["index"]], event["delta"]
                    if (key := DELTA_TEXT.get(delta["type"])) and block.part:
                        if text := delta[key]:
                            block.texts.append(text)
                            block.part.add(text)
                    elif delta["type"] == "signature_delta":
                        block.content["signature"] = delta["signature"]
                case "content_block_start":
                    index, content = event["index"], event["content_block"]
                    self._blocks[index] = _Block(content, self._open(f"{self._step}.{index}", content))
                case "content_block_stop":
                    _end(self._blocks[event["index"]])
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
            _end(block)

    @property
    def has_begun(self) -> bool:
        return bool(self._blocks)

    @property
    def wants_tools(self) -> bool:
        """Arguments that were cut off can still look whole, so only the stop reason lets calls run."""
        return self.is_whole and self.stop_reason == "tool_use" and bool(self._call_ids)

    def calls(self) -> list[RawCall]:
        return [
            RawCall(block.content["id"], block.content["name"], "".join(block.texts) or "{}")
            for block in self._blocks.values()
            if block.content["type"] == "tool_use"
        ]

    def texts(self) -> list[str]:
        return [block["text"] for block in self.blocks({}) if block["type"] == "text"]

    def without_calls(self) -> list[Json]:
        """What the history keeps of a reply whose calls, if it has any, are not made."""
        if self.stop_reason == "refusal" or not (texts := self.texts()):
            return []
        if self.is_whole and self.stop_reason == "end_turn" and not self._call_ids:
            return list(self.blocks())
        # Thinking that was cut off has no signature.
        return [text_block(text) for text in texts]

    def blocks(self, inputs: Mapping[str, Json] | None = None) -> Iterator[Json]:
        """The reply as the next request must repeat it. `inputs` are the calls' parsed arguments, by id."""
        for block in self._blocks.values():
            text = "".join(block.texts)
            match block.content["type"]:
                case "text" if not text.strip():
                    pass  # Models do write blank text blocks, and the API refuses to take them back.
                case "text":
                    yield text_block(text)
                case "thinking":
                    yield {**block.content, "thinking": text}
                case "tool_use":
                    given = parse_arguments(text, {}) if inputs is None else inputs.get(block.content["id"])
                    yield {**block.content, "input": given or {}}
                case _:
                    yield block.content

    def _open(self, part_id: str, content: Json) -> Part | CitedText | None:
        match content["type"]:
            case "text" if self._text_filter:
                return CitedText(self._feed, part_id, self._text_filter())
            case "text":
                return text_part(self._feed, part_id)
            case "thinking":
                return reasoning_part(self._feed, part_id)
            case "tool_use":
                content["id"] = self._unused(content["id"])
                return arguments_part(self._feed, content["id"], content["name"])
        return None

    def _unused(self, call_id: str) -> str:
        """Approvals and writes go by a call's id, and a server other than Anthropic's may repeat one."""
        unused, number = call_id, 0
        while unused in self._call_ids or self._has_call(unused):
            unused = f"{call_id}_{self._step}_{(number := number + 1)}"
        self._call_ids.add(unused)
        return unused

    def _count(self, usage: Json | None) -> None:
        # Counts are running totals, so a later one replaces an earlier one.
        self.usage |= {name: usage[name] for name in USAGE_FIELDS if usage and usage.get(name)}


def _end(block: _Block) -> None:
    if block.part:
        block.part.end()
        block.part = None
