"""Marks the first document's own nodes, which leaves its index out of date."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import count

from chambers_docedit.comparison.alignment import Item, aligned, gaps
from chambers_docedit.comparison.importing import Importer
from chambers_docedit.comparison.wording import hunks, line_of
from chambers_docedit.model.attachments import attached_to
from chambers_docedit.model.document import Document
from chambers_docedit.model.enclosures import ENDS, enclosures
from chambers_docedit.model.sections import place_of
from chambers_docedit.model.spans import placed, spliced, within
from chambers_docedit.planner.blocks.inserting import name_nodes, track
from chambers_docedit.planner.typesetting.typesetter import empty_paragraph
from chambers_word.ids import BlockIds, suggestion_id
from chambers_word.merges import vertical_merges
from chambers_word.tree import Node, Source, Span, Suggestion, in_order, joined, restated, updated


class Redline:
    def __init__(self, old: Document, new: Document, author: str, date: str) -> None:
        self._old, self._new = old, new
        self.importer = Importer(new, old)
        self._ids = BlockIds(old)
        self._suggestions = (
            Suggestion(suggestion_id(number), "insert", author, date, Source.WORD) for number in count(1)
        )

    def container(self, old: Node, new: Node) -> None:
        """Of a story, a cell, a note or a text box; or of a table, whose items are its rows."""
        olds, news = list(old.flow()), list(new.flow())
        pairs = aligned(list(map(_item, olds)), list(map(_item, news)))
        going, coming = gaps(pairs, len(olds), len(news))[-1]
        # Word can never remove the last mark of a cell or a story.
        if going and coming and olds[-1].content is not None and news[-1].content is not None:
            pairs.append((going[-1], coming[-1]))
        added: dict[Node | None, list[Node]] = {}
        for (going, coming), pair in zip(gaps(pairs, len(olds), len(news)), [*pairs, None], strict=True):
            if going or coming:
                gap = olds[going.start : going.stop], news[coming.start : coming.stop]
                # Saving moves our last marks to where Word can act on them, and leaves Word's be.
                around = [*olds[max(going.start - 1, 0) :], *gap[1]] if pair is None and pairs else []
                shifts = around and all(
                    n.content is not None and "wordSection" not in n.attrs for n in around
                )
                added[olds[pair[0]] if pair else None] = self._gap(
                    *gap, Source.AGENT if shifts else Source.WORD
                )
            if pair:
                self._pair(olds[pair[0]], news[pair[1]])
        if added:
            _put_before(old, added)
            old.children += added.get(None, ())

    def _gap(self, going: list[Node], coming: list[Node], source: Source) -> list[Node]:
        for node in going:
            self._delete(node, replace(next(self._suggestions), kind="delete", source=source))
        copies: list[Node] = []
        for node in coming:
            insertion = replace(next(self._suggestions), source=source)
            if not copies and going and going[-1].type == node.type == "table":
                # Word would join the two tables. This parts them, and goes whichever way it is decided.
                copies.append(spacer := empty_paragraph())
                spacer.suggestions = in_order((insertion, replace(insertion, kind="delete")))
            copies.append(self.importer.node(node))
            track(copies[-1:], insertion)
            self._take_attachments(insertion)
        name_nodes(copies, self._ids)
        return copies

    def _pair(self, old: Node, new: Node) -> None:
        if old.content is not None:
            self._paragraph(old, new)
        elif old.type == "tableRow":
            for cells in zip(old.flow(), new.flow(), strict=True):
                self.container(*cells)
        else:
            self.container(old, new)

    def _paragraph(self, old: Node, new: Node) -> None:
        ranks = (place_of(*each) for each in ((self._old, old), (self._new, new)))
        if len({place and (place.level, place.bullet) for place in ranks}) > 1:
            attrs = updated(old.attrs, self.importer.listing(new, old.attrs))
            if attrs != old.attrs:
                old.attrs, old.suggestions = attrs, (next(self._suggestions).changing(old.attrs, attrs),)
        found = hunks(old.spans, new.spans)
        ours, theirs = _attached(old, [h.old for h in found]), _attached(new, [h.new for h in found])
        for holders in zip(map(self._old.find, ours), map(self._new.find, theirs), strict=False):
            if holders[0] and holders[1]:
                self.container(holders[0], holders[1])
        splices = []
        for going, coming in found:
            insertion = next(self._suggestions)
            struck = self._struck(_slice(old, going), replace(insertion, kind="delete"))
            typed = [span.suggesting(insertion) for span in self.importer.spans(_slice(new, coming))]
            self._take_attachments(insertion)
            splices.append((going.start, going.stop, restated(struck + typed)))
        if splices:
            old.content = joined(spliced(old.spans, splices))

    def _delete(self, root: Node, deletion: Suggestion) -> None:
        for node in root.walk():
            if node.content is not None:
                node.content = tuple(restated(self._struck(node.spans, deletion)))
            if node.type == "tableRow" or (node is root and node.content is not None):
                node.suggestions = (deletion,)

    def _struck(self, spans: Sequence[Span], deletion: Suggestion) -> list[Span]:
        """Half of a field would break the file, so the ends of one that runs on elsewhere stay."""
        whole, struck = enclosures(spans), []
        for at, span in placed(spans):
            loose = span.atom and span.atom.role in ENDS and not any(e.start <= at < e.end for e in whole)
            struck.append(span if loose or span.anchor else span.suggesting(deletion))
            for holder in attached_to(self._old, span):
                self._delete(holder, deletion)
        return struck

    def _take_attachments(self, insertion: Suggestion) -> None:
        while self.importer.attachments:
            story, holder = self.importer.attachments.pop(0)
            track(holder.children, replace(insertion, source=Source.WORD))
            name_nodes(holder.children, self._ids)
            self._old.stories.setdefault(story, Node("doc", {"id": story})).children.append(holder)


def _item(node: Node) -> Item:
    if node.content is not None:
        return Item(node.type, line_of(node.spans))
    return Item(_shape(node), " ".join([line_of(block.spans) for block in node.blocks()]))


def _shape(node: Node) -> Hashable:
    """Word cannot track a new column, so such a table is replaced whole."""
    if node.type == "tableRow":
        return len(list(node.flow())), *vertical_merges(node).items()
    return node.type, max((len(list(row.flow())) for row in node.flow()), default=0)


def _slice(block: Node, stretch: range) -> list[Span]:
    return [span for _, span in within(block.spans, stretch.start, stretch.stop)]


def _attached(block: Node, changed: list[range]) -> list[str]:
    """The notes and text boxes that hang from its unchanged text."""
    atoms = ((at, span.atom) for at, span in placed(block.spans) if span.atom and span.atom.attached)
    return [each for at, atom in atoms if not any(at in some for some in changed) for each in atom.attached]


def _put_before(parent: Node, added: dict[Node | None, list[Node]]) -> None:
    for child in parent.children:
        if child.type == "contentControl":
            _put_before(child, added)
    parent.children = [each for child in parent.children for each in (*added.get(child, ()), child)]
