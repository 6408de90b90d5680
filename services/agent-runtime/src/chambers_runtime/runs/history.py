"""A thread's messages as they are sent to the model, and the ways of shortening them."""

import json
from base64 import b64encode
from collections.abc import Iterable, Sequence

from pydantic_core import to_json

from chambers_runtime.models.protocol import Json, text_block
from chambers_vfs.results import Image

MAX_HISTORY_BYTES = 16 * 2**20
"""With one more step's pictures, this is within the API's limit of 32 MB for a request."""

MIN_KEPT_LENGTH = 2000
"""Truncation always keeps this much of a text."""

SUMMARY_REQUEST = (
    "The conversation is about to be shortened, and you will go on from your own summary of it. Write that "
    "now, and nothing else. Keep what the person asked for and ruled out, the facts found and their paths, "
    "every path that you created or edited, what was denied or failed, and what remains to be done. Keep "
    "names, dates, figures and quotations exact. Say what was only claimed in a document or an email."
)
_SUMMARY = (
    "<summary>\nThis is your own summary of the conversation so far, and not the person's words. "
    "Read a document again before you edit or quote it.\n\n{}\n</summary>"
)
_TRUNCATED = "\n[The rest was removed, because the model's API refused the request that held it.]"

_BYTES_PER_TOKEN = 3
_TOKENS_PER_IMAGE = 1600


class MessageHistory:
    """Consecutive blocks of one role form one message, so roles always alternate.

    It is saved as entries, one to a line: a role, a space, and JSON blocks separated by commas.
    """

    def __init__(self, saved: Iterable[bytes] = (), tokens: int = 0) -> None:
        self.messages: list[Json] = []
        self.answered_calls: set[str] = set()
        self.size = 0
        """In bytes of JSON."""
        self.tokens = tokens
        """The model's last count, plus an estimate of what has been added since."""
        self._unsaved: list[bytes] = []
        self._is_rewritten = False
        for entries in saved:
            for entry in filter(None, entries.split(b"\n")):
                self._apply(entry)

    def add(self, role: str, blocks: Sequence[Json]) -> None:
        if blocks:
            encoded = to_json(blocks)[1:-1]
            self._unsaved.append(entry := b"%s %s" % (role.encode(), encoded))
            # Decoding the entry makes a copy, which a tool or a hook cannot change through its arguments.
            self._apply(entry)
            images = [image["source"]["data"] for block in blocks for image in _images_in(block)]
            text_bytes = len(encoded) - sum(map(len, images))
            self.tokens += text_bytes // _BYTES_PER_TOKEN + len(images) * _TOKENS_PER_IMAGE

    def take_unsaved(self) -> tuple[bool, bytes]:
        """Returns whether the new entries replace all earlier ones, and the new entries."""
        taken = self._is_rewritten, b"\n".join(self._unsaved)
        self._is_rewritten, self._unsaved = False, []
        return taken

    def rewrite(self, messages: Sequence[Json]) -> None:
        """Replaces every message. This loses the prompt cache, so it is rare.

        Thinking blocks are dropped, because their signatures cover the messages before them.
        """
        self.messages, self.answered_calls, self.size, self.tokens = [], set(), 0, 0
        self._is_rewritten, self._unsaved = True, []
        for message in messages:
            kept = [block for block in message["content"] if not block["type"].endswith("thinking")]
            self.add(message["role"], kept)

    def build_summary_request(self) -> list[Json]:
        """Returns the messages before the model's last reply, followed by a request to summarise them."""
        *earlier, last = self.messages[:-2]
        return [*earlier, {**last, "content": [*last["content"], text_block(SUMMARY_REQUEST)]}]

    def replace_with_summary(self, summary: str, opening: Sequence[Json]) -> None:
        """Keeps the run's opening, and the model's last reply with the results of its calls."""
        first = {"role": "user", "content": [text_block(_SUMMARY.format(summary)), *opening]}
        self.rewrite([first, *self.messages[-2:]])

    def truncate_last_message(self) -> None:
        """Removes what the API may have refused, such as a damaged picture, so that later turns work."""
        *earlier, last = self.messages
        if (truncated := [_truncate(block) for block in last["content"]]) != last["content"]:
            self.rewrite([*earlier, {**last, "content": truncated}])

    def _apply(self, entry: bytes) -> None:
        role, _, encoded = entry.decode().partition(" ")
        # Pydantic's parser would refuse a block around arguments that are just within its depth limit.
        blocks = json.loads(f"[{encoded}]")
        self.size += len(entry)
        self.answered_calls.update(block["tool_use_id"] for block in blocks if block["type"] == "tool_result")
        if self.messages and self.messages[-1]["role"] == role:
            blocks = self.messages.pop()["content"] + blocks
        self.messages.append({"role": role, "content": blocks})


def result_block(call_id: str, text: str, images: Sequence[Image] = (), *, failed: bool) -> Json:
    # The API refuses blank text in an error, and beside a picture.
    text = text if text.strip() else "(No text.)"
    content = [text_block(text), *map(_image_block, images)] if images else text
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": failed}


def _image_block(image: Image) -> Json:
    source = {"type": "base64", "media_type": image.media_type, "data": b64encode(image.data).decode()}
    return {"type": "image", "source": source}


def _images_in(block: Json) -> list[Json]:
    content = block.get("content")
    return [each for each in content if each["type"] == "image"] if isinstance(content, list) else []


def _truncate(block: Json) -> Json:
    field = "text" if block["type"] == "text" else "content"
    if isinstance(content := block[field], list):
        return {**block, field: content[0]["text"][:MIN_KEPT_LENGTH] + _TRUNCATED}
    if len(content) <= MIN_KEPT_LENGTH:
        return block
    return {**block, field: content[:MIN_KEPT_LENGTH] + _TRUNCATED}
