"""Suggestions that stand side by side, but of which the later was written with the earlier in mind.

They strike "60" and we add "90" there, or they make it "180" and we add ".5". Were theirs rejected alone, the
clause would say "60 90" or "60.5", which nobody proposed.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from chambers_docedit.engine.model.text import fold
from chambers_word.document.index import NodeIndex
from chambers_word.document.proposals import SuggestionRange, suggestion_ranges
from chambers_word.tree import Node, Span, Suggestion, accepted_text, find_suggestion, original_text

_NUMBER = re.compile(r"\d(?:[.,]?\d)*")
_FIGURE = re.compile(
    r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|hundred|thousand|million"
    r"|(?:twen|thir|for|four|fif|six|seven|eigh|nine)(?:teen|ty))\b",
    re.IGNORECASE,
)
_WORD = re.compile(r"\w+")
_NEIGHBOURS = 3
_MOST = 0.75


def around(index: NodeIndex, node: Node) -> Iterator[list[Suggestion]]:
    """Each set of rivals in this block, or between it and the blocks beside it."""
    if node.content is None:
        return
    changes = {each.id: each for span in node.spans for each in _changes(span)}
    if len(changes) > 1:
        yield from _in_one_number(node)
        yield from _in_one_place(node, changes)
    if find_suggestion(node, "insert") or find_suggestion(node, "delete"):
        for beside in filter(None, (next(index.before(node), None), next(index.after(node), None))):
            yield from _restoring(node, beside)
            yield from _restoring(beside, node)


def _in_one_number(block: Node) -> Iterator[list[Suggestion]]:
    spans = [span for span in block.spans if span.plain_text]
    ends = list(accumulate(len(span.plain_text) for span in spans))
    for number in _NUMBER.finditer("".join(span.plain_text for span in spans)):
        covering = spans[bisect_right(ends, number.start()) : bisect_right(ends, number.end() - 1) + 1]
        yield list({each.id: each for span in covering for each in _changes(span)}.values())


def _in_one_place(block: Node, changes: dict[str, Suggestion]) -> Iterator[list[Suggestion]]:
    # Between two changes in one place there are only spaces, signs and deleted text.
    standing = "".join(
        " " * len(span.text) if find_suggestion(span, "delete") else span.text for span in block.spans
    )
    found = [
        (each, changes[key])
        for key, own in suggestion_ranges(block).items()
        if key in changes
        for each in own
    ]
    found.sort(key=lambda each: each[0].start)
    for at, (left, one) in enumerate(found):
        for right, other in found[at + 1 : at + 1 + _NEIGHBOURS]:
            if one.id != other.id and not _WORD.search(standing, left.end, right.start):
                answering = one.author != other.author
                if _takes_place(left, right, answering=answering):
                    yield [other, one]
                elif _takes_place(right, left, answering=answering):
                    yield [one, other]


def _takes_place(new: SuggestionRange, old: SuggestionRange, *, answering: bool) -> bool:
    """Whether one adds a figure where the other takes one out, or answers it by putting its words back."""
    adds_figure = _FIGURE.search(new.suggested) and not _FIGURE.search(new.original)
    if adds_figure and _FIGURE.search(old.original) and not _FIGURE.search(old.suggested):
        return True
    if not answering:
        return False
    added, removed = _surplus(new.suggested, new.original), _surplus(old.original, old.suggested)
    return bool(added and removed and added[0] == removed[0]) or _mostly_shared(added, removed)


def _restoring(new: Node, old: Node) -> Iterator[list[Suggestion]]:
    """A new paragraph that says again what the deleted one beside it said."""
    insertion, deletion = find_suggestion(new, "insert"), find_suggestion(old, "delete")
    if insertion and deletion and insertion.author != deletion.author:
        added = _surplus(accepted_text(new.spans), original_text(new.spans))
        if _mostly_shared(added, _surplus(original_text(old.spans), accepted_text(old.spans))):
            yield [deletion, insertion]


def _surplus(text: str, other: str) -> list[str]:
    ours, theirs = (_WORD.findall(fold(each).lower()) for each in (text, other))
    known = set(theirs)
    return [word for word in ours if word not in known]


def _mostly_shared(added: list[str], removed: list[str]) -> bool:
    return bool(removed) and len({*added} & {*removed}) >= _MOST * len({*removed})


def _changes(span: Span) -> list[Suggestion]:
    return [each for each in span.suggestions if each.kind != "format" and not span.is_anchor]
