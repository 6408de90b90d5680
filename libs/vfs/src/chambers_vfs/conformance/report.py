"""What the suite found."""

from dataclasses import dataclass
from enum import StrEnum


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Result:
    namespace: str
    """Empty for a check of the server as a whole."""
    check: str
    outcome: Outcome
    detail: str = ""
    """What went wrong, or why the check could not run."""
    remedy: str = ""

    def __str__(self) -> str:
        if self.outcome is Outcome.PASSED:
            return f"  ok       {self.check}"
        if self.outcome is Outcome.SKIPPED:
            return f"  skipped  {self.check}: {self.detail}"
        return f"  FAILED   {self.check}: {self.detail}\n           To mend it: {self.remedy}"

    @property
    def heading(self) -> str:
        return f"{self.namespace}://" if self.namespace else "The server"


@dataclass(frozen=True)
class Report:
    results: tuple[Result, ...]

    def those(self, outcome: Outcome) -> list[Result]:
        return [result for result in self.results if result.outcome is outcome]

    @property
    def passed(self) -> bool:
        return not self.those(Outcome.FAILED)

    @property
    def summary(self) -> str:
        return ", ".join(f"{len(self.those(outcome))} {outcome}" for outcome in Outcome) + "."

    def __str__(self) -> str:
        return "\n".join([*(f"{each.heading}\n{each}" for each in self.those(Outcome.FAILED)), self.summary])
