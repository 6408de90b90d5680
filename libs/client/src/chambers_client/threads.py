"""The client for the caller's conversations with agents. Get it as `Chambers.threads`."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from chambers.agent.v1 import agent_pb2 as pb
from chambers.agent.v1.agent_pb2_grpc import AgentServiceStub
from chambers_client.connection import Connection
from chambers_client.results import ProtoModel
from chambers_core.validation import check_filters


class ThreadSummary(ProtoModel, frozen=True):
    id: str
    """What a run's `thread` takes."""
    agent: str
    scope_ref: str
    title: str
    update_time: datetime
    active_run_id: str
    """The run that is in progress or awaits approval, if there is one."""


@dataclass(frozen=True)
class HistoryMessage:
    id: str
    role: Literal["user", "assistant"]
    text: str
    attachments: Sequence[str]
    events: Sequence[pb.StreamResponse]
    """A reply as it was streamed, with its tool calls and citations."""


class Threads:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._stub = AgentServiceStub(connection.runtime.channel)

    async def list(
        self, *, agent: str | None = None, scope: object = None, query: str = ""
    ) -> Sequence[ThreadSummary]:
        """The caller's threads, the latest first. All the words of `query` must have been said in each."""
        filters = check_filters(agent=agent, scope=scope)
        fields = {"agent": agent, "scope_ref": filters.get("scope"), "query": query}
        pages = self._connection.page_runtime(self._stub.ListThreads, pb.ListThreadsRequest, **fields)
        return [ThreadSummary.from_proto(each) async for page in pages for each in page.threads]

    async def messages(self, thread_id: str) -> Sequence[HistoryMessage]:
        """Each turn and then its reply, oldest first."""
        messages: dict[str, pb.ThreadMessage] = {}
        pages = self._connection.page_runtime(self._stub.GetThread, pb.GetThreadRequest, thread_id=thread_id)
        async for page in pages:
            for each in page.messages:
                # A long reply continues on the next page, under the same id.
                messages.setdefault(each.id, pb.ThreadMessage()).MergeFrom(each)
        return [_read_message(each) for each in messages.values()]


def _read_message(message: pb.ThreadMessage) -> HistoryMessage:
    if message.HasField("user"):
        return HistoryMessage(message.id, "user", message.user.message, list(message.user.attachments), [])
    events, segments = list(message.assistant.events), dict[str, list[str]]()
    for event in events:
        if event.HasField("text_delta"):
            segments.setdefault(event.text_delta.id, []).append(event.text_delta.delta)
    return HistoryMessage(message.id, "assistant", "\n\n".join(map("".join, segments.values())), [], events)
