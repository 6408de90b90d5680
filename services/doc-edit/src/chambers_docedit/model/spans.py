"""Positions in a block. They count code points, deleted text included, and an atom counts as one."""

from collections.abc import Callable, Iterable, Iterator

from chambers_word.tree import Span


def length_of(spans: Iterable[Span]) -> int:
    return sum([len(span.text) for span in spans])


def placed(spans: Iterable[Span]) -> Iterator[tuple[int, Span]]:
    at = 0
    for span in spans:
        yield at, span
        at += len(span.text)


def positions(spans: Iterable[Span], counts: Callable[[Span], object]) -> list[int]:
    """Of each character in the spans that count."""
    return [at + turn for at, span in placed(spans) if counts(span) for turn in range(len(span.text))]


def within(spans: Iterable[Span], start: int, end: int) -> Iterator[tuple[int, Span]]:
    """The spans between two positions, trimmed to fit, each with its own position."""
    at = 0
    for span in spans if start < end else ():
        after = at + len(span.text)
        if after > start:
            if at < start or after > end:
                span = Span(span.text[max(start - at, 0) : end - at], *span[1:])
            yield max(at, start), span
            if after >= end:
                return
        at = after


def spliced(spans: Iterable[Span], changes: Iterable[tuple[int, int, Iterable[Span]]]) -> list[Span]:
    """With each `(start, end, new)` made, in one pass. The changes come in order and do not overlap."""
    result: list[Span] = []
    rest = list(spans)[::-1]
    at = 0
    for start, end, new in changes:
        for stop, keep in ((start, True), (end, False)):
            while at < stop:
                span = rest.pop()
                if len(span.text) > stop - at:
                    rest.append(Span(span.text[stop - at :], *span[1:]))
                    span = Span(span.text[: stop - at], *span[1:])
                if keep:
                    result.append(span)
                at += len(span.text)
        result += new
    return result + rest[::-1]
