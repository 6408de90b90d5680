"""A block's text, its hash, and positions in it. The editor computes the same text and hash in JavaScript.

Positions count code points, deleted text included, and an atom counts as one.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import sha256
from itertools import accumulate

from chambers_word.tree import Atom, Node, Span, accepted_text, find_suggestion, has_atoms

SHORT_HASH = 8
"""How many digits of a hash a model is shown, and the fewest that it may send."""

# JavaScript's `\s`, which has U+FEFF and lacks Python's U+001C to U+001F and U+0085.
_OTHER_SPACES = "\t\n\v\f\r\u00a0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff"
_OTHER_SPACES += "".join(map(chr, range(0x2000, 0x200B)))
SPACES = " " + _OTHER_SPACES

_OTHER_SPACE = re.compile(f"[{_OTHER_SPACES}]")
_SPACE_RUN = re.compile("  +")


def collapse_spaces(text: str) -> str:
    # The plain space is the only one that Python counts as printable.
    if not text.isprintable():
        text = _OTHER_SPACE.sub(" ", text)
    return _SPACE_RUN.sub(" ", text) if "  " in text else text


def normalise_spaces(text: str) -> str:
    return collapse_spaces(text).strip(" ")


def text_hash(text: str) -> str:
    try:
        data = normalise_spaces(text).encode()
    except UnicodeEncodeError:
        # JavaScript encodes a lone surrogate as U+FFFD.
        data = normalise_spaces(text).encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()
    return sha256(data).hexdigest()


def text_of(block: Node) -> str:
    return normalise_spaces(accepted_text(block.spans))


def has_text(block: Node) -> bool:
    return any(span.plain_text.strip(SPACES) and not find_suggestion(span, "delete") for span in block.spans)


def hash_of(block: Node) -> str:
    return text_hash(accepted_text(block.spans))


def kind_of(block: Node) -> str:
    """Our blocks are all paragraphs with a `kind`. A standard editor has a node type for each kind."""
    return str(block.attrs.get("kind", block.type))


def heading_level(node: Node) -> int:
    """From 1, or 0 for anything but a heading."""
    return int(node.attrs.get("level", 1)) if kind_of(node) == "heading" else 0


def length_of(spans: Iterable[Span]) -> int:
    return sum([len(span.text) for span in spans])


def with_offsets(spans: Iterable[Span]) -> Iterator[tuple[int, Span]]:
    at = 0
    for span in spans:
        yield at, span
        at += len(span.text)


def live_atoms(spans: Sequence[Span]) -> list[tuple[int, Span, Atom]]:
    """The atoms that no suggestion deletes, each with its position and span."""
    if not has_atoms(spans):
        return []
    return [(at, s, s.atom) for at, s in with_offsets(spans) if s.atom and not find_suggestion(s, "delete")]


def positions(spans: Iterable[Span], counts: Callable[[Span], object]) -> list[int]:
    """The position of each character in the spans for which `counts` is true."""
    return [at + step for at, span in with_offsets(spans) if counts(span) for step in range(len(span.text))]


def spans_between(spans: Iterable[Span], start: int, end: int, *, at: int = 0) -> Iterator[tuple[int, Span]]:
    """The spans between two positions, trimmed, each with its position. `spans` start at `at`."""
    for span in spans if start < end else ():
        after = at + len(span.text)
        if after > start:
            if at < start or after > end:
                span = Span(span.text[max(start - at, 0) : end - at], span.marks, span.suggestions, span.atom)
            yield max(at, start), span
            if after >= end:
                return
        at = after


class SpanIndex:
    """Finds a position by binary search, for a block that is read at many positions."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self.spans = spans
        self._starts = [0, *accumulate([len(span.text) for span in spans])]

    def within(self, start: int, end: int) -> Iterator[tuple[int, Span]]:
        first = max(bisect_right(self._starts, start) - 1, 0)
        stop = bisect_left(self._starts, end)
        return spans_between(self.spans[first:stop], start, end, at=self._starts[first])

    def around(self, at: int, bounds: Callable[[Span], object]) -> tuple[int, Sequence[Span]]:
        """The spans out to the nearest on each side that `bounds` them, and the position of the first."""
        earlier = range(bisect_left(self._starts, at) - 1, -1, -1)
        later = range(bisect_right(self._starts, at) - 1, len(self.spans))
        first = next((each for each in earlier if bounds(self.spans[each])), 0)
        last = next((each for each in later if bounds(self.spans[each])), len(self.spans))
        return self._starts[first], self.spans[first : last + 1]


def splice_spans(spans: Iterable[Span], changes: Iterable[tuple[int, int, Iterable[Span]]]) -> list[Span]:
    """Replaces each `(start, end)` with its new spans, in one pass. Changes are in order and disjoint."""
    result: list[Span] = []
    rest = list(spans)[::-1]
    at = 0
    for start, end, new in changes:
        for stop, keep in ((start, True), (end, False)):
            while at < stop:
                span = rest.pop()
                if len(span.text) > stop - at:
                    text, marks, suggestions, atom = span
                    rest.append(Span(text[stop - at :], marks, suggestions, atom))
                    span = Span(text[: stop - at], marks, suggestions, atom)
                if keep:
                    result.append(span)
                at += len(span.text)
        result += new
    return result + rest[::-1]
