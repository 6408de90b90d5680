"""Where a suggestion stands in a block, and whether it still says what it said."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from chambers_word.document.spans import placed
from chambers_word.tree import Node, Span, Suggestion


class Stretch(NamedTuple):
    """Neighbouring spans of one suggestion, such as a deleted word and the one that replaces it."""

    start: int
    end: int
    original: str
    suggested: str

    @property
    def texts(self) -> tuple[str, str]:
        return self.original, self.suggested


def stretches(block: Node) -> dict[str, list[Stretch]]:
    found: dict[str, list[Stretch]] = defaultdict(list)
    last_word_end = 0
    for at, span in placed(block.spans):
        kinds: dict[str, set[str]] = defaultdict(set)
        for suggestion in span.suggestions:
            kinds[suggestion.id].add(suggestion.kind)
        for suggestion_id, own in kinds.items():
            so_far = found[suggestion_id]
            before = so_far.pop() if so_far and so_far[-1].end >= last_word_end else Stretch(at, at, "", "")
            original = before.original + ("" if "insert" in own else span.plain_text)
            suggested = before.suggested + ("" if "delete" in own else span.plain_text)
            so_far.append(Stretch(before.start, at + len(span.text), original, suggested))
        if span.plain_text:
            last_word_end = at + len(span.text)
    return found


def disturbed_in(spans: Iterable[Span]) -> set[str]:
    """The ids of the suggestions that someone has typed in, cut into or split since they were made."""
    return {each.id for each in altered_in(spans)}


def altered_in(spans: Iterable[Span]) -> set[Suggestion]:
    marked: dict[Suggestion, str] = defaultdict(str)
    for span in spans:
        for suggestion in span.suggestions:
            marked[suggestion] += span.plain_text
    # One command may make the same change several times in a block, and those marks are equal.
    return {each for each, text in marked.items() if text != each.text * (len(text) // (len(each.text) or 1))}
