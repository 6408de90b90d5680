"""Matches the baseline's paragraphs, tables, rows and notes with the current ones, and tracks the rest."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from chambers_core.errors import Conflict
from chambers_docedit.engine.compare.alignment import AlignmentItem, align, find_gaps
from chambers_docedit.engine.model.steps import TOMBSTONE
from chambers_docedit.engine.model.text import IndexPair, common_subsequence
from chambers_docedit.engine.outgoing.authorship import Place
from chambers_docedit.engine.outgoing.changes import NewChanges, as_kind
from chambers_docedit.engine.outgoing.columns import ColumnChanges, compare_columns
from chambers_docedit.engine.outgoing.notes import reinserted_notes, renumber_notes
from chambers_docedit.engine.outgoing.paragraphs import UNFINISHED, ParagraphTracker
from chambers_word.display.elements import shows_nothing
from chambers_word.markup.revisions import accept_all_revisions
from chambers_word.tables import ensure_row_property
from chambers_word.tree import (
    DEFINITIONS,
    MOVE_SUFFIX,
    PARAGRAPH_MARK,
    Attrs,
    Node,
    Span,
    Stories,
    Suggestion,
    SuggestionKind,
    accepted_text,
    find_suggestion,
    map_nodes,
    merge_spans,
    sort_suggestions,
)

ATTACHED_TYPES = ("note", "textBox")

_LIVE, _ABSENT = "live", "absent"
_MIN_SHARED = 0.7
"""How much of a paragraph's text must be in its neighbour for the two to count as split or joined."""


class _Group(NamedTuple):
    """Nodes of the baseline, and the current nodes that stand for them. Either list may be empty."""

    olds: list[Node]
    news: list[Node]


def track_changes(baseline: Stories, current: Stories, changes: NewChanges, detached: set[str]) -> Stories:
    """Returns the baseline with the tracked changes that lead to `current`. Neither is changed."""
    current = map_nodes(current, _without_cancelled_deletion)
    tracker = _StructureTracker(
        changes, ParagraphTracker(changes, current, detached), compare_columns(baseline, current)
    )
    was_cited, cited = attached_ids(baseline), attached_ids(current)
    stories = dict(baseline)
    for name in (baseline.keys() | current.keys()) - {DEFINITIONS}:
        old, new = (side.get(name) or Node("doc", {"id": name}) for side in (baseline, current))
        # A note stays in the stored document when someone deletes its reference directly.
        news = [each for each in new.children if each.attrs.get("id") not in was_cited - cited]
        stories[name] = replace(old, children=tracker.track(old.children, news, None))
    if repeated := reinserted_notes(stories, changes) & was_cited:
        return track_changes(baseline, renumber_notes(current, baseline, repeated), changes, detached)
    lost = cited - attached_ids(stories)
    for name, story in stories.items():
        stories[name] = replace(story, children=[n for n in story.children if n.attrs.get("id") not in lost])
    return _unmark_changed_moves(stories, changes)


def attached_ids(stories: Stories) -> set[str]:
    spans = (span for story in stories.values() for block in story.blocks() for span in block.spans)
    return {each for span in spans if span.atom for each in span.atom.attached}


def cannot_track(what: str) -> Conflict:
    return Conflict(
        f"Word cannot show {what} as a tracked change, so the redline would not be true. Undo that, or "
        "restore an earlier version, and ask for the change in a comment."
    )


