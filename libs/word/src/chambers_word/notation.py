"""Adds the notation that shows a model which text is struck through, raised or hidden."""

from collections.abc import Iterable
from itertools import groupby

from chambers_core.passages import PassageSpan, SpanState, markup

_DELIMITERS = {
    SpanState.STRUCK: (markup("~~"), markup("~~")),
    SpanState.RAISED: (markup("<sup>"), markup("</sup>")),
    SpanState.HIDDEN: (markup("<hidden>"), markup("</hidden>")),
}


def with_notation(spans: Iterable[PassageSpan]) -> list[PassageSpan]:
    """Joins neighbours that differ only in their text. White space at the edges stays outside the marks."""
    result: list[PassageSpan] = []
    for fields, group in groupby(spans, lambda span: span[1:]):
        span = PassageSpan("".join([each.text for each in group]), *fields)
        if span.state not in _DELIMITERS:
            result.append(span)
        elif words := span.text.strip():
            (opening, closing), (before, _, after) = _DELIMITERS[span.state], span.text.partition(words)
            result += (PassageSpan(before), opening, span._replace(text=words), closing, PassageSpan(after))
        else:
            result.append(PassageSpan(span.text))
    return [span for span in result if span.text]
