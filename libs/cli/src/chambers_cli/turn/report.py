"""All that a turn prints: text for a person, or one JSON value."""

import json
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from rich.console import Console

from chambers.agent.v1 import agent_pb2 as pb
from chambers_cli.changes import show_changes
from chambers_cli.turn.outcome import Outcome
from chambers_cli.turn.transcript import Transcript
from chambers_core.errors import ChambersError


class Report:
    def __init__(self, *, as_json: bool) -> None:
        self._as_json = as_json
        self._console = Console(quiet=as_json, markup=False, emoji=False, highlight=False)
        self.transcript = Transcript(self._console)

    def note(self, text: str) -> None:
        self._console.print(f"{text}\n", style="yellow")

    def waiting(self, what: str) -> AbstractContextManager[object]:
        return (
            self._console.status(what) if self._console.is_terminal and not self._as_json else nullcontext()
        )

    def conclude(self, outcome: Outcome, files: Mapping[str, Path]) -> None:
        """Shows the result, and raises if the run fell short. `files` hold it, if there is a redline."""
        if self._as_json:
            print(json.dumps(_as_json(outcome, files)))
        elif outcome.redline is not None:
            self._console.print()
            if outcome.changed:
                show_changes(self._console, outcome.redline)
            else:
                self._console.print("Lawrence proposed no changes.")
            self._console.print(f"\nWrote {' and '.join(map(str, files.values()))}", soft_wrap=True)
        if outcome.shortfall:
            raise ChambersError(outcome.shortfall)


def _as_json(outcome: Outcome, files: Mapping[str, Path]) -> dict[str, object]:
    finish = outcome.run.finish
    return {
        "text": outcome.run.text,
        "model": outcome.run.start.model,
        "finish_reason": pb.FinishReason.Name(finish.finish_reason).removeprefix("FINISH_REASON_").lower(),
        "steps": finish.steps,
        "usage": {name: getattr(finish.usage, name) for name in pb.Usage.DESCRIPTOR.fields_by_name},
        "changed": outcome.changed,
        **{name: None if outcome.redline is None else str(path) for name, path in files.items()},
    }
