"""A thread's messages, as the model is sent them. Each block is written as JSON once, when it is added."""

from collections.abc import Callable, Iterable, Sequence

from pydantic_core import from_json, to_json

from chambers_runtime.models.protocol import Json

USER, ASSISTANT = b"user", b"assistant"

_BYTES_PER_TOKEN = 3
_PICTURE_TOKENS = 1600


class History:
    """Blocks that follow one another in one role make one message, so roles always alternate."""

    def __init__(self, saved: Iterable[bytes] = (), tokens: int = 0) -> None:
        self.messages: list[bytes] = []
        self.tokens = tokens
        """What the model last counted, plus a guess at what has been added since."""
        self._last_role = b""
        self._unsaved: list[bytes] = []
        self._rewritten = False
        for entry in (entry for entries in saved for entry in entries.split(b"\n") if entry):
            role, _, blocks = entry.partition(b" ")
            self._append(role, blocks)

    @property
    def size(self) -> int:
        return sum(map(len, self.messages))

    def has_call(self, call_id: str) -> bool:
        answered = b'"tool_use_id":%s' % to_json(call_id)
        return any(answered in message for message in self.messages)

    def add(self, role: bytes, blocks: Sequence[Json]) -> None:
        if blocks:
            written = to_json(blocks)[1:-1]
            self._append(role, written)
            self._unsaved.append(b"%s %s" % (role, written))
            pictures = [each["source"]["data"] for block in blocks for each in _pictures(block)]
            text = len(written) - sum(map(len, pictures))
            self.tokens += text // _BYTES_PER_TOKEN + len(pictures) * _PICTURE_TOKENS

    def rewrite(self, change: Callable[[list[Json]], list[Json]]) -> None:
        """Loses the prompt cache, so it is rare. Thinking goes too: its signature covers what preceded it."""
        messages = change([from_json(message) for message in self.messages])
        self.messages, self.tokens, self._last_role, self._unsaved, self._rewritten = [], 0, b"", [], True
        for message in messages:
            kept = [each for each in message["content"] if not each["type"].endswith("thinking")]
            self.add(message["role"].encode(), kept)

    def take_unsaved(self) -> tuple[bool, bytes]:
        """Whether the entries are the whole history, and the entries."""
        taken = self._rewritten, b"\n".join(self._unsaved)
        self._rewritten, self._unsaved = False, []
        return taken

    def _append(self, role: bytes, blocks: bytes) -> None:
        if role == self._last_role:
            self.messages[-1] = b"%s,%s]}" % (self.messages[-1][:-2], blocks)
        else:
            self.messages.append(b'{"role":"%s","content":[%s]}' % (role, blocks))
            self._last_role = role


def _pictures(block: Json) -> list[Json]:
    content = block.get("content")
    return [each for each in content if each["type"] == "image"] if isinstance(content, list) else []
