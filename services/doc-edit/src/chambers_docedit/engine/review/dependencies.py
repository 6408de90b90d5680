"""Finds the suggestions that must be decided together.

One suggestion depends on another if it would make no sense alone, as our counter-proposal depends on the
other side's insertion. Accepting a suggestion accepts its dependencies, and rejecting one rejects its
dependents.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, combinations, groupby, pairwise

from chambers_docedit.engine.model.text import fold
from chambers_word.document.index import NodeIndex
from chambers_word.document.proposals import SuggestionRange, in_order_made, suggestion_ranges
from chambers_word.ids import suggestion_number
from chambers_word.tree import (
    Node,
    Span,
    Suggestion,
    accepted_text,
    find_suggestion,
    format_changes,
    original_text,
)

_Edge = tuple[Suggestion, Suggestion]
"""A suggestion, and one that it depends on."""

_NUMBER = re.compile(r"\d(?:[.,]?\d)*")
_FIGURE = re.compile(
    r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|hundred|thousand|million"
    r"|(?:twen|thir|for|four|fif|six|seven|eigh|nine)(?:teen|ty))\b",
    re.IGNORECASE,
)
_WORD = re.compile(r"\w+")
_MAX_NEIGHBOURS = 3
_MIN_SHARED = 0.75


class DependencyGraph:
    """The dependencies in one state of a document, computed as they are needed."""

    def __init__(self, index: NodeIndex) -> None:
        self._index = index
        self._links: dict[tuple[str, bool], set[str]] = defaultdict(set)
        self._seen: set[Node] = set()
        self._explored: set[str] = set()

    def decided_with(self, suggestion_id: str, *, accept: bool) -> set[str]:
        """Returns the suggestion, its group, and every other suggestion that the decision affects."""
        found, queue = {suggestion_id}, [suggestion_id]
        while queue:
            current = queue.pop()
            self._explore(current)
            new = (self._links[current, accept] | self.group_of(current)) - found
            found |= new
            queue += new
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
        listed = self._index.suggestion_ids
        for node in (inner for each in self._index.suggestion_nodes(suggestion_id) for inner in each.walk()):
            if node not in self._seen:
                self._seen.add(node)
                for dependent, dependency in self._edges(node):
                    if not (dependent.id in listed and dependency.id in listed):
                        continue
                    self._links[dependent.id, True].add(dependency.id)
                    self._links[dependency.id, False].add(dependent.id)

    def _edges(self, node: Node) -> Iterator[_Edge]:
        nested = list(self._nested_edges(node))
        yield from nested
        # Nesting proves which came first, so it overrides the dates, which may be wrong.
        known = {frozenset((dependent.id, dependency.id)) for dependent, dependency in nested}
        for together in _conflicts(self._index, node):
            for dependency, dependent in pairwise(sorted(together, key=_creation_order)):
                if frozenset((dependent.id, dependency.id)) not in known:
                    yield dependent, dependency

    def _nested_edges(self, node: Node) -> Iterator[_Edge]:
        spans = [span for span in node.spans if not span.is_anchor]
        items: list[Span | Node] = [node, *spans]
        for item in items:
            deletion = find_suggestion(item, "delete")
            if deletion and (insertion := find_suggestion(item, "insert")):
                yield deletion, insertion
            if node.content is not None and len(item.suggestions) > 1:
                yield from _format_edges(item)
        yield from _move_edges(items)
        yield from _separator_edges(self._index, node)
        if node.type == "table":
            # Each new column's widths start from those of the one before.
            formats = sorted((each for each in node.suggestions if not each.imported), key=_creation_order)
            yield from pairwise(formats[::-1])
        for tracked, segment in groupby(spans, lambda span: bool(_text_changes([span]))):
            yield from _enclosing_edges(list(segment)) if tracked else ()
        around = _text_changes(each for each in self._index.ancestors(node) if each.type != "contentControl")
        for mark in _text_changes([node]) if node.content is not None else ():
            if not (original_text(spans) if mark.kind == "insert" else accepted_text(spans)):
                around.append(mark)
        bookmarks = _text_changes(span for span in node.spans if span.is_anchor)
        inside = {*_text_changes(items), *(each for each in bookmarks if not each.imported)}
        yield from filter(None, (_nesting_edge(inner, outer) for outer in around for inner in inside))


def _format_edges(item: Span | Node) -> Iterator[_Edge]:
    """A format change depends on an earlier one of the same property, whose value it would restore."""
    for earlier, later in combinations(in_order_made(format_changes(item)), 2):
        if {*earlier.added, *earlier.removed} & {*later.added, *later.removed} and not later.imported:
            yield later, earlier


def _move_edges(items: list[Span | Node]) -> Iterator[_Edge]:
    """Text moves as it reads with its pending changes accepted, so the move depends on those."""
    found = {each for item in items for each in item.suggestions}
    for move in (each for each in found if each.moved and each.kind == "delete" and not each.imported):
        yield from ((move, each) for each in found if _creation_order(each) < _creation_order(move))


def _separator_edges(index: NodeIndex, node: Node) -> Iterator[_Edge]:
    """A new table depends on the new paragraph above it, if without that it would join another table."""
    if node.type == "tableRow" and not index.index_of(node):
        table: Node | None = index.parent(node)
    else:
        table = next(index.after(node), None) if node.content is not None and node.suggestions else None
    if table is None or table.type != "table" or not table.children:
        return
    if not (insertion := find_suggestion(table.children[0], "insert")) or insertion.imported:
        return
    separators: list[Suggestion] = []
    for above in index.before(table):
        if above.content is None:
            yield from filter(None, (_nesting_edge(insertion, each) for each in separators[:1]))
            return
        if not (mark := find_suggestion(above, "insert")):
            return
        separators.append(mark)


def _enclosing_edges(spans: list[Span]) -> Iterator[_Edge]:
    """Finds suggestions that appear on both sides of another, with no untracked text between."""
    last_seen: dict[tuple[str, str], int] = {}
    for at, span in enumerate(spans):
        for outer in _text_changes([span]):
            between = spans[last_seen.get((outer.id, outer.kind), at) + 1 : at]
            yield from filter(None, (_nesting_edge(inner, outer) for inner in _text_changes(between)))
            last_seen[outer.id, outer.kind] = at


def _nesting_edge(inner: Suggestion, outer: Suggestion) -> _Edge | None:
    """An insertion depends on an earlier one around it, and a deletion on an earlier one inside it."""
    if inner.kind == outer.kind == "insert" and _creation_order(inner) > _creation_order(outer):
        return inner, outer
    if inner.kind == outer.kind == "delete" and _creation_order(outer) > _creation_order(inner):
        return outer, inner
    return None


def _creation_order(suggestion: Suggestion) -> tuple[int, str, int]:
    """A sort key, earliest first. Only imported suggestions go by date, as others' clocks may be wrong."""
    number = suggestion_number(suggestion.id)
    return (0, suggestion.date, number) if suggestion.imported else (1, "", number)


