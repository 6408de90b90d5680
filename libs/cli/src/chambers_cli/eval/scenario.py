"""One piece of work, and how to tell whether it was done well."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from chambers_cli.eval.conduct_checks import (
    CITATIONS_VERIFIED,
    FEW_FAILURES,
    FINISHED,
    NO_IDS,
    nothing_else_made,
)
from chambers_cli.eval.papers import Paper
from chambers_cli.eval.text_checks import formatting_kept, nothing_else_touched
from chambers_cli.eval.work import Check


@dataclass(frozen=True)
class Scenario:
    name: str
    paper: Paper
    instruction: str
    own_checks: Sequence[Check]
    touches: Sequence[str] = ()
    """Patterns for the paragraphs that may change, each with its clause number in front."""
    strikes: int = 0
    """The most words that a right answer removes."""
    adds: int = 0
    """The most paragraphs that a right answer adds."""
    restyles: str = ""
    """The word whose look is to change."""
    creates: str = ""
    """The namespace in which something is to be made."""
    email: Mapping[str, str] | None = None
    """One that the firm has received on the matter."""

    @property
    def checks(self) -> list[Check]:
        return [
            FINISHED,
            *self.own_checks,
            nothing_else_touched(self.touches, strikes=self.strikes, adds=self.adds),
            formatting_kept(but=self.restyles),
            nothing_else_made(but=self.creates),
            FEW_FAILURES,
            NO_IDS,
            CITATIONS_VERIFIED,
        ]
