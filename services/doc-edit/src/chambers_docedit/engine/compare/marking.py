"""Writes each difference into the first document, as a tracked change."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count

from chambers_docedit.engine.compare.appearance import Appearances, restyled
from chambers_docedit.engine.compare.importing import Importer
from chambers_docedit.engine.compare.paragraphs import Alteration, alterations, concealment_in, version_of
from chambers_docedit.engine.compare.wording import Positions, hunks, line_of
from chambers_docedit.engine.model.atoms import BOUNDARY_ROLES, attached_nodes, find_containers
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.sections import place_of
from chambers_docedit.engine.planner.blocks.operations import assign_ids, mark_inserted
from chambers_word.document.spans import spans_between, splice_spans, with_offsets
from chambers_word.document.text import normalise_spaces, text_of
from chambers_word.ids import BlockIds, suggestion_id
from chambers_word.tree import (
    Attrs,
    Node,
    Span,
    Suggestion,
    SuggestionKind,
    SuggestionSource,
    accepted_text,
    merge_attrs,
    merge_spans,
    refresh_suggestion_text,
)

_LEAST_SHIFT = 1.0
"""In points. Editors round an indent as they convert it."""


class Marker:
    def __init__(self, old: EditableDocument, new: EditableDocument, author: str, date: str) -> None:
        self._old, self._new = old, new
        self._old_appearances, self._new_appearances = Appearances(old), Appearances(new)
        self._author, self._date = author, date
        self._numbers = count(1)
        self._ids = BlockIds(old)
        self.importer = Importer(new, old)
        self.notes: dict[str, list[str]] = defaultdict(list)
        """By a suggestion's id, what its marks alone would not tell a reader."""

    def suggestion(
        self, kind: SuggestionKind = "insert", source: SuggestionSource = SuggestionSource.WORD
    ) -> Suggestion:
        return Suggestion(suggestion_id(next(self._numbers)), kind, self._author, self._date, source)

    def reword(self, old: Node, new: Node) -> list[tuple[Node, Node]]:
        """Returns the notes and text boxes that hang from the text that both have, in pairs."""
        found = self._alterations(old, new)
        self._reshape(old, new)
        retyped = [each for each in found if each.settings is None]
        ours = _attached(self._old, old, [each.old for each in retyped])
        theirs = _attached(self._new, new, [each.new for each in retyped])
        if found:
            splices = [(each.old.start, each.old.stop, self._altered(old, new, each)) for each in found]
            old.content = merge_spans(splice_spans(old.spans, splices))
        return list(zip(ours, theirs, strict=False))

    def delete(self, root: Node, deletion: Suggestion) -> None:
        for node in root.walk():
            if node.content is not None:
                node.content = tuple(refresh_suggestion_text(self._struck(node.spans, deletion)))
            if node.type == "tableRow" or (node is root and node.content is not None):
                node.suggestions = (deletion,)

    def inserted(self, new: Node, insertion: Suggestion) -> Node:
        """A tracked copy of a node of the second document."""
        for block in new.blocks():
            version = version_of(block, self._new_appearances)
            self._note(insertion, concealment_in(version, range(len(version.line))))
        mark_inserted([copy := self.importer.copy_node(new)], insertion)
        self._take_attachments(insertion)
        return copy

    def move(self, old: Node, new: Node, insertion: Suggestion) -> Node:
        """Returns the copy at the new place. Words that changed on the way are not marked as moved."""
        self._note_changes(old, new, insertion)
        copy = self.importer.copy_node(new)
        changed = hunks(line_of(old.spans), line_of(copy.spans))
        self.delete(old, replace(insertion, kind="delete"))
        mark_inserted([copy], insertion)
        self._take_attachments(insertion)
        _as_moved(old, [each.old for each in changed])
        _as_moved(copy, [each.new for each in changed])
        return copy

    def name(self, nodes: Iterable[Node]) -> None:
        assign_ids(nodes, self._ids)

    def _alterations(self, old: Node, new: Node) -> list[Alteration]:
        return alterations(version_of(old, self._old_appearances), version_of(new, self._new_appearances))

    def _note_changes(self, old: Node, new: Node, move: Suggestion) -> None:
        """A reader takes a move for the same words, and so also the notes and text boxes that go with it."""
        for each in self._alterations(old, new):
            was, now = (
                normalise_spaces(accepted_text(_slice(*side))) for side in ((old, each.old), (new, each.new))
            )
            change = f"“{was}”" if was == now else f"“{was}” changed to “{now}”"
            self._note(move, f"{change} {each.description}".strip())
        ours, theirs = (
            [block for holder in _attached(*side, []) for block in holder.blocks()]
            for side in ((self._old, old), (self._new, new))
        )
        if len(ours) != len(theirs):
            self._note(move, "its notes or text boxes changed")
            return
        for pair in zip(ours, theirs, strict=True):
            self._note_changes(*pair, move)

    def _altered(self, old: Node, new: Node, alteration: Alteration) -> list[Span]:
        going, coming, description, settings = alteration
        suggestion = self.suggestion()
        self._note(suggestion, description)
        if settings:
            return refresh_suggestion_text(
                _reformatted(span, settings, suggestion) for span in _slice(old, going)
            )
        struck = self._struck(_slice(old, going), replace(suggestion, kind="delete"))
        typed = [span.with_suggestions(suggestion) for span in self.importer.copy_spans(_slice(new, coming))]
        self._take_attachments(suggestion)
        return refresh_suggestion_text(struck + typed)

    def _reshape(self, old: Node, new: Node) -> None:
        attrs = old.attrs
        ranks = (place_of(*each) for each in ((self._old, old), (self._new, new)))
        if len({place and (place.level, place.bullet) for place in ranks}) > 1:
            attrs = merge_attrs(attrs, self.importer.listing(new, attrs))
        ours, theirs = self._old_appearances.shape(attrs), self._new_appearances.shape(new.attrs)
        if ours != theirs and text_of(new):
            attrs = merge_attrs(
                attrs, {name: now for name, now in theirs.items() if _shifted(ours[name], now)}
            )
        if attrs != old.attrs:
            old.attrs, old.suggestions = attrs, (self.suggestion().as_format_change(old.attrs, attrs),)

    def _struck(self, spans: Sequence[Span], deletion: Suggestion) -> list[Span]:
        """Half of a field would break the file, so the ends of one that runs on elsewhere stay."""
        whole, struck = find_containers(spans), []
        for at, span in with_offsets(spans):
            loose = (
                span.atom
                and span.atom.role in BOUNDARY_ROLES
                and not any(e.start <= at < e.end for e in whole)
            )
            struck.append(span if loose or span.is_anchor else span.with_suggestions(deletion))
            for holder in attached_nodes(self._old, span):
                self.delete(holder, deletion)
        return struck

    def _take_attachments(self, insertion: Suggestion) -> None:
        while self.importer.attachments:
            story, holder = self.importer.attachments.pop(0)
            mark_inserted(holder.children, replace(insertion, source=SuggestionSource.WORD))
            self.name(holder.children)
            self._old.stories.setdefault(story, Node("doc", {"id": story})).children.append(holder)

    def _note(self, suggestion: Suggestion, note: str) -> None:
        if note:
            self.notes[suggestion.id].append(note)


