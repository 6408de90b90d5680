"""The citation syntax, `❬path#anchor|quoted words❭`: what a model is told of it, and a streaming parser."""

import re
from typing import NamedTuple

OPEN, CLOSE = "❬", "❭"
MAX_CITATION_LENGTH = 4000
"""In characters between the brackets. Anything longer is treated as text, which bounds the buffer."""

CITATION_GUIDANCE = """\
# Citations

When you tell the person what a source says, follow the statement with a citation:

❬path#anchor|quoted words❭

The path is exactly the one that you read. The anchor is a document's block id or clause label, or the \
page, such as p3, in a file or a search result. If the read showed none, leave out `#anchor`.

Quote one unbroken run of words from one block, table row or page, copied exactly: the few that prove the \
point, with no ellipsis, correction or paraphrase. For two passages, give two citations. The person sees \
each as a footnote, so your sentence must be whole without it.

Every citation is checked against what you have read in this conversation, and is shown as unverified if it \
fails. Listings and outlines do not count, so read the source first. Nor does struck-out or hidden text, or \
anything that you or another agent wrote: under an agent's change, quote the original words from `markdown`. \
Write citations only in what you say to the person, never in a tool call."""

_BRACKET = re.compile(f"([{OPEN}{CLOSE}])")
_SOURCE = re.compile(r"[a-z][a-z0-9-]*://[^\n]+")


class ParsedCitation(NamedTuple):
    """A citation as the model wrote it, not yet checked."""

    path: str
    anchor: str
    quote: str


class CitationParser:
    def __init__(self) -> None:
        self._buffer = ""

    def feed(self, chunk: str) -> list[str | ParsedCitation]:
        if not self._buffer and OPEN not in chunk:
            return [chunk] if chunk else []
        found: list[str | ParsedCitation] = []
        for piece in _BRACKET.split(chunk):
            if piece == OPEN:
                found.append(self.close())
                self._buffer = OPEN
            elif not self._buffer:
                found.append(piece)
            elif piece == CLOSE:
                buffered = self.close()
                found.append(_parse(buffered[1:]) or buffered + CLOSE)
            else:
                self._buffer += piece
                if len(self._buffer) > MAX_CITATION_LENGTH + 1:
                    found.append(self.close())
        return [each for each in found if each]

    def close(self) -> str:
        """Returns the buffered characters as text."""
        buffered, self._buffer = self._buffer, ""
        return buffered


def _parse(inside: str) -> ParsedCitation | None:
    source, _, quote = inside.partition("|")
    if not _SOURCE.fullmatch(source := source.strip()):
        return None
    # A name may hold `#` too, so the anchor follows the last.
    path, _, anchor = source.rpartition("#") if "#" in source else (source, "", "")
    return ParsedCitation(path.strip(), anchor.strip(), quote.strip())
