"""Checks a citation against the passages that its thread has read.

Typography may differ, but no word may be changed, dropped or cut short.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from typing import Self

from chambers_core.passages import AuthorKind, PassageSpan, SpanState
from chambers_runtime.citations.parser import ParsedCitation
from chambers_runtime.framework.context import DOCUMENTS, Readings, RunContext

_WRITTEN_BY_AGENTS = ("artifacts://", "threads://")

GAP = "\x00"
"""Replaces text that may not be quoted. No quote matches across it."""

_PLAIN = (
    dict.fromkeys("‘’‚‛ʼ", "'")
    | dict.fromkeys("“”„‟", '"')
    | dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("\u00ad\u200b\u2060\ufeff", "")
    | {"…": "...", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
)
_TYPOGRAPHY = re.compile(f"[{''.join(_PLAIN)}]")
_RAISED_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
# Raised digits must not join the number before them, as they would in `$320` with note 1.
_SUPERSCRIPTS = str.maketrans("0123456789", _RAISED_DIGITS)

_EMPHASIS = re.compile(r"(?<![\w*\\])(\*{1,3}|`|_{1,2})(?=\S)([^*`_\n]+)(?<=\S)\1(?![\w*])")
_ESCAPE = re.compile(r'\\(["*`|{}~\\n])')
_SUPERSCRIPT_TAG = re.compile("<sup>([^<]*)</sup>")
_INLINE_MARKUP = re.compile(r"</?(?:u|sub)>|\[\^(?:footnote|endnote|box)-\d+\]")
_TABLE_MARKUP = re.compile(r"<br>| \| ")
_IN_QUOTATION_MARKS = re.compile(r"""(["'])(.+)\1""")
# Plain text can mark deleted words only as Markdown or CriticMarkup does.
_STRUCK = re.compile(r"~~(?:[^~]|~(?!~))*~~|\{--[^{}]*--\}")
# Unicode normalisation takes quadratic time on a long run of accents, so it gets one chunk at a time.
_CHUNK = re.compile(r".{1,500}\S{0,500}", re.DOTALL)
_LINE_END_HYPHEN = re.compile(r"-\n(?<=[^\W\d]-\n)(?=[^\W\d])")

# Scripts that have no spaces between words may be cut anywhere. A raised digit is usually a note's number.
_LETTER = rf"[^\W_{_RAISED_DIGITS}\u0e01-\u0eff\u3005-\u30ff\u3400-\u9fff\uac00-\ud7af]"
_INSIDE_A_WORD = re.compile(
    rf"(?<={_LETTER})(?:{_LETTER}|'t\b)"  # un|lawful, can|'t
    r"|(?<=\d)[.,/:]\d|(?<=\d[.,/:])\d"  # 1,000|,000 and 2.|5
    rf"|(?<=\b10)[{_RAISED_DIGITS}]|(?<=[{_RAISED_DIGITS}])[{_RAISED_DIGITS}]"  # 10|⁶ and 10¹|²
    r"|(?:(?<=[\d\s]m)|(?<=[\d\s](?:[ckm]m|ft|yd)))[²³]"  # 50 m|²
    r"|(?<=\b[Nn]on-)\w"
)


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
        self._texts: dict[str, list[_QuotableText]] = {}

    @classmethod
    def of(cls, run: RunContext) -> Self:
        """For what the run has read so far."""
        return cls(run.readings, run.created, run.resource(AgentNames))

    def verify(self, citation: ParsedCitation) -> bool:
        path, anchor, quote = citation
        if path in self._created or path.startswith(_WRITTEN_BY_AGENTS):
            return False
        if path not in self._texts:
            self._texts[path] = list(self._quotable_texts(path))
        # Models often give a page as `3` and not `p3`.
        anchors = {anchor, f"p{anchor}"} if anchor.isdecimal() else {anchor} - {""}
        variants = _quote_variants(quote)
        return any(text.contains(variants, anchors) for text in self._texts[path])

    def _quotable_texts(self, path: str) -> Iterator["_QuotableText"]:
        """Yields one for each sequence of passages that continue into each other."""
        for passages in self._readings.passages_of(path):
            parts: list[tuple[str, str]] = []
            for number, passage in enumerate(passages, 1):
                text = "".join(map(self._quotable, passage.spans))
                # A document marks its deletions by their state, so such notation in it is ordinary text.
                parts.append((passage.anchor, text if path.startswith(DOCUMENTS) else _STRUCK.sub(GAP, text)))
                if not passage.continues or number == len(passages):
                    yield _QuotableText(parts)
                    parts = []

    def _quotable(self, span: PassageSpan) -> str:
        if span.state is SpanState.MARKUP:
            return ""
        if self._is_by_agent(span):
            return GAP
        match span.state:
            case SpanState.LIVE:
                return span.text
            case SpanState.RAISED:
                return span.text.translate(_SUPERSCRIPTS)
            case SpanState.DELETED:
                return ""
            case _:
                return GAP

    def _is_by_agent(self, span: PassageSpan) -> bool:
        if span.author_kind is not AuthorKind.UNKNOWN:
            return span.author_kind is AuthorKind.AGENT
        # An MCP client writes as `MCP client (Ada)`. Lawrence Smith is not Lawrence.
        authors = f"; {' '.join(span.author.split())}; "
        return any(f"; {name}; " in authors or f"; {name} (" in authors for name in self._agent_names)


class _QuotableText:
    """Texts that follow one another, each with its anchor. A quote may run from one into the next."""

    def __init__(self, parts: Sequence[tuple[str, str]]) -> None:
        self._anchors = [anchor for anchor, _ in parts]
        spellings = set(zip(*(_spellings(text) for _, text in parts), strict=True))
        # Each is a joined text, and the offset in it at which each part ends.
        self._spellings = [
            (" ".join(filter(None, texts)), list(accumulate(len(each) + bool(each) for each in texts)))
            for texts in spellings
        ]

    def contains(self, variants: Collection[str], anchors: Collection[str]) -> bool:
        """Whether one of the variants starts under one of the anchors or, if there are none, anywhere."""
        return any(
            not anchors or self._anchors[bisect_right(ends, start)] in anchors
            for text, ends in self._spellings
            for variant in variants
            for start in _find_whole_words(variant, text)
        )


def _quote_variants(quote: str) -> set[str]:
    """What the model may have meant. It copies a view's markup and escapes, and adds quotation marks."""
    raised = _SUPERSCRIPT_TAG.sub(lambda found: found[1].translate(_SUPERSCRIPTS), quote)
    plain = _without_markdown(_TABLE_MARKUP.sub(" ", _INLINE_MARKUP.sub("", raised)))
    variants = set(map(_normalise, (quote, _without_markdown(quote), plain)))
    variants |= {found[2] for each in variants if (found := _IN_QUOTATION_MARKS.fullmatch(each))}
    variants = {each.removeprefix("...").removesuffix("...").strip() for each in variants}
    variants |= {each[:1].swapcase() + each[1:] for each in variants}
    return {each for each in variants if GAP not in each and any(map(str.isalnum, each))}


def _find_whole_words(quote: str, text: str) -> Iterator[int]:
    start = -1
    while (start := text.find(quote, start + 1)) >= 0:
        if not (_INSIDE_A_WORD.match(text, start) or _INSIDE_A_WORD.match(text, start + len(quote))):
            yield start


def _spellings(text: str) -> list[str]:
    """As it is, and as a person reads it. A hyphen that ends a line may or may not belong to its word."""
    read = _without_markdown(text)
    spellings = (text, _LINE_END_HYPHEN.sub("-", read), _LINE_END_HYPHEN.sub("", read))
    normalised = {each: _normalise(each) for each in set(spellings)}
    return [normalised[each] for each in spellings]


def _without_markdown(text: str) -> str:
    if any(mark in text for mark in "*`_"):
        text = _EMPHASIS.sub(r"\2", text)
    return _ESCAPE.sub(lambda found: " " if found[1] == "n" else found[1], text)


def _normalise(text: str) -> str:
    composed = "".join(unicodedata.normalize("NFC", chunk) for chunk in _CHUNK.findall(text))
    return " ".join(_TYPOGRAPHY.sub(lambda found: _PLAIN[found[0]], composed).split())
