"""A run's events, folded into the one response that `Run` gives."""

from chambers.agent.v1 import agent_pb2 as pb


class RunSummary:
    def __init__(self) -> None:
        self._response = pb.RunResponse()
        self._parts: dict[str, list[str]] = {}

    def take(self, event: pb.StreamResponse) -> None:
        match event.WhichOneof("chunk"):
            case "start":
                self._response.start.CopyFrom(event.start)
            case "text_delta":
                self._parts.setdefault(event.text_delta.id, []).append(event.text_delta.delta)
            case "error":
                self._response.error_text = event.error.error_text
            case "finish":
                self._response.finish.CopyFrom(event.finish)

    def response(self) -> pb.RunResponse:
        texts = ("".join(part).strip() for part in self._parts.values())
        self._response.text = "\n\n".join(filter(None, texts))
        return self._response
