"""Which suggestions must be decided together.

One suggestion rests on another when it would make no sense alone, as our counter does on the other side's
insertion. Accepting it accepts what it rests on, and rejecting that rejects it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby, pairwise

from chambers_docedit.engine.review import rivals
from chambers_word.document.index import NodeIndex
from chambers_word.ids import suggestion_number
from chambers_word.tree import Node, Span, Suggestion, accepted_text, find_suggestion, original_text

_Pair = tuple[Suggestion, Suggestion]
"""A suggestion, and one that it rests on."""


class DependencyGraph:
    """For one state of a document."""

    def __init__(self, index: NodeIndex) -> None:
        self._index = index
        self._links: dict[tuple[str, bool], set[str]] = defaultdict(set)
        self._seen: set[Node] = set()
        self._explored: set[str] = set()

    def decided_with(self, suggestion_id: str, *, accept: bool) -> set[str]:
        """The suggestion, its group, and all that the decision carries with it."""
        found, waiting = {suggestion_id}, [suggestion_id]
        while waiting:
            current = waiting.pop()
            self._explore(current)
            fresh = (self._links[current, accept] | self.group_of(current)) - found
            found |= fresh
            waiting += fresh
        return found

    def group_of(self, suggestion_id: str) -> set[str]:
        return self._groups[suggestion_number(suggestion_id)] if "." in suggestion_id else {suggestion_id}

    @cached_property
    def _groups(self) -> dict[int, set[str]]:
        groups: dict[int, set[str]] = defaultdict(set)
        for each in self._index.suggestion_ids:
            if "." in each and suggestion_number(each):
                groups[suggestion_number(each)].add(each)
        return groups

    def _explore(self, suggestion_id: str) -> None:
        if suggestion_id in self._explored:
            return
        self._explored.add(suggestion_id)
        for node in (inner for each in self._index.suggestion_nodes(suggestion_id) for inner in each.walk()):
            if node not in self._seen:
                self._seen.add(node)
                for upper, lower in self._pairs(node):
                    self._links[upper.id, True].add(lower.id)
                    self._links[lower.id, False].add(upper.id)

    def _pairs(self, node: Node) -> Iterator[_Pair]:
        nested = list(self._nestings(node))
        yield from nested
        # Where nesting has shown which came first, a wrong clock must not say otherwise.
        known = {frozenset((upper.id, lower.id)) for upper, lower in nested}
        for together in rivals.around(self._index, node):
            for lower, upper in pairwise(sorted(together, key=_age)):
                if frozenset((upper.id, lower.id)) not in known:
                    yield upper, lower

    def _nestings(self, node: Node) -> Iterator[_Pair]:
        spans = [span for span in node.spans if not span.is_anchor]
        items: list[Span | Node] = [node, *spans]
        for item in items:
            if (deletion := find_suggestion(item, "delete")) and (
                insertion := find_suggestion(item, "insert")
            ):
                yield deletion, insertion
        for tracked, stretch in groupby(spans, lambda span: bool(_of_text([span]))):
            yield from _sandwiches(list(stretch)) if tracked else ()
        around = _of_text(each for each in self._index.ancestors(node) if each.type != "contentControl")
        for mark in _of_text([node]) if node.content is not None else ():
            if not (original_text(spans) if mark.kind == "insert" else accepted_text(spans)):
                around.append(mark)
        inside = set(_of_text(items))
        yield from filter(None, (_nested(inner, outer) for outer in around for inner in inside))


def _sandwiches(spans: list[Span]) -> Iterator[_Pair]:
    """Pairs where one suggestion stands on both sides of another, with nothing untracked between."""
    last_seen: dict[tuple[str, str], int] = {}
    for at, span in enumerate(spans):
        for outer in _of_text([span]):
            between = spans[last_seen.get((outer.id, outer.kind), at) + 1 : at]
            yield from filter(None, (_nested(inner, outer) for inner in _of_text(between)))
            last_seen[outer.id, outer.kind] = at


def _nested(inner: Suggestion, outer: Suggestion) -> _Pair | None:
    """Text added inside an earlier insertion needs it, and so does a deletion made around an earlier one."""
    if inner.kind == outer.kind == "insert" and _age(inner) > _age(outer):
        return inner, outer
    if inner.kind == outer.kind == "delete" and _age(outer) > _age(inner):
        return outer, inner
    return None


def _age(suggestion: Suggestion) -> tuple[int, str, int]:
    """Later is greater. Other people's clocks are trusted only when there is nothing better."""
    number = suggestion_number(suggestion.id)
    return (0, suggestion.date, number) if suggestion.imported else (1, "", number)


def _of_text(items: Iterable[Span | Node]) -> list[Suggestion]:
    return [each for item in items for each in item.suggestions if each.kind != "format"]
