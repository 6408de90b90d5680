"""What an agent's own code is given: its tools, its hooks and its prompt."""

import pathlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from chambers_core.auth.people import Person
from chambers_core.errors import Unavailable
from chambers_runtime.framework.readings import Readings
from chambers_runtime.framework.run_vfs import RunVfs
from chambers_vfs.paths import Path

T = TypeVar("T")


@dataclass(frozen=True)
class RunContext:
    run_id: str
    thread_id: str
    """Empty for an agent that keeps no thread."""
    agent: str
    """The agent's slug."""
    folder: pathlib.Path | None
    """The agent's own folder."""
    person: Person
    scope_ref: str
    """The matter or jurisdiction, for an agent of that scope."""
    message: str
    params: Any
    """An instance of the agent's `params` model, or None if it has none."""
    attachments: Sequence[str]
    roots: Sequence[Path]
    """Where the run can start from, such as `documents://<matter>`."""
    vfs: RunVfs
    """The only way to the firm's data. It acts under the run's grant."""
    readings: Readings
    created: Sequence[str]
    """The paths of all that the thread has created so far."""
    resources: Mapping[type, object]

    def resource(self, kind: type[T]) -> T:
        """Something that the runtime holds for all runs, such as an index of public authorities."""
        if kind not in self.resources:
            raise Unavailable(f"This runtime has no {kind.__name__}; ask its operator to set one up.")
        return cast(T, self.resources[kind])