class _StructureTracker:
    def __init__(self, changes: NewChanges, paragraphs: ParagraphTracker, columns: ColumnChanges) -> None:
        self._changes, self._paragraphs, self._columns = changes, paragraphs, columns

    def track(self, olds: Sequence[Node], news: Sequence[Node], around: Suggestion | None) -> list[Node]:
        """`around` is the insertion or deletion of the row or note that the nodes are in, if any."""
        olds, news = ([each for each in side if each.type != TOMBSTONE] for side in (olds, news))
        tracked = []
        for old, new in self._match(olds, news):
            if len(old) == len(new) == 1 and _is_unchanged(old[0], new[0]):
                tracked += old
            elif old and new and old[0].content is None:
                children = self.track(old[0].children, new[0].children, around)
                own = sort_suggestions(
                    (*old[0].suggestions, *filter(self._changes.is_new, new[0].suggestions))
                )
                node = replace(old[0], children=children, suggestions=own)
                tracked.append(self._resize(node, new[0]) if new[0] in self._columns.resized else node)
            elif old and new:
                tracked += self._paragraphs.track(old, new, around)
            else:
                tracked += self._track_unmatched(old, new, around)
        return _finish_paragraphs(tracked)

    def _resize(self, node: Node, current: Node) -> Node:
        """Gives a table that has a new column, or a cell of it, its current width as one format change."""
        before, after = (accept_all_revisions(each.attrs.get("word", "")) for each in (node, current))
        if before == after or any(each.embedded for each in current.suggestions):
            return node
        change = self._changes.pending(current, "format") or self._changes.track(
            "format", Place(list(current.blocks()))
        )
        others = (each for each in node.suggestions if each.kind != "format")
        own = sort_suggestions((*others, change.as_format_change({"word": before}, {"word": after})))
        return replace(node, attrs={**node.attrs, "word": after}, suggestions=own)

    def _track_unmatched(
        self, olds: list[Node], news: list[Node], around: Suggestion | None
    ) -> Iterator[Node]:
        for is_text, group in groupby(olds or news, lambda each: each.content is not None):
            nodes = list(group)
            if is_text:
                # One paragraph at a time, since each may have its own author.
                for unit in self._join_paragraphs(nodes):
                    yield from self._paragraphs.track(unit if olds else [], [] if olds else unit, around)
            else:
                track = self._delete if olds else self._insert
                yield from filter(None, (track(each, around) for each in nodes))

    def _delete(self, node: Node, around: Suggestion | None) -> Node:
        if node.type == "wordBlock" and not (around or node.suggestions or _shows_nothing(node)):
            raise cannot_track("the removal of an embedded document or a similar block")
        if find_suggestion(node, "delete") and node.type == "tableRow":
            return node
        if node.type == "tableRow":
            around = around or self._changes.track("delete", Place(list(node.blocks())))
            own = sort_suggestions((*node.suggestions, around))
            node = replace(node, attrs=_with_row_property(node.attrs), suggestions=own)
        elif node.attrs.get("id") in self._columns.cell_ids:
            around = self._changes.track("delete", Place(list(node.blocks())))
            node = replace(node, suggestions=sort_suggestions((*node.suggestions, around)))
        elif node.type in ATTACHED_TYPES and _text(node):
            around = self._changes.track("delete", Place(list(node.blocks())))
        return replace(node, children=self.track(node.children, [], around))

    def _insert(self, node: Node, around: Suggestion | None) -> Node | None:
        if node.type == "wordBlock":
            if not (around or _shows_nothing(node)):
                raise cannot_track("a new embedded document or a similar block")
            return node if around else None
        if find_suggestion(node, "delete") and not (around and node.type == "tableCell"):
            return None
        own = self._changes.pending(node, "insert")
        if node.type in ATTACHED_TYPES:
            found = (self._changes.pending(s, "insert") for each in node.blocks() for s in _items(each))
            around = next(filter(None, found), None)
        elif node.type == "tableCell" and around:
            own = self._changes.pending(node, "delete") or own
        elif node.type == "tableRow" or node.attrs.get("id") in self._columns.cell_ids:
            own = around = own or around or self._changes.track("insert", Place(list(node.blocks())))
        attrs = (
            {**node.attrs, "word": accept_all_revisions(node.attrs["word"])}
            if node.suggestions and "word" in node.attrs
            else node.attrs
        )
        attrs = _with_row_property(attrs) if node.type == "tableRow" else attrs
        children = self.track([], node.children, around and as_kind(around, "insert"))
        return Node(node.type, attrs, children, None, (own,) if own else ()) if children else None

    def _match(self, olds: list[Node], news: list[Node]) -> list[_Group]:
        if len(olds) == len(news) == 1 and _is_unchanged(olds[0], news[0]):
            return [_Group(olds, news)]
        old_units, units = self._join_paragraphs(olds), self._join_paragraphs(news)
        old_items, items = list(map(self._item, old_units)), list(map(self._item, units))
        # Struck paragraphs are matched last, since only the places of their comments depend on it.
        old_live, live = (
            [at for at, each in enumerate(side) if each.shape != _ABSENT] for side in (old_items, items)
        )
        found = _align_by_id(
            [(old_units[at][0].attrs.get("id"), old_items[at]) for at in old_live],
            [(units[at][0].attrs.get("id"), items[at]) for at in live],
        )
        pairs = [(old_live[a], live[b]) for a, b in found]
        # Word can never remove the last mark of a cell or a story.
        if (
            all(find_gaps(found, len(old_live), len(live))[-1])
            and old_items[old_live[-1]].shape == items[live[-1]].shape == _LIVE
        ):
            pairs.append((old_live[-1], live[-1]))
        for gone, new in filter(all, find_gaps(pairs, len(old_items), len(items))):
            struck = [
                at for at in new if items[at].shape == _ABSENT and self._changes.is_struck(units[at][0])
            ]
            same = common_subsequence((old_items[at] for at in gone), (items[at] for at in struck))
            pairs += [(gone[a], struck[b]) for a, b in same]
        pairs.sort()
        groups = []
        for (gone, new), pair in zip(
            find_gaps(pairs, len(old_units), len(units)), [*pairs, None], strict=True
        ):
            groups += [_Group(old_units[at], []) for at in gone] + [_Group([], units[at]) for at in new]
            groups += [_Group(old_units[pair[0]], units[pair[1]])] if pair else []
        merged = self._merge_splits(self._merge_splits(groups, 1)[::-1], -1)[::-1]
        result: list[_Group] = []
        for sides, adjacent in groupby(merged, lambda each: (bool(each.olds), bool(each.news))):
            run = list(adjacent)
            whole = _Group([n for each in run for n in each.olds], [n for each in run for n in each.news])
            result += run if all(sides) else [whole]
        return result

    def _join_paragraphs(self, nodes: list[Node]) -> list[list[Node]]:
        """Groups the paragraphs that are one but for a new split of ours, or a join from before that."""
        units: list[list[Node]] = []
        is_open = False
        for node in nodes:
            continues = is_open and node.content is not None
            units[-1].append(node) if continues else units.append([node])
            is_open = node.content is not None and self._is_absent(node)
            is_open = is_open and (continues or not all(map(self._is_absent, _items(node))))
        return units

    def _is_absent(self, item: Node | Span) -> bool:
        """Whether it is missing from the baseline as that reads with its own changes accepted."""
        changes = self._changes
        return bool(item.suggestions and (changes.is_struck(item) or changes.pending(item, "insert")))

    def _item(self, nodes: list[Node]) -> AlignmentItem:
        first = nodes[0]
        if first.content is None:
            shared = (each for each in first.children if each.attrs.get("id") not in self._columns.cell_ids)
            cells = sum(each.type == "tableCell" and not self._is_absent(each) for each in shared)
            key = str(first.attrs.get("id"))
            deletions = (
                each.id
                for each in first.suggestions
                if each.kind == "delete" and not self._changes.is_new(each)
            )
            return AlignmentItem((first.type, key, cells, first in self._columns.replaced, *deletions), key)
        if all(self._is_absent(each) for node in nodes for each in _items(node)):
            return AlignmentItem(_ABSENT, "".join([each.plain_text for each in first.spans]))
        spans = (span for node in nodes for span in node.spans if not self._is_absent(span))
        return AlignmentItem(_LIVE, "".join([each.plain_text for each in spans]))

    def _merge_splits(self, groups: list[_Group], step: int) -> list[_Group]:
        """Adds an unmatched paragraph to the match beside it, if the two were split or joined."""
        merged: list[_Group] = []
        for group in groups:
            if merged and all(last := merged[-1]) and not all(group) and _all_text(*last, *group):
                first, second = (last, group)[::step]
                both = _Group(first.olds + second.olds, first.news + second.news)
                own = max(map(len, self._words(group)))
                if own and self._shared_words(both) - self._shared_words(last) >= _MIN_SHARED * own:
                    merged[-1] = both
                    continue
            merged.append(group)
        return merged

    def _words(self, group: _Group) -> list[list[str]]:
        items = ([self._item([node]) for node in side] for side in group)
        return [
            [word for each in side if each.shape == _LIVE for word in each.text.split()] for side in items
        ]

    def _shared_words(self, group: _Group) -> int:
        return len(common_subsequence(*self._words(group)))


