"""Cuts a stream of passages into numbered pages that are short enough to send to a model."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from operator import attrgetter
from typing import NamedTuple

from chambers_core.passages import AuthorKind, Passage, PassageSpan, SpanState, marker, rendered, sliced

PART_CHARACTERS = 6000
PAGE_IMAGE = marker("")
"""A reader opens a page with this span if the page shows more than its text says, as a scan does."""

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_NOT_SEARCHED = {SpanState.MARKUP: "", SpanState.DELETED: "", SpanState.MARKER: " "}
_STATES = {state.value: state for state in SpanState}


class PagePart(NamedTuple):
    """A page, or one part of a long page."""

    page: int
    part: int
    """Counts from 0. Only a PDF's own page can have more than one part."""
    pictured: bool
    """The page goes to the model as an image too."""
    passages: Sequence[Passage]


def paginate(passages: Iterable[Passage], size: int = PART_CHARACTERS) -> Iterator[PagePart]:
    """Gives parts of about `size` characters at most, in linear time and bounded memory.

    A format with pages of its own gives its passages the anchors `p1`, `p2` and so on, and a long page
    is cut into parts. Any other format gives no anchors, and each part becomes a page.
    """
    for anchor, group in groupby(passages, attrgetter("anchor")):
        if not anchor:
            for page, part in enumerate(_split(group, size), 1):
                yield PagePart(page, 0, False, _on_page(part, page))
            continue
        page, first = int(anchor[1:]), next(group)
        # A blank page still counts.
        for number, part in enumerate(list(_split(chain([first], group), size)) or [[]]):
            yield PagePart(page, number, first.spans[0] is PAGE_IMAGE, _on_page(part, page))


def _split(passages: Iterable[Passage], size: int) -> Iterator[list[Passage]]:
    """Takes one span at a time, so that no cut has to walk all the spans of a very long passage."""
    pending: list[Passage] = []
    length = 0
    for passage in passages:
        spans: list[PassageSpan] = []
        for span in passage.spans:
            spans.append(span._replace(text=printable(span.text)) if _UNPRINTABLE.search(span.text) else span)
            if (length := length + len(spans[-1].text)) <= size:
                continue
            pending.append(passage._replace(spans=tuple(spans)))
            text, start = rendered(pending), 0
            while length - start > size:
                end = _cut_position(text, start, size)
                yield list(sliced(pending, start, end))
                start = end
            # The end is one past the text, so that an empty span there is kept.
            pending = list(sliced(pending, start, length + 1))
            length, spans = len(rendered(pending)), list(pending.pop().spans)
        pending.append(Passage(tuple(spans), *passage[1:]))
    if rendered(pending).strip():
        yield pending


def _cut_position(text: str, start: int, size: int) -> int:
    """After a line break in the second half of the part, or else after a space there, or else at its end."""
    window = (start + size // 2, start + size)
    return text.rfind("\n", *window) + 1 or text.rfind(" ", *window) + 1 or window[1]


def _on_page(passages: Iterable[Passage], page: int) -> list[Passage]:
    anchor = f"p{page}"
    return [Passage(passage.spans, anchor, passage.label, True) for passage in passages]


def printable(text: str) -> str:
    """Normalises line breaks, and puts a space for each character that a database or XML would refuse."""
    return _UNPRINTABLE.sub(" ", text.replace("\r\n", "\n").replace("\r", "\n"))


def trim(passages: Sequence[Passage]) -> list[Passage]:
    """Removes the line breaks at the start, and all white space at the end."""
    text = rendered(passages).rstrip()
    return list(sliced(passages, len(text) - len(text.lstrip("\n")), len(text))) if text else []


def searchable_text(passages: Iterable[Passage]) -> str:
    """The file's own words, labels and authors' names, without markup, markers or deleted text."""
    texts: list[str] = []
    for passage in passages:
        texts += [_NOT_SEARCHED.get(span.state, span.text) for span in passage.spans]
        texts += [f"\n{each}\n" for each in (passage.label, *{span.author for span in passage.spans})]
    return "".join(texts)


def encode_passages(passages: Iterable[Passage]) -> str:
    """One page's passages as a line of JSON, for storage."""
    rows = [(passage.label, list(map(_encode_span, passage.spans))) for passage in passages]
    return json.dumps(rows, ensure_ascii=False, separators=(",", ":"))


def decode_passages(encoded: str, page: int) -> list[Passage]:
    anchor = f"p{page}"
    return [
        Passage(tuple([_decode_span(*span) for span in spans]), anchor, label, True)
        for label, spans in json.loads(encoded)
    ]


def _encode_span(span: PassageSpan) -> tuple[str, ...]:
    """Most spans have no author, and leave those fields out."""
    return span if span.author or span.author_kind is not AuthorKind.UNKNOWN else span[:2]


def _decode_span(text: str, state: str, author: str = "", kind: str = "") -> PassageSpan:
    return PassageSpan(text, _STATES[state], author, AuthorKind(kind) if kind else AuthorKind.UNKNOWN)
