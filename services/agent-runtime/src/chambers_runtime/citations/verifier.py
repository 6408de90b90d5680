"""Checks a citation against the passages that its thread has read."""

from collections.abc import Collection, Iterator, Sequence
from typing import Self

from chambers_core.passages import AuthorKind, Passage, PassageSpan, SpanState
from chambers_runtime.citations.matching import GAP, QuotableText, as_superscript, quote_variants
from chambers_runtime.citations.parser import ParsedCitation
from chambers_runtime.framework.context import RunContext
from chambers_runtime.framework.readings import Readings

_WRITTEN_BY_AGENTS = ("artifacts://", "threads://")


class AgentNames(frozenset[str]):
    """The names under which the runtime's agents, and people's MCP clients, write."""


class CitationVerifier:
    """A source is taken as other people have left it: their pending insertions count, and their deletions do
    not. An agent's words are only proposals, so no quote may contain them or reach across them."""

    def __init__(self, readings: Readings, created: Collection[str], agent_names: Collection[str]) -> None:
        """`created` holds the paths that the thread itself made, which prove nothing."""
        self._readings = readings
        self._created = created
        self._agent_names = agent_names
        self._texts: dict[str, list[QuotableText]] = {}

    @classmethod
    def of(cls, run: RunContext) -> Self:
        """For what the run has read so far."""
        return cls(run.readings, run.created, run.resource(AgentNames))

    def verify(self, citation: ParsedCitation) -> bool:
        path, anchor, quote = citation
        if path in self._created or path.startswith(_WRITTEN_BY_AGENTS):
            return False
        if path not in self._texts:
            readings = self._readings.passages_of(path)
            self._texts[path] = [text for passages in readings for text in self._quotable_texts(passages)]
        # Models often give a page as `3` and not `p3`.
        anchors = {anchor, f"p{anchor}"} if anchor.isdecimal() else {anchor} - {""}
        variants = quote_variants(quote)
        return any(text.contains(variants, anchors) for text in self._texts[path])

    def _quotable_texts(self, passages: Sequence[Passage]) -> Iterator[QuotableText]:
        """One for each sequence of passages that continue into each other."""
        parts: list[tuple[str, str]] = []
        for passage in passages:
            parts.append((passage.anchor, "".join(map(self._quotable, passage.spans))))
            if not passage.continues:
                yield QuotableText(parts)
                parts = []
        if parts:
            yield QuotableText(parts)

    def _quotable(self, span: PassageSpan) -> str:
        if span.state is SpanState.MARKUP:
            return ""
        if self._is_by_agent(span):
            return GAP
        match span.state:
            case SpanState.LIVE:
                return span.text
            case SpanState.RAISED:
                return as_superscript(span.text)
            case SpanState.DELETED:
                return ""
            case _:
                return GAP

    def _is_by_agent(self, span: PassageSpan) -> bool:
        if span.author_kind is not AuthorKind.UNKNOWN:
            return span.author_kind is AuthorKind.AGENT
        # An MCP client writes as `MCP client (Ada)`. Lawrence Smith is not Lawrence.
        return any(
            author == name or author.startswith(f"{name} (")
            for author in filter(None, " ".join(span.author.split()).split("; "))
            for name in self._agent_names
        )