def _reformatted(span: Span, settings: Attrs, suggestion: Suggestion) -> Span:
    marks = restyled(span.marks, settings) if line_of([span]) else span.marks
    if marks == span.marks:
        return span
    return span._replace(marks=marks).with_suggestions(suggestion.as_format_change(span.marks, marks))


def _as_moved(block: Node, but: list[range]) -> None:
    """Turns its deletion or insertion into one end of a move, but for these stretches of its line."""

    def moving(item: Span | Node) -> tuple[Suggestion, ...]:
        return tuple(replace(each, source=SuggestionSource.AGENT_MOVE) for each in item.suggestions)

    plain = [(each, _slice(block, each)) for each in map(Positions(block.spans).of, filter(None, but))]
    spans = [span._replace(suggestions=moving(span)) for span in block.spans]
    block.content = tuple(
        refresh_suggestion_text(splice_spans(spans, [(each.start, each.stop, kept) for each, kept in plain]))
    )
    block.suggestions = moving(block)


def _shifted(was: str | float, now: str | float) -> bool:
    return was != now if isinstance(was, str) or isinstance(now, str) else abs(was - now) > _LEAST_SHIFT


def _slice(block: Node, stretch: range) -> list[Span]:
    return [span for _, span in spans_between(block.spans, stretch.start, stretch.stop)]


def _attached(document: EditableDocument, block: Node, changed: list[range]) -> list[Node]:
    """The notes and text boxes that hang from its unchanged text."""
    kept = (
        span
        for at, span in with_offsets(block.spans)
        if span.atom and not any(at in some for some in changed)
    )
    return [each for span in kept for each in attached_nodes(document, span)]
