"""Combines a run's events into the single response of the `Run` call."""

from chambers.agent.v1 import agent_pb2 as pb


class RunSummary:
    def __init__(self) -> None:
        self._events: list[pb.StreamResponse] = []

    def add(self, event: pb.StreamResponse) -> None:
        if event.HasField("data_rewind"):
            self._events = [each for each in self._events if each.position <= event.data_rewind.position]
        elif not event.HasField("data_heartbeat"):
            self._events.append(event)

    def response(self) -> pb.RunResponse:
        response = pb.RunResponse()
        parts: dict[str, list[str]] = {}
        calls: dict[str, pb.ToolInputAvailable] = {}
        approvals: dict[str, str] = {}
        for event in self._events:
            response.position = event.position
            match event.WhichOneof("chunk"):
                case "text_delta":
                    parts.setdefault(event.text_delta.id, []).append(event.text_delta.delta)
                case "start":
                    response.start.CopyFrom(event.start)
                case "source_document":
                    parts.setdefault(event.source_document.text_id, [])
                    response.citations.append(event.source_document)
                case "tool_input_available":
                    calls[event.tool_input_available.tool_call_id] = event.tool_input_available
                case "tool_approval_request":
                    request = event.tool_approval_request
                    approvals[request.tool_call_id] = request.approval_id
                case "tool_output_available" | "tool_output_error" | "tool_output_denied" as kind:
                    approvals.pop(getattr(event, kind).tool_call_id, None)
                case "data_output":
                    response.output_json = event.data_output.output_json
                case "error":
                    response.error_text = event.error.error_text
                case "finish":
                    response.finish.CopyFrom(event.finish)
        for call, approval in approvals.items():
            response.approvals.add(approval_id=approval, call=calls.get(call))
        _join_text(parts, response)
        return response


def _join_text(parts: dict[str, list[str]], response: pb.RunResponse) -> None:
    """Joins the text parts, and makes each citation's offset relative to the joined text."""
    for part, deltas in parts.items():
        whole = "".join(deltas)
        text, trimmed = whole.strip(), len(whole) - len(whole.lstrip())
        response.text += "\n\n" if response.text and text else ""
        for citation in response.citations:
            if citation.text_id == part:
                citation.offset = len(response.text) + min(max(citation.offset - trimmed, 0), len(text))
                citation.text_id = ""
        response.text += text
