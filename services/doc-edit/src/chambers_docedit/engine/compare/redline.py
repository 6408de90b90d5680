"""Builds the redline by marking the first document's own nodes. This leaves its index out of date."""

from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

from chambers_docedit.engine.compare.alignment import AlignmentItem, align, find_gaps, find_moves
from chambers_docedit.engine.compare.change_writer import ChangeWriter
from chambers_docedit.engine.compare.paragraph_diff import comparable_text
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.text import IndexPair
from chambers_docedit.engine.planner.blocks.templates import empty_paragraph
from chambers_word.tables import vertical_merges
from chambers_word.tree import Node, Suggestion, SuggestionSource, sort_suggestions


class _Gap(NamedTuple):
    removed: list[Node]
    added: list[Node]
    before: Node | None
    """The next node of the first document that has a match in the second."""
    source: SuggestionSource
    may_move: bool


class RedlineBuilder:
    def __init__(self, old: EditableDocument, new: EditableDocument, author: str, date: str) -> None:
        self.writer = ChangeWriter(old, new, author, date)

    def compare_children(self, old: Node, new: Node) -> None:
        """Compares the blocks of a story, a cell, a note or a text box, or the rows of a table."""
        olds, news = list(old.flow()), list(new.flow())
        items = list(map(_item, olds)), list(map(_item, news))
        pairs = align(*items)
        removed, added = find_gaps(pairs, len(olds), len(news))[-1]
        # Word can never remove the last mark of a cell or a story.
        if removed and added and olds[-1].content is not None and news[-1].content is not None:
            pairs.append((removed[-1], added[-1]))
        for a, b in pairs:
            self._compare_pair(olds[a], news[b])
        if between := _collect_gaps(olds, news, pairs):
            movable = {node for gap in between if gap.may_move for node in (*gap.removed, *gap.added)}
            moves = [
                (a, b) for a, b in find_moves(*items, pairs) if olds[a] in movable and news[b] in movable
            ]
            insertions = self._mark_gaps(between, self._mark_moves(olds, news, moves))
            _insert_before(old, insertions)
            old.children += insertions.get(None, ())

    def _compare_pair(self, old: Node, new: Node) -> None:
        if old.content is not None:
            for holders in self.writer.update_paragraph(old, new):
                self.compare_children(*holders)
        elif old.type == "tableRow":
            for cells in zip(old.flow(), new.flow(), strict=True):
                self.compare_children(*cells)
        else:
            self.compare_children(old, new)

    def _mark_moves(self, olds: list[Node], news: list[Node], moves: list[IndexPair]) -> dict[Node, Node]:
        """Maps both ends of each move to their nodes in the redline."""
        marked: dict[Node, Node] = {}
        suggestions: dict[IndexPair, Suggestion] = {}
        for a, b in moves:
            # A clause and its sub-clauses are one move.
            suggestions[a, b] = suggestions.get((a - 1, b - 1)) or self.writer.new_suggestion()
            marked[olds[a]], marked[news[b]] = olds[a], self.writer.move(olds[a], news[b], suggestions[a, b])
        return marked

    def _mark_gaps(self, between: list[_Gap], marked: dict[Node, Node]) -> dict[Node | None, list[Node]]:
        """Marks the deletions and insertions. Returns the new nodes, by the node that they go before."""
        insertions: dict[Node | None, list[Node]] = {}
        for removed, added, before, source, _ in between:
            for node in removed:
                if node not in marked:
                    self.writer.delete(node, self.writer.new_suggestion("delete", source))
            copies = insertions[before] = []
            for node in added:
                if node in marked:
                    copies.append(marked[node])
                    continue
                insertion = self.writer.new_suggestion("insert", source)
                if not copies and removed and removed[-1].type == node.type == "table":
                    # Word would join the two tables. This separates them, and either decision removes it.
                    copies.append(spacer := empty_paragraph())
                    spacer.suggestions = sort_suggestions((insertion, replace(insertion, kind="delete")))
                copies.append(self.writer.insert(node, insertion))
            self.writer.assign_ids(copies)
        return insertions


def _collect_gaps(olds: list[Node], news: list[Node], pairs: list[IndexPair]) -> list[_Gap]:
    found = []
    for (old_range, new), pair in zip(find_gaps(pairs, len(olds), len(news)), [*pairs, None], strict=True):
        if old_range or new:
            removed, added = olds[old_range.start : old_range.stop], news[new.start : new.stop]
            neighbour = olds[pair[0]] if pair else olds[old_range.start - 1] if pairs else None
            is_movable = neighbour is not None and all(map(_is_plain, (neighbour, *removed, *added)))
            # Saving moves a last paragraph's tracked mark to where Word can act on it, unless it is Word's.
            source = SuggestionSource.AGENT if is_movable and not pair else SuggestionSource.WORD
            found.append(_Gap(removed, added, neighbour if pair else None, source, is_movable))
    return found


def _is_plain(node: Node) -> bool:
    return node.content is not None and "wordSection" not in node.attrs


def _item(node: Node) -> AlignmentItem:
    if node.content is not None:
        return AlignmentItem(node.type, comparable_text(node.spans))
    return AlignmentItem(_shape(node), " ".join([comparable_text(block.spans) for block in node.blocks()]))


def _shape(node: Node) -> Hashable:
    """Word cannot track a new column, so such a table is replaced whole."""
    if node.type == "tableRow":
        return len(list(node.flow())), *vertical_merges(node).items()
    return node.type, max((len(list(row.flow())) for row in node.flow()), default=0)


def _insert_before(parent: Node, insertions: dict[Node | None, list[Node]]) -> None:
    for child in parent.children:
        if child.type == "contentControl":
            _insert_before(child, insertions)
    parent.children = [each for child in parent.children for each in (*insertions.get(child, ()), child)]
