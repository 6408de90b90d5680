"""The result of a call, as the model and the client are given it."""

from base64 import b64encode
from collections.abc import Sequence

from chambers.agent.v1 import agent_pb2 as pb
from chambers_runtime.framework.tools import ToolResult
from chambers_runtime.models.protocol import Json, text_block
from chambers_vfs.results import Image

STEP_TEXT_BYTES = 240_000
STEP_PICTURES = 20
STEP_PICTURE_BYTES = 8 * 2**20
ALWAYS_SHOWN = 2000

CUT = "\n[Cut short: this step's results are too large together. Ask for the rest in a step of its own.]"


class Room:
    """Bounds one step's results. Compaction cannot shorten the latest step, so it must fit the model."""

    def __init__(self) -> None:
        self._text, self._pictures, self._picture_bytes = STEP_TEXT_BYTES, STEP_PICTURES, STEP_PICTURE_BYTES

    def fit(self, result: ToolResult) -> ToolResult:
        # Half of a surrogate pair can be neither sent nor stored.
        whole = result.text.encode(errors="replace")
        shown = whole[: max(self._text, ALWAYS_SHOWN)]
        self._text -= len(shown)
        images = [image for image in result.images if self._admits(image)]
        text = shown.decode(errors="ignore")
        if len(shown) < len(whole):
            return ToolResult(text + CUT, images, [each for each in result.readings if each.text in text])
        return ToolResult(text + CUT * (len(images) < len(result.images)), images, result.readings)

    def _admits(self, image: Image) -> bool:
        self._pictures -= 1
        self._picture_bytes -= len(image.data)
        return min(self._pictures, self._picture_bytes) >= 0


def result_block(call_id: str, text: str, images: Sequence[Image] = (), *, failed: bool) -> Json:
    # The API refuses blank text in an error, and beside a picture.
    text = text if text.strip() else "(No text.)"
    content = [text_block(text), *map(_image_block, images)] if images else text
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": failed}


def failure_event(call_id: str, why: str) -> pb.StreamResponse:
    return pb.StreamResponse(tool_output_error=pb.ToolOutputError(tool_call_id=call_id, error_text=why))


def _image_block(image: Image) -> Json:
    source = {"type": "base64", "media_type": image.media_type, "data": b64encode(image.data).decode()}
    return {"type": "image", "source": source}
