"""What Lawrence did in a scenario, and what a check is."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from chambers.agent.v1 import agent_pb2 as pb
from chambers_cli.eval.draft import Paragraph, Revision, accepted, aligned
from chambers_client import Result
from chambers_docedit.engine.document import Document
from chambers_docedit.engine.model.document import EditableDocument

Json = dict[str, Any]


class Exchange(NamedTuple):
    tool: str
    arguments: Json
    output: str | None
    """None if the call failed."""


def exchanges_in(events: Iterable[pb.StreamResponse]) -> Iterator[Exchange]:
    asked: dict[str, tuple[str, Json]] = {}
    for event in events:
        match event.WhichOneof("chunk"):
            case "tool_input_available":
                call = event.tool_input_available
                asked[call.tool_call_id] = call.tool_name, json.loads(call.input_json)
            case "tool_output_available":
                answer = event.tool_output_available
                yield Exchange(*asked[answer.tool_call_id], answer.output)
            case "tool_output_error" | "tool_input_error":
                yield Exchange("", {}, None)


@dataclass(frozen=True)
class Work:
    result: Result[Any]
    exchanges: Sequence[Exchange]
    path: str
    original: bytes
    redline: bytes
    """The document after the run, as the other side would get it."""
    made: Mapping[str, str]
    """All else that the run created or changed, as it reads now, by path."""

    @cached_property
    def before(self) -> list[Paragraph]:
        return accepted(self.original)

    @cached_property
    def after(self) -> list[Paragraph]:
        return accepted(self.redline)

    @cached_property
    def revisions(self) -> list[Revision]:
        return list(aligned(self.before, self.after))

    @cached_property
    def received(self) -> EditableDocument:
        """The original, with its changes pending."""
        return Document(self.original)._tree

    @cached_property
    def sent(self) -> EditableDocument:
        """The redline, with its changes pending."""
        return Document(self.redline)._tree

    @cached_property
    def commands(self) -> list[tuple[Json, Json]]:
        """Each that was sent to the document in earnest, with its result."""
        return [
            pair
            for tool, arguments, output in self.exchanges
            if tool == "edit" and output and arguments["path"] == self.path
            if not arguments["body"].get("dry_run")
            for pair in zip(arguments["body"]["commands"], json.loads(output)["results"], strict=True)
        ]

    @property
    def applied(self) -> list[Json]:
        return [command for command, result in self.commands if result["status"] == "applied"]


class Check(NamedTuple):
    name: str
    fault: Callable[[Work], str]
    """Says what is wrong, or nothing."""