def _align_by_id(
    olds: list[tuple[object, AlignmentItem]], news: list[tuple[object, AlignmentItem]]
) -> list[IndexPair]:
    """Matches what nobody has touched first, so that it never shows as changed, and then the rest by text."""
    pairs = common_subsequence(olds, news)
    for gone, new in list(filter(all, find_gaps(pairs, len(olds), len(news)))):
        found = align([olds[at][1] for at in gone], [news[at][1] for at in new])
        pairs += [(gone[a], new[b]) for a, b in found]
    return sorted(pairs)


def _finish_paragraphs(nodes: list[Node]) -> list[Node]:
    """Moves text that has no paragraph mark into the next paragraph, or else gives it a mark."""
    finished: list[Node] = []
    carried: tuple[Span, ...] = ()
    for node in (*nodes, None):
        if node and node.type == UNFINISHED:
            carried += node.spans
            continue
        if carried and node and node.content is not None:
            node, carried = replace(node, content=merge_spans(carried + node.spans)), ()
        elif carried and not (node and node.type == "wordBlock"):
            if text := [each for each in carried if not each.is_anchor]:
                finished.append(Node("paragraph", {}, [], carried, text[0].suggestions))
            elif finished and finished[-1].content is not None:
                finished[-1] = replace(finished[-1], content=finished[-1].spans + carried)
            carried = ()
        finished += [node] if node else []
    return finished


