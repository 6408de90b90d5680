"""What `citations=True` adds to an agent: guidance in its prompt, and a filter on its text."""

from collections.abc import Iterator
from urllib.parse import unquote

from chambers.agent.v1.agent_pb2 import SourceDocument
from chambers_runtime.citations.parser import CitationParser, ParsedCitation
from chambers_runtime.citations.verifier import CitationVerifier
from chambers_runtime.framework.context import RunContext
from chambers_runtime.framework.plugins import CitationPlugin

_GUIDANCE = """\
# Citations

When you tell the person what a source says, follow the statement with a citation:

❬path#anchor|quoted words❭

The path is exactly the one that you read. The anchor is the block's id in a document's map, or the page, \
such as p3, in a file or a search result. If the read showed neither, leave out `#anchor`.

Quote one unbroken run of words from one block or page, copied exactly: the few that prove the point, with \
no ellipsis, correction or paraphrase. For two passages, give two citations. The person sees each as a \
footnote, so your sentence must be whole without it.

Every citation is checked against what you have read in this conversation, and is shown as unverified if it \
fails. Listings and outlines do not count, so read the source first. Nor does struck-out or hidden text, or \
anything that you or another agent wrote. Write citations only in what you say to the person, never in a \
tool call."""


class _CitationFilter:
    def __init__(self, run: RunContext) -> None:
        self._verifier = CitationVerifier.of(run)
        self._parser = CitationParser()

    def feed(self, chunk: str) -> Iterator[str | SourceDocument]:
        for each in self._parser.feed(chunk):
            yield each if isinstance(each, str) else self._to_event(each)

    def close(self) -> str:
        return self._parser.close()

    def _to_event(self, citation: ParsedCitation) -> SourceDocument:
        title = unquote(citation.path.rpartition("/")[2])
        return SourceDocument(title=title, verified=self._verifier.verify(citation), **citation._asdict())


CITATION_PLUGIN = CitationPlugin(_GUIDANCE, _CitationFilter)
