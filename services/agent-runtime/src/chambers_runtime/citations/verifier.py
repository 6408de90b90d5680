"""Checks a citation against the passages that its thread has read.

Typography may differ, but no word may be changed, dropped or cut short.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, chain
from typing import NamedTuple, Self

from chambers_core.passages import STRUCK_NOTATION, AuthorKind, Passage, PassageSpan, SpanState
from chambers_runtime.citations.parser import ParsedCitation
from chambers_runtime.framework.context import DOCUMENTS, Readings, RunContext

_WRITTEN_BY_AGENTS = ("artifacts://", "tables://", "threads://")

GAP = "\x00"
"""Replaces text that may not be quoted. No quote matches across it."""
_UNKNOWN = "\x01"
"""Replaces text that an agent's change conceals. It may be part of the word or number beside it."""
_WORDS = re.compile(r"\S+")

_PLAIN = (
    dict.fromkeys("‘’‚‛ʼ", "'")
    | dict.fromkeys("“”„‟", '"')
    | dict.fromkeys("‐‑‒–−", "-")
    | dict.fromkeys("\u00ad\u200b\u2060\ufeff", "")
    | {"―": "—", "…": "...", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
)
_TYPOGRAPHY = re.compile(f"[{''.join(_PLAIN)}]")
_WIDE_SPACE = re.compile(r"\s{2,}|[\t\r\f\v]")
_NARROW_SPACE = re.compile(r"[^\S\n ]")
_RAISED_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
# Raised digits must not join the number before them, as they would in `$320` with note 1.
_SUPERSCRIPTS = str.maketrans("0123456789-−", f"{_RAISED_DIGITS}⁻⁻")
_LOWERED = str.maketrans(_RAISED_DIGITS, "0123456789")
_RAISED_AFTER_LETTER = re.compile(rf"[{_RAISED_DIGITS}](?<=[^\W\d{_RAISED_DIGITS}].)[{_RAISED_DIGITS}]*")

_EMPHASIS = re.compile(r"(?<![\w*\\])(\*{1,3}|`|_{1,2})(?=\S)([^*`_\n]+)(?<=\S)\1(?![\w*])")
_ESCAPE = re.compile(r'\\(["*`|{}~\\n])')
_LINK = re.compile(r"\[([^\[\]]*)\](\([a-z]+:[^\s()]*\))")
_SUPERSCRIPT_TAG = re.compile("<sup>([^<]*)</sup>")
_INLINE_MARKUP = re.compile(r"</?(?:u|sub)>|\[\^(?:footnote|endnote|box)-\d+\]|\{\+\+|\+\+\}")
_CHANGE_AUTHOR = re.compile(r"(?<=(?:\+\+|--)\})\{>>[^{}]*<<\}")
_TABLE_MARKUP = re.compile(r"<br>|(?<!\S)\|(?!\S)")
_IN_QUOTATION_MARKS = re.compile(r"""(["'])(.+)\1""")
# One line alone may begin with a sign for "greater than".
_QUOTED_LINES, _QUOTING = re.compile(r"^>.*(?:\n>.*)+", re.MULTILINE), re.compile("^[> ]+", re.MULTILINE)
# Unicode normalisation takes quadratic time on a long run of accents, so it gets one chunk at a time.
_CHUNK = re.compile(r".{1,500}\S{0,500}", re.DOTALL)
_LINE_END_HYPHEN = re.compile(r"-\n(?<=[^\W\d]-\n)(?=[^\W\d])")

# Scripts that have no spaces between words may be cut anywhere. A raised digit is usually a note's number.
_LETTER = rf"[^\W_{_RAISED_DIGITS}\u0e01-\u0eff\u3005-\u30ff\u3400-\u9fff\uac00-\ud7af]"
_POWER = f"⁻?[{_RAISED_DIGITS}]+"
_INDIVISIBLE = [
    re.compile(each)
    for each in (
        rf"{_LETTER}+(?:(?:-\n?|'(?=t\b)){_LETTER}+)*",  # unlawful, twenty-one, can't
        r"(?:[-±<>≤≥~][£$€¥]?)?(?:(?<![\w.)])\.)?\d+(?:[.,/:']\d+)*",  # -£500, .5, 1,000.50
        r"(?<![\d.,/:])\d{1,3}(?:(?: \d|\n0)\d\d)+(?!\d)",  # 1 000 000
        rf"\w{_UNKNOWN}\w?|{_UNKNOWN}\w",
        r"\d \d/\d(?![\d/])|\d\s(?:thousand|[mb]illion)\b",  # 1 1/2, 5 million
        # After a small number, a variable or a unit, a raised number is a power: 5², x², 50 m².
        rf"(?<![£$€¥\d.,])\d\d?(?:\.\d+)?{_POWER}|(?<![^\W\d])(?:[A-Za-z]|[ckm]m|ft|yd){_POWER}|{_POWER}",
    )
]
_LONGEST_WORD = 40


class AgentNames(frozenset[str]):
    """The names under which the runtime's agents, and people's MCP clients, write."""


class QuoteMatch(NamedTuple):
    passage: Passage
    """Where the quote starts."""
    text: str
    """The source's own words, without any markup that the model copied."""
    recognised: bool = False
    """Whether the quote verifies only with the help of text that software read from a scan."""


class CitationVerifier:
    """A source is taken as other people have left it: their pending insertions count, and their deletions do
    not. An agent's changes are only proposals, so the source is taken as it was before them."""

    def __init__(self, readings: Readings, created: Collection[str], agent_names: Collection[str]) -> None:
        """`created` holds the paths that the thread itself made, which prove nothing."""
        self._readings = readings
        self._created = created
        self._agent_names = agent_names
        self._texts: dict[tuple[str, bool], list[_QuotableText]] = {}

    @classmethod
    def of(cls, run: RunContext) -> Self:
        """For what the run has read so far."""
        return cls(run.readings, run.created, run.resource(AgentNames))

    def find(self, citation: ParsedCitation) -> QuoteMatch | None:
        """Returns None unless the quote verifies."""
        if not (match := self._find(citation, with_scans=True)):
            return None
        passages = chain.from_iterable(self._readings.passages_of(citation.path))
        has_scans = any(span.state is SpanState.RECOGNISED for each in passages for span in each.spans)
        return match._replace(recognised=has_scans and not self._find(citation, with_scans=False))

    def _find(self, citation: ParsedCitation, *, with_scans: bool) -> QuoteMatch | None:
        path, anchor, quote = citation
        if path in self._created or path.startswith(_WRITTEN_BY_AGENTS) or GAP in quote or _UNKNOWN in quote:
            return None
        if (key := (path, with_scans)) not in self._texts:
            self._texts[key] = list(self._quotable_texts(path, with_scans))
        variants = _quote_variants(quote, self._readings.of(path))
        return next((match for text in self._texts[key] for match in text.find(variants, anchor)), None)

    def _quotable_texts(self, path: str, with_scans: bool) -> Iterator["_QuotableText"]:
        """Yields one for each sequence of passages that continue into each other."""
        for passages in self._readings.passages_of(path):
            parts: list[tuple[Passage, str]] = []
            for number, passage in enumerate(passages, 1):
                text = "".join([self._quotable(span, with_scans) for span in passage.spans])
                # A document marks its deletions by their state, so such notation in it is ordinary text.
                parts.append(
                    (passage, text if path.startswith(DOCUMENTS) else STRUCK_NOTATION.sub(GAP, text))
                )
                if not passage.continues or number == len(passages):
                    yield _QuotableText(parts)
                    parts = []

    def _quotable(self, span: PassageSpan, with_scans: bool) -> str:
        match span.state:
            case SpanState.MARKUP:
                return ""
            case SpanState.LIVE:
                return "" if self._is_by_agent(span) else span.text
            case SpanState.RECOGNISED:
                return span.text if with_scans and not self._is_by_agent(span) else GAP
            case SpanState.RAISED:
                return _conceal(span) if self._is_by_agent(span) else span.text.translate(_SUPERSCRIPTS)
            case SpanState.DELETED:
                deleter, is_layered, _ = span.author.partition("; ")
                if not self._is_by_agent(span._replace(author=deleter)):
                    return ""
                # The map does not show what was deleted, and layered text may never have been in force.
                return span.text if span.text and not is_layered else _conceal(span)
            case _:
                return GAP

    def _is_by_agent(self, span: PassageSpan) -> bool:
        if span.author_kind is not AuthorKind.UNKNOWN:
            return span.author_kind is AuthorKind.AGENT
        # An MCP client writes as `MCP client (Ada)`. Lawrence Smith is not Lawrence.
        authors = f"; {' '.join(span.author.split())}; "
        return any(f"; {name}; " in authors or f"; {name} (" in authors for name in self._agent_names)


class _QuotableText:
    """Passages that follow one another, each with its text. A quote may run from one into the next."""

    def __init__(self, parts: Sequence[tuple[Passage, str]]) -> None:
        self._passages = [passage for passage, _ in parts]
        # Each is a joined text, the same for searching, and the offset in them at which each part ends.
        self._spellings: list[tuple[str, str, list[int]]] = []
        for texts in set(zip(*(_spellings(text) for _, text in parts), strict=True)):
            joined = "\n".join(filter(None, texts))
            ends = list(accumulate(len(each) + bool(each) for each in texts))
            self._spellings.append((joined, _searchable(joined), ends))

    def find(self, variants: Collection[str], anchor: str) -> Iterator[QuoteMatch]:
        """Yields each place where a variant starts under the anchor or, if that is empty, anywhere."""
        return (
            QuoteMatch(self._passages[bisect_right(ends, start)], text[start : start + len(variant)])
            for text, searchable, ends in self._spellings
            for variant in variants
            for start in _find_all(variant, searchable)
            if _is_under(self._passages[bisect_right(ends, start)], anchor)
            and not (_is_inside_a_word(text, start) or _is_inside_a_word(text, start + len(variant)))
        )


def _conceal(span: PassageSpan) -> str:
    return _WORDS.sub(_UNKNOWN, span.text) or _UNKNOWN


def _is_under(passage: Passage, anchor: str) -> bool:
    """Models also give a page as `3`, or give the label of a clause, which includes its sub-clauses."""
    clause = anchor.rstrip(".")
    is_in_clause = f"{passage.label}.".startswith((f"{clause}.", f"{clause}(")) and bool(clause)
    return not anchor or passage.anchor in (anchor, f"p{anchor}") or is_in_clause


def _quote_variants(quote: str, shown: Sequence[str]) -> set[str]:
    """What the model may have meant. It copies a view's markup and escapes, and adds quotation marks.

    Markup that holds words of its own is left out only if it is in the texts that the model was `shown`.
    """
    plain = quote
    if STRUCK_NOTATION.search(quote) or _CHANGE_AUTHOR.search(quote):
        bare = _CHANGE_AUTHOR.sub("", quote)
        if any(quote in each or quote in _CHANGE_AUTHOR.sub("", each) for each in shown):
            plain = STRUCK_NOTATION.sub(lambda found: GAP * found[0].startswith("~"), bare)
    plain = _LINK.sub(lambda found: found[1] if any(found[2] in each for each in shown) else found[0], plain)
    plain = _SUPERSCRIPT_TAG.sub(lambda found: found[1].translate(_SUPERSCRIPTS), plain)
    plain = _without_markdown(_TABLE_MARKUP.sub(" ", _INLINE_MARKUP.sub("", plain)))
    copied = (quote, quote.strip("| "), _without_markdown(quote), plain)
    variants = {_searchable(_normalise(each)) for each in copied}
    variants |= {found[2] for each in variants if (found := _IN_QUOTATION_MARKS.fullmatch(each))}
    variants = {each.removeprefix("...").removesuffix("...").strip() for each in variants}
    variants |= {each[:1].swapcase() + each[1:] for each in variants}
    return {each for each in variants if any(map(str.isalnum, each))}


def _find_all(quote: str, text: str) -> Iterator[int]:
    start = -1
    while (start := text.find(quote, start + 1)) >= 0:
        yield start


def _is_inside_a_word(text: str, at: int) -> bool:
    nearby = max(at - _LONGEST_WORD, 0), at + _LONGEST_WORD
    return any(
        each.start() < at < each.end() for kind in _INDIVISIBLE for each in kind.finditer(text, *nearby)
    )


def _spellings(text: str) -> list[str]:
    """As it is, and as a person reads it. A hyphen that ends a line may or may not belong to its word."""
    read = _LINK.sub(r"\1", _without_markdown(text)) if "](" in text else _without_markdown(text)
    if "\n>" in read:
        read = _QUOTED_LINES.sub(lambda found: f"{GAP} {_QUOTING.sub('', found[0])} {GAP}", read)
    spellings = (text, _LINE_END_HYPHEN.sub("-", read), _LINE_END_HYPHEN.sub("", read))
    normalised = {each: _normalise(each) for each in set(spellings)}
    return [normalised[each] for each in spellings]


def _without_markdown(text: str) -> str:
    if any(mark in text for mark in "*`_"):
        text = _EMPHASIS.sub(r"\2", text)
    return _ESCAPE.sub(lambda found: " " if found[1] == "n" else found[1], text)


def _normalise(text: str) -> str:
    """Keeps what shows where a word ends: a long dash is no hyphen, and a wide space becomes a line break."""
    composed = "".join(unicodedata.normalize("NFC", chunk) for chunk in _CHUNK.findall(text))
    plain = _TYPOGRAPHY.sub(lambda found: _PLAIN[found[0]], composed).strip()
    return _NARROW_SPACE.sub(" ", _WIDE_SPACE.sub("\n", plain))


def _searchable(text: str) -> str:
    """Removes the differences that `_normalise` keeps, and that between m² and m2. Offsets do not change."""
    lowered = _RAISED_AFTER_LETTER.sub(lambda found: found[0].translate(_LOWERED), text)
    return lowered.replace("\n", " ").replace("—", "-")