def _unmark_changed_moves(stories: Stories, changes: NewChanges) -> Stories:
    """A move whose two ends differ becomes a deletion and an insertion, so that it hides no change."""
    texts: dict[tuple[str, SuggestionKind], str] = defaultdict(str)
    for span in (s for story in stories.values() for block in story.blocks() for s in block.spans):
        for each in span.suggestions:
            if each.moved and changes.is_new(each):
                texts[each.id, each.kind] += span.plain_text
    changed = {key for key, _ in texts if texts.get((key, "insert")) != texts.get((key, "delete"))}

    def unmark(suggestions: tuple[Suggestion, ...]) -> tuple[Suggestion, ...]:
        return tuple(
            replace(each, source=each.source.removesuffix(MOVE_SUFFIX)) if each.id in changed else each
            for each in suggestions
        )

    def unmark_node(node: Node) -> Node:
        spans = node.content and tuple(s._replace(suggestions=unmark(s.suggestions)) for s in node.spans)
        return replace(node, content=spans, suggestions=unmark(node.suggestions))

    return map_nodes(stories, unmark_node) if changed else stories


def _without_cancelled_deletion(node: Node) -> Node:
    """As when it is accepted, a deleted paragraph or row stays if someone has since typed in it."""
    deletion = find_suggestion(node, "delete")
    if not deletion or deletion.imported or deletion.text == PARAGRAPH_MARK:
        return node
    if not any(accepted_text(block.spans) for block in node.blocks()):
        return node
    return replace(node, suggestions=tuple(each for each in node.suggestions if each != deletion))


def _with_row_property(attrs: Attrs) -> Attrs:
    return {**attrs, "word": ensure_row_property(attrs.get("word", ""))}


def _items(node: Node) -> list[Node | Span]:
    return [node, *(each for each in node.spans if not each.is_anchor)]


def _is_unchanged(old: Node, new: Node) -> bool:
    return (
        (old.attrs, old.content, old.suggestions, len(old.children))
        == (new.attrs, new.content, new.suggestions, len(new.children))
    ) and all(map(_is_unchanged, old.children, new.children))


def _all_text(*sides: list[Node]) -> bool:
    return all(node.content is not None for side in sides for node in side)


def _text(node: Node) -> str:
    return " ".join(accepted_text(block.spans) for block in node.blocks()).strip()


def _shows_nothing(node: Node) -> bool:
    return shows_nothing(node.attrs.get("word", ""))
