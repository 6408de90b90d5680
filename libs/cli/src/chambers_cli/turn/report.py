"""All that a turn prints: text for a person, or one JSON value."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from rich.console import Console

from chambers.agent.v1 import agent_pb2 as pb
from chambers_cli.screen import print_json
from chambers_cli.turn.changes import show_changes
from chambers_cli.turn.outcome import Outcome
from chambers_cli.turn.transcript import Transcript
from chambers_client.result import Unfinished, to_result

_CITATION = ("path", "anchor", "quote", "verified", "offset")


class Report:
    def __init__(self, *, as_json: bool, explain: Callable[[str], str] = str) -> None:
        """`explain` may add to what a failed call says."""
        self._as_json = as_json
        self._console = Console(quiet=as_json, markup=False, emoji=False, highlight=False)
        self.transcript = Transcript(self._console, explain)

    def note(self, text: str) -> None:
        self._console.print(f"{text}\n", style="yellow")

    def waiting(self, what: str) -> AbstractContextManager[object]:
        return (
            self._console.status(what) if self._console.is_terminal and not self._as_json else nullcontext()
        )

    def conclude(self, outcome: Outcome, files: Mapping[str, Path]) -> None:
        """Shows the result, and raises if the run fell short. `files` hold it, if there is a redline."""
        if self._as_json:
            written = {name: None if outcome.redline is None else str(path) for name, path in files.items()}
            print_json(**_common(outcome.run), changed=outcome.changed, **written)
        elif outcome.redline is not None:
            self._console.print()
            if outcome.changed:
                show_changes(self._console, outcome.redline)
            else:
                self._console.print("Lawrence proposed no changes.")
            self._console.print(f"\nWrote {' and '.join(map(str, files.values()))}", soft_wrap=True)
        _raise_shortfall(outcome.run)

    def conclude_turn(self, run: pb.RunResponse) -> None:
        """Shows what the transcript has not, and raises if the run fell short."""
        result = to_result(run)
        if self._as_json:
            cited = [{name: getattr(each, name) for name in _CITATION} for each in result.citations]
            print_json(
                **_common(run), output=result.output, citations=cited, thread_id=result.thread_id or None
            )
        elif result.thread_id:
            self._console.print(f"\nContinue with --thread {result.thread_id}", style="dim", soft_wrap=True)
        _raise_shortfall(run)


def _raise_shortfall(run: pb.RunResponse) -> None:
    if (result := to_result(run)).shortfall:
        raise Unfinished(result)


def _common(run: pb.RunResponse) -> dict[str, object]:
    result = to_result(run)
    fields = ("text", "finish_reason", "steps", "usage")
    return {"model": run.start.model, **{name: getattr(result, name) for name in fields}}
