"""Writes each difference into the first document as a tracked change."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count

from chambers_docedit.engine.compare.appearance import AppearanceResolver, apply_settings
from chambers_docedit.engine.compare.copier import CrossFileCopier
from chambers_docedit.engine.compare.paragraph_diff import (
    OffsetMap,
    ParagraphChange,
    comparable_text,
    describe_concealment,
    diff_paragraphs,
    diff_words,
    read_paragraph,
)
from chambers_docedit.engine.model.atoms import BOUNDARY_ROLES, attached_nodes, find_containers
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.planner.blocks.operations import assign_ids, mark_inserted
from chambers_word.document.text import normalise_spaces, spans_between, splice_spans, text_of, with_offsets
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

_INDENT_TOLERANCE = 1.0
"""In points. Editors round an indent as they convert it."""


class ChangeWriter:
    def __init__(self, old: EditableDocument, new: EditableDocument, author: str, date: str) -> None:
        self._old, self._new = old, new
        self._old_appearances, self._new_appearances = AppearanceResolver(old), AppearanceResolver(new)
        self._author, self._date = author, date
        self._numbers = count(1)
        self._ids = BlockIds(old)
        self.copier = CrossFileCopier(new, old)
        self.notes: dict[str, list[str]] = defaultdict(list)
        """By suggestion id, the facts that the tracked change alone would not show."""

    def new_suggestion(
        self, kind: SuggestionKind = "insert", source: SuggestionSource = SuggestionSource.WORD
    ) -> Suggestion:
        return Suggestion(suggestion_id(next(self._numbers)), kind, self._author, self._date, source)

    def update_paragraph(self, old: Node, new: Node) -> list[tuple[Node, Node]]:
        """Tracks the differences. Returns the pairs of notes and text boxes attached to unchanged text."""
        found = self._diff(old, new)
        self._track_paragraph_format(old, new)
        replaced = [each for each in found if each.settings is None]
        ours = _attached(self._old, old, [each.old for each in replaced])
        theirs = _attached(self._new, new, [each.new for each in replaced])
        if found:
            splices = [(each.old.start, each.old.stop, self._track_change(old, new, each)) for each in found]
            old.content = merge_spans(splice_spans(old.spans, splices))
        return list(zip(ours, theirs, strict=False))

    def delete(self, root: Node, deletion: Suggestion) -> None:
        for node in root.walk():
            if node.content is not None:
                node.content = tuple(refresh_suggestion_text(self._mark_deleted(node.spans, deletion)))
            if node.type == "tableRow" or (node is root and node.content is not None):
                node.suggestions = (deletion,)

    def insert(self, new: Node, insertion: Suggestion) -> Node:
        """Returns a tracked copy of a node of the second document."""
        for block in new.blocks():
            paragraph = read_paragraph(block, self._new_appearances)
            self._note(insertion, describe_concealment(paragraph, range(len(paragraph.text))))
        mark_inserted([copy := self.copier.copy_node(new)], insertion)
        self._insert_attachments(insertion)
        return copy

    def move(self, old: Node, new: Node, insertion: Suggestion) -> Node:
        """Returns the copy for the new position. Words that also changed are not marked as moved."""
        self._note_changes(old, new, insertion)
        copy = self.copier.copy_node(new)
        changed = diff_words(comparable_text(old.spans), comparable_text(copy.spans))
        self.delete(old, replace(insertion, kind="delete"))
        mark_inserted([copy], insertion)
        self._insert_attachments(insertion)
        _mark_moved(old, [each.old for each in changed])
        _mark_moved(copy, [each.new for each in changed])
        return copy

    def assign_ids(self, nodes: Iterable[Node]) -> None:
        assign_ids(nodes, self._ids)

    def _diff(self, old: Node, new: Node) -> list[ParagraphChange]:
        return diff_paragraphs(
            read_paragraph(old, self._old_appearances), read_paragraph(new, self._new_appearances)
        )

    def _note_changes(self, old: Node, new: Node, move: Suggestion) -> None:
        """Notes each change in moved text, its notes and its text boxes, as a reader would expect none."""
        for each in self._diff(old, new):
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

    def _track_change(self, old: Node, new: Node, change: ParagraphChange) -> list[Span]:
        removed, added, description, settings = change
        suggestion = self.new_suggestion()
        self._note(suggestion, description)
        if settings:
            return refresh_suggestion_text(
                _reformat(span, settings, suggestion) for span in _slice(old, removed)
            )
        deleted = self._mark_deleted(_slice(old, removed), replace(suggestion, kind="delete"))
        new_spans = [span.with_suggestions(suggestion) for span in self.copier.copy_spans(_slice(new, added))]
        self._insert_attachments(suggestion)
        return refresh_suggestion_text(deleted + new_spans)

    def _track_paragraph_format(self, old: Node, new: Node) -> None:
        attrs = old.attrs
        positions = (self._old.list_position(old), self._new.list_position(new))
        if len({position and (position.level, position.bullet) for position in positions}) > 1:
            attrs = merge_attrs(attrs, self.copier.list_attrs(new, attrs))
        ours, theirs = self._old_appearances.layout(attrs), self._new_appearances.layout(new.attrs)
        if ours != theirs and text_of(new):
            changed = {name: now for name, now in theirs.items() if _differs(ours[name], now)}
            attrs = merge_attrs(attrs, changed)
        if attrs != old.attrs:
            old.attrs, old.suggestions = attrs, (self.new_suggestion().as_format_change(old.attrs, attrs),)

    def _mark_deleted(self, spans: Sequence[Span], deletion: Suggestion) -> list[Span]:
        """Half of a field would break the file, so the boundaries of one that continues elsewhere stay."""
        containers, deleted = find_containers(spans), []
        for at, span in with_offsets(spans):
            is_boundary = span.atom and span.atom.role in BOUNDARY_ROLES
            unpaired = is_boundary and not any(each.start <= at < each.end for each in containers)
            deleted.append(span if unpaired or span.is_anchor else span.with_suggestions(deletion))
            for holder in attached_nodes(self._old, span):
                self.delete(holder, deletion)
        return deleted

    def _insert_attachments(self, insertion: Suggestion) -> None:
        while self.copier.attachments:
            story, holder = self.copier.attachments.pop(0)
            mark_inserted(holder.children, replace(insertion, source=SuggestionSource.WORD))
            self.assign_ids(holder.children)
            self._old.stories.setdefault(story, Node("doc", {"id": story})).children.append(holder)

    def _note(self, suggestion: Suggestion, note: str) -> None:
        if note:
            self.notes[suggestion.id].append(note)


def _reformat(span: Span, settings: Attrs, suggestion: Suggestion) -> Span:
    marks = apply_settings(span.marks, settings) if comparable_text([span]) else span.marks
    if marks == span.marks:
        return span
    return span._replace(marks=marks).with_suggestions(suggestion.as_format_change(span.marks, marks))


def _mark_moved(block: Node, except_ranges: list[range]) -> None:
    """Turns the block's deletion or insertion into one end of a move, except in these ranges of its text."""

    def as_move(item: Span | Node) -> tuple[Suggestion, ...]:
        return tuple(replace(each, source=SuggestionSource.AGENT_MOVE) for each in item.suggestions)

    ranges = map(OffsetMap(block.spans).to_spans, filter(None, except_ranges))
    unmoved = [(each.start, each.stop, _slice(block, each)) for each in ranges]
    spans = [span._replace(suggestions=as_move(span)) for span in block.spans]
    block.content = tuple(refresh_suggestion_text(splice_spans(spans, unmoved)))
    block.suggestions = as_move(block)


def _differs(was: str | float, now: str | float) -> bool:
    return was != now if isinstance(was, str) or isinstance(now, str) else abs(was - now) > _INDENT_TOLERANCE


def _slice(block: Node, text_range: range) -> list[Span]:
    return [span for _, span in spans_between(block.spans, text_range.start, text_range.stop)]


def _attached(document: EditableDocument, block: Node, changed: list[range]) -> list[Node]:
    """Returns the notes and text boxes that are attached to the block's unchanged text."""
    atoms = ((at, span) for at, span in with_offsets(block.spans) if span.atom)
    kept = (span for at, span in atoms if not any(at in each for each in changed))
    return [each for span in kept for each in attached_nodes(document, span)]
