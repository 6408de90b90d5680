"""Marks the first document's own nodes, which leaves its index out of date."""

from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

from chambers_docedit.engine.compare.alignment import Item, aligned, gaps, moved
from chambers_docedit.engine.compare.marking import Marker
from chambers_docedit.engine.compare.wording import line_of
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.text import IndexPair
from chambers_docedit.engine.planner.blocks.builder import empty_paragraph
from chambers_word.tables import vertical_merges
from chambers_word.tree import Node, Suggestion, SuggestionSource, sort_suggestions


class _Gap(NamedTuple):
    going: list[Node]
    coming: list[Node]
    before: Node | None
    """The node of the first document that follows it, which both have."""
    source: SuggestionSource
    may_move: bool


class Redline:
    def __init__(self, old: EditableDocument, new: EditableDocument, author: str, date: str) -> None:
        self.marker = Marker(old, new, author, date)

    def container(self, old: Node, new: Node) -> None:
        """Of a story, a cell, a note or a text box; or of a table, whose items are its rows."""
        olds, news = list(old.flow()), list(new.flow())
        items = list(map(_item, olds)), list(map(_item, news))
        pairs = aligned(*items)
        going, coming = gaps(pairs, len(olds), len(news))[-1]
        # Word can never remove the last mark of a cell or a story.
        if going and coming and olds[-1].content is not None and news[-1].content is not None:
            pairs.append((going[-1], coming[-1]))
        for a, b in pairs:
            self._pair(olds[a], news[b])
        if between := _gaps(olds, news, pairs):
            movable = {node for gap in between if gap.may_move for node in (*gap.going, *gap.coming)}
            moves = [(a, b) for a, b in moved(*items, pairs) if olds[a] in movable and news[b] in movable]
            added = self._close(between, self._mark_moves(olds, news, moves))
            _put_before(old, added)
            old.children += added.get(None, ())

    def _pair(self, old: Node, new: Node) -> None:
        if old.content is not None:
            for holders in self.marker.reword(old, new):
                self.container(*holders)
        elif old.type == "tableRow":
            for cells in zip(old.flow(), new.flow(), strict=True):
                self.container(*cells)
        else:
            self.container(old, new)

    def _mark_moves(self, olds: list[Node], news: list[Node], moves: list[IndexPair]) -> dict[Node, Node]:
        """Returns, for both ends of each, the node that stands for it in the redline."""
        marked: dict[Node, Node] = {}
        suggestions: dict[IndexPair, Suggestion] = {}
        for a, b in moves:
            # A clause and its sub-clauses are one move.
            suggestions[a, b] = suggestions.get((a - 1, b - 1)) or self.marker.suggestion()
            marked[olds[a]], marked[news[b]] = olds[a], self.marker.move(olds[a], news[b], suggestions[a, b])
        return marked

    def _close(self, between: list[_Gap], marked: dict[Node, Node]) -> dict[Node | None, list[Node]]:
        """Returns the new nodes, by the node that they are to stand before."""
        added: dict[Node | None, list[Node]] = {}
        for going, coming, before, source, _ in between:
            for node in going:
                if node not in marked:
                    self.marker.delete(node, self.marker.suggestion("delete", source))
            copies = added[before] = []
            for node in coming:
                if node in marked:
                    copies.append(marked[node])
                    continue
                insertion = self.marker.suggestion("insert", source)
                if not copies and going and going[-1].type == node.type == "table":
                    # Word would join the two tables. This parts them, and goes whichever way it is decided.
                    copies.append(spacer := empty_paragraph())
                    spacer.suggestions = sort_suggestions((insertion, replace(insertion, kind="delete")))
                copies.append(self.marker.inserted(node, insertion))
            self.marker.name(copies)
        return added


def _gaps(olds: list[Node], news: list[Node], pairs: list[IndexPair]) -> list[_Gap]:
    found = []
    for (gone, new), pair in zip(gaps(pairs, len(olds), len(news)), [*pairs, None], strict=True):
        if gone or new:
            going, coming = olds[gone.start : gone.stop], news[new.start : new.stop]
            neighbour = olds[pair[0]] if pair else olds[gone.start - 1] if pairs else None
            plain = neighbour is not None and all(map(_is_plain, (neighbour, *going, *coming)))
            # Saving moves our last marks to where Word can act on them, and leaves Word's be.
            source = SuggestionSource.AGENT if plain and not pair else SuggestionSource.WORD
            found.append(_Gap(going, coming, neighbour if pair else None, source, plain))
    return found


def _is_plain(node: Node) -> bool:
    return node.content is not None and "wordSection" not in node.attrs


def _item(node: Node) -> Item:
    if node.content is not None:
        return Item(node.type, line_of(node.spans))
    return Item(_shape(node), " ".join([line_of(block.spans) for block in node.blocks()]))


def _shape(node: Node) -> Hashable:
    """Word cannot track a new column, so such a table is replaced whole."""
    if node.type == "tableRow":
        return len(list(node.flow())), *vertical_merges(node).items()
    return node.type, max((len(list(row.flow())) for row in node.flow()), default=0)


def _put_before(parent: Node, added: dict[Node | None, list[Node]]) -> None:
    for child in parent.children:
        if child.type == "contentControl":
            _put_before(child, added)
    parent.children = [each for child in parent.children for each in (*added.get(child, ()), child)]