def _text_changes(items: Iterable[Span | Node]) -> list[Suggestion]:
    return [each for item in items for each in item.suggestions if each.kind != "format"]


def _conflicts(index: NodeIndex, node: Node) -> Iterator[list[Suggestion]]:
    """Yields each set of adjacent suggestions in which the later ones answer the earlier.

    Suppose that they delete "60" and we add "90" there, or that they make it "180" and we add ".5". If only
    theirs were rejected, the clause would say "60 90" or "60.5", which nobody proposed.
    """
    if node.content is None:
        return
    changes = {each.id: each for span in node.spans for each in _span_changes(span)}
    if len(changes) > 1:
        yield from _conflicts_in_numbers(node)
        yield from _adjacent_conflicts(node, changes)
    if find_suggestion(node, "insert") or find_suggestion(node, "delete"):
        for beside in filter(None, (next(index.before(node), None), next(index.after(node), None))):
            yield from _restored_paragraph(node, beside)
            yield from _restored_paragraph(beside, node)


def _conflicts_in_numbers(block: Node) -> Iterator[list[Suggestion]]:
    spans = [span for span in block.spans if span.plain_text]
    ends = list(accumulate(len(span.plain_text) for span in spans))
    for number in _NUMBER.finditer("".join(span.plain_text for span in spans)):
        covering = spans[bisect_right(ends, number.start()) : bisect_right(ends, number.end() - 1) + 1]
        yield list({each.id: each for span in covering for each in _span_changes(span)}.values())


def _adjacent_conflicts(block: Node, changes: dict[str, Suggestion]) -> Iterator[list[Suggestion]]:
    # Two changes are adjacent if only spaces, punctuation and deleted text lie between them.
    live_text = "".join(
        " " * len(span.text) if find_suggestion(span, "delete") else span.text for span in block.spans
    )
    ranges = suggestion_ranges(block)
    found = [(each, changes[key]) for key in ranges if key in changes for each in ranges[key]]
    found.sort(key=lambda each: each[0].start)
    for at, (left, one) in enumerate(found):
        for right, other in found[at + 1 : at + 1 + _MAX_NEIGHBOURS]:
            if one.id != other.id and not _WORD.search(live_text, left.end, right.start):
                is_reply = _may_be_reply(one, other)
                if _replaces(left, right, is_reply=is_reply):
                    yield [other, one]
                elif _replaces(right, left, is_reply=is_reply):
                    yield [one, other]


def _may_be_reply(one: Suggestion, other: Suggestion) -> bool:
    """Authors also answer themselves, in a later batch."""
    later_batch = one.revision_id != other.revision_id and not (one.imported and other.imported)
    return one.author != other.author or later_batch


def _replaces(new: SuggestionRange, old: SuggestionRange, *, is_reply: bool) -> bool:
    """Whether `new` adds a figure where `old` removes one, or replies by restoring the removed words."""
    adds_figure = _FIGURE.search(new.suggested) and not _FIGURE.search(new.original)
    if adds_figure and _FIGURE.search(old.original) and not _FIGURE.search(old.suggested):
        return True
    if not is_reply:
        return False
    added, removed = _extra_words(new.suggested, new.original), _extra_words(old.original, old.suggested)
    return bool(added and removed and added[0] == removed[0]) or _mostly_shared(added, removed)


def _restored_paragraph(new: Node, old: Node) -> Iterator[list[Suggestion]]:
    """Finds a new paragraph that repeats the deleted paragraph beside it."""
    insertion, deletion = find_suggestion(new, "insert"), find_suggestion(old, "delete")
    if insertion and deletion and insertion.author != deletion.author:
        added = _extra_words(accepted_text(new.spans), original_text(new.spans))
        if _mostly_shared(added, _extra_words(original_text(old.spans), accepted_text(old.spans))):
            yield [deletion, insertion]


def _extra_words(text: str, other: str) -> list[str]:
    ours, theirs = (_WORD.findall(fold(each).lower()) for each in (text, other))
    known = set(theirs)
    return [word for word in ours if word not in known]


def _mostly_shared(added: list[str], removed: list[str]) -> bool:
    return bool(removed) and len({*added} & {*removed}) >= _MIN_SHARED * len({*removed})


def _span_changes(span: Span) -> list[Suggestion]:
    return [each for each in span.suggestions if each.kind != "format" and not span.is_anchor]
