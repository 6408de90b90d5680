"""Whether a claim is borne out by what a thread has read."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Self

from chambers_core.signposts import MADE_BY_AGENT, MAP_LEGEND
from chambers_runtime.citations.bylines import is_by
from chambers_runtime.citations.documents import in_map, in_markdown
from chambers_runtime.citations.pages import authors_of, in_pages
from chambers_runtime.citations.parser import Claim
from chambers_runtime.citations.quoting import Passage, stands_in, wordings
from chambers_runtime.citations.redlines import hides_whose_changes
from chambers_runtime.framework.context import RunContext
from chambers_runtime.framework.readings import Readings

_DOCUMENTS = "documents://"
_WRITTEN_BY_AGENTS = ("artifacts://", "threads://")


class AgentNames(frozenset[str]):
    """The names under which the runtime's agents, and people's MCP clients, write."""


@dataclass(frozen=True)
class Evidence:
    """For one stretch of text. A reading is taken apart only once something cites its path."""

    readings: Readings
    created: Collection[str]
    """What the thread itself made, which proves nothing."""
    agents: Collection[str]
    _passages: dict[str, list[Passage]] = field(default_factory=dict)

    @classmethod
    def of(cls, run: RunContext) -> Self:
        return cls(run.readings, run.created, run.resource(AgentNames))

    def bears_out(self, claim: Claim) -> bool:
        if claim.path not in self._passages:
            self._passages[claim.path] = list(dict.fromkeys(self._quotable(claim.path)))
        anchor = f"p{claim.anchor}" if claim.anchor.isdecimal() else claim.anchor
        meant = wordings(claim.quote)
        return any(
            stands_in(meant, passage)
            for passage in self._passages[claim.path]
            if passage.anchor in (anchor, claim.anchor) or not anchor
        )

    def _quotable(self, path: str) -> Iterator[Passage]:
        texts = self.readings.of(path)
        if path in self.created or path.startswith(_WRITTEN_BY_AGENTS):
            return
        if path.startswith(_DOCUMENTS):
            for text in texts:
                legend, _, body = text.partition("\n")[2].partition("\n")
                if body.startswith(MADE_BY_AGENT):
                    return
                # An outline is neither: it does not show whose its words are.
                if legend == MAP_LEGEND:
                    yield from in_map(body, self.agents)
                elif not legend:
                    yield from in_markdown(body, self.agents)
        elif not any(map(self._may_be_an_agents, texts)):
            for text in texts:
                yield from in_pages(text, self.agents)

    def _may_be_an_agents(self, text: str) -> bool:
        return hides_whose_changes(text) or any(is_by(author, self.agents) for author in authors_of(text))
