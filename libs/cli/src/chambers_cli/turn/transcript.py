"""A run's events, printed as they arrive."""

import json
from collections import Counter
from collections.abc import Callable

from rich.console import Console

from chambers.agent.v1 import agent_pb2 as pb
from chambers_cli.screen import CONTROL_CODES


class Transcript:
    def __init__(self, console: Console, explain: Callable[[str], str]) -> None:
        self._console = console
        self._explain = explain
        self._edits: dict[str, bool] = {}
        """By call, whether each edit of a document is a dry run."""
        self._cited: list[pb.SourceDocument] = []
        self._line_is_open = False

    def ask(self, instruction: str) -> None:
        self._line("You", "bold")
        self._console.print(f"{instruction}\n")

    def show(self, event: pb.StreamResponse) -> None:
        match event.WhichOneof("chunk"):
            case "start":
                self._line(f"{event.start.agent_name} ({event.start.model})", "bold")
            case "text_delta":
                self._write(event.text_delta.delta)
            case "text_end":
                self._end_line()
            case "tool_input_start":
                # At once, since a long batch of edits takes a model a minute to write.
                self._line(f"  > {event.tool_input_start.tool_name}", "dim")
            case "tool_input_available" if event.tool_input_available.tool_name == "edit":
                match json.loads(event.tool_input_available.input_json):
                    case {"path": str(path), "body": dict(body)} if path.startswith("documents://"):
                        self._edits[event.tool_input_available.tool_call_id] = bool(body.get("dry_run"))
            case "tool_output_available" if event.tool_output_available.tool_call_id in self._edits:
                output = event.tool_output_available
                trial = " (a dry run, so nothing changed)" * self._edits[output.tool_call_id]
                self._line(f"    {_tally(output.output)}{trial}", "dim")
            case "tool_input_error":
                self._line(f"    {event.tool_input_error.error_text}", "yellow")
            case "tool_output_error":
                self._line(f"    {self._explain(event.tool_output_error.error_text)}", "yellow")
            case "tool_output_denied":
                self._line("    denied", "yellow")
            case "source_document":
                self._cited.append(source := event.source_document)
                self._write(
                    f"[{len(self._cited)}{'' if source.verified else ', unverified'}]", _style(source)
                )
            case "data_output":
                self._line(
                    json.dumps(json.loads(event.data_output.output_json), indent=2, ensure_ascii=False)
                )
            case "data_rewind":
                self._line("(The runtime was restarted, so the last part is done again.)", "yellow")
            case "finish" if self._cited:
                self._footnotes()

    def _footnotes(self) -> None:
        self._line("")
        for number, source in enumerate(self._cited, 1):
            place = "#".join(filter(None, (source.path, source.anchor)))
            verdict = "verified" if source.verified else "UNVERIFIED"
            self._line(f"[{number}] {verdict}: “{' '.join(source.quote.split())}” {place}", _style(source))

    def _line(self, text: str, style: str | None = None) -> None:
        self._end_line()
        self._write(f"{text}\n", style)

    def _end_line(self) -> None:
        if self._line_is_open:
            self._write("\n")

    def _write(self, text: str, style: str | None = None) -> None:
        # A model repeats what it reads, so a document's escape codes could arrive here.
        self._console.out(CONTROL_CODES.sub("", text), style=style, end="", highlight=False)
        self._line_is_open = not text.endswith("\n")


def _style(source: pb.SourceDocument) -> str:
    return "dim" if source.verified else "yellow"


def _tally(edit_result: str) -> str:
    """Such as "4 applied, 1 not found"."""
    statuses = Counter(result["status"] for result in json.loads(edit_result)["results"])
    return ", ".join(f"{count} {status.replace('_', ' ')}" for status, count in statuses.items())
