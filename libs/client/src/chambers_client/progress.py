"""How far a streamed run has come."""

from dataclasses import dataclass, field

from chambers.agent.v1 import agent_pb2 as pb


@dataclass
class Progress:
    id: str
    waiting: list[pb.PendingApproval] = field(default_factory=list)
    _calls: dict[str, pb.ToolInputAvailable] = field(default_factory=dict)

    def take(self, event: pb.StreamResponse) -> pb.AttachRequest:
        """Gives the request that would go on from here."""
        match event.WhichOneof("chunk"):
            case "start":
                self.id = event.start.run_id
            case "start_step":
                self._calls.clear()
                self.waiting.clear()
            case "tool_input_available":
                self._calls[event.tool_input_available.tool_call_id] = event.tool_input_available
            case "tool_approval_request":
                asked = event.tool_approval_request
                call = self._calls[asked.tool_call_id]
                self.waiting.append(pb.PendingApproval(approval_id=asked.approval_id, call=call))
        return pb.AttachRequest(run_id=self.id, after=event.position, bundled=True)
