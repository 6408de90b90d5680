"""Marks stretches of a block as deleted, and puts new text beside them."""

from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum

from chambers_docedit.engine.model.atoms import (
    BOUNDARY_ROLES,
    InlineContainer,
    attached_nodes,
    find_containers,
)
from chambers_docedit.engine.model.steps import InsertText, SetMarks
from chambers_docedit.engine.model.text import raw_text
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.text.diff import TextHunk
from chambers_docedit.engine.planner.text.new_text import (
    as_models,
    following,
    inherit_marks,
    insertion_point,
    is_visible,
    with_shown_mark,
)
from chambers_word.document.spans import SpanIndex, length_of
from chambers_word.tree import OBJECT_CHAR, Node, Span, SuggestionSource, find_suggestion, merge_spans


class Turn(IntEnum):
    """The order of the texts that several commands put at one point."""

    STARTS_BLOCK = -1
    ENDS_PRECEDING = 0
    AFTER_PRECEDING = 1
    BEFORE_FOLLOWING = 2
    STARTS_FOLLOWING = 3


class Redliner:
    def __init__(self, draft: CommandContext, block: Node, spans: Sequence[Span] | None = None) -> None:
        """`spans` stand in for the block's own, position for position."""
        self._draft = draft
        self._block = block
        self._spans = draft.batch.ruler(block) if spans is None else SpanIndex(spans)
        self._enclosures = find_containers(self._spans.spans)
        # New text takes its look from these.
        models = as_models(draft.document.definitions.styles, block.attrs, self._spans.spans)
        self._models = self._spans if models is self._spans.spans else SpanIndex(models)
        self._parts: dict[TextHunk, list[TextHunk]] = {}
        """For a hunk that was widened, those that it took in."""

    def replace(self, hunks: list[TextHunk], *, target_start: int) -> None:
        """Replace words. The pictures and footnotes among them stay, since the writer could not see them."""
        turns = [Turn.ENDS_PRECEDING] * len(hunks)
        if hunks and hunks[0].start == hunks[0].end == target_start:
            turns[0] = Turn.STARTS_FOLLOWING
        self._make(list(map(self._settled, hunks, turns)), turns, take_objects=False)

    def add(self, at: int, text: str, turn: Turn) -> None:
        self._make([self._settled(TextHunk(at, at, text), turn)], [turn], take_objects=False)

    def delete(self, ranges: list[tuple[int, int]]) -> None:
        hunks = [TextHunk(start, end, "") for start, end in ranges]
        self._make(hunks, [Turn.ENDS_PRECEDING] * len(hunks), take_objects=True)

    def strike(
        self, start: int, end: int, *, take_objects: bool, take_ends: bool = False, take_number: bool = False
    ) -> None:
        """`take_ends` takes the ends of fields too whose other end is in a block that also goes. A note's own
        number goes only with the note."""
        whole = [
            each
            for each in self._enclosures
            if start <= each.start and each.end <= end and (take_objects or self._text_range(each))
        ]
        struck: list[tuple[int, Span]] = []
        for at, span in self._spans.within(start, end):
            if span.atom is not None:
                enclosed = any(each.start <= at < each.end for each in whole)
                takes = (
                    take_ends if span.atom.role in BOUNDARY_ROLES else take_objects or span.plain_text.strip()
                )
                if span.is_anchor or not (enclosed or takes) or (span.is_note_number and not take_number):
                    continue
            if not find_suggestion(span, "delete"):
                struck.append((at, span))
        deletion = self._draft.suggest("delete", "".join(span.plain_text for _, span in struck))
        for at, span in struck:
            self._draft.steps.append(SetMarks(self._block, at, (span.with_suggestions(deletion),)))
            for attached in attached_nodes(self._draft.document, span):
                self._strike_attached(attached)

    def put(self, at: int, spans: Sequence[Span], turn: Turn = Turn.ENDS_PRECEDING) -> None:
        """Text whose look is a pending change of format joins that change, and is decided with it."""
        insertion = self._draft.suggest("insert", "".join(span.text for span in spans))
        typed = []
        for text, marks, changes, _ in merge_spans(map(_with_only_its_look, spans)):
            restated = [replace(each, text=text) for each in changes]
            typed.append(Span(text, marks, (insertion, *restated)))
        self._draft.steps.append(InsertText(self._block, at, tuple(typed), turn))

    def _make(self, hunks: list[TextHunk], turns: list[Turn], *, take_objects: bool) -> None:
        turn_at = {hunk.start: turn for hunk, turn in zip(hunks, turns, strict=True)}
        for enclosure in self._enclosures:
            hunks = self._taking_in(enclosure, hunks)
        if hunks:
            self._draft.refuse_locked(self._block, [(hunk.start, hunk.end) for hunk in hunks])
        for hunk in hunks:
            start, end, _ = hunk
            self._draft.claim_text(self._block, start, end)
            self._draft.refuse_own(self._block, self._draft.own_within(self._block, start, end))
            self.strike(start, end, take_objects=take_objects)
            if typed := self._typed(hunk):
                turn = turn_at.get(start, Turn.ENDS_PRECEDING)
                self.put(end, typed, Turn.ENDS_PRECEDING if turn and self._visible(start, end) else turn)

    def _typed(self, hunk: TextHunk) -> list[Span]:
        """The hunk's text, dressed. What is only typed again keeps its own look."""
        start, end, text = hunk
        if hunk in self._parts:
            spans: list[Span] = []
            for part in self._parts[hunk]:
                spans, start = spans + self._visible(start, part.start) + self._typed(part), part.end
            return spans + self._visible(start, end)
        if not text:
            return []
        if replaced := [span for _, span in self._models.within(start, end) if is_visible(span)]:
            return inherit_marks(text, replaced)
        attrs = with_shown_mark(self._draft.document.definitions.styles, self._block.attrs)
        offset, nearby = self._models.around(start, is_visible)
        return [following(text, nearby, start - offset, attrs)]

    def _visible(self, start: int, end: int) -> list[Span]:
        return [span for _, span in self._spans.within(start, end) if is_visible(span)]

    def _settled(self, hunk: TextHunk, turn: Turn) -> TextHunk:
        if hunk.start < hunk.end:
            return hunk
        offset, nearby = self._spans.around(hunk.start, is_visible)
        at = offset + insertion_point(
            nearby, hunk.start - offset, with_following=turn >= Turn.BEFORE_FOLLOWING
        )
        return TextHunk(at, at, hunk.text)

    def _taking_in(self, enclosure: InlineContainer, hunks: list[TextHunk]) -> list[TextHunk]:
        """Widen the hunks where they would leave an empty field, or a change that Word's next update
        undoes."""
        first, last = self._text_range(enclosure) or (0, 0)
        touching = [hunk for hunk in hunks if hunk.start < last and first < hunk.end]
        if not touching:
            return hunks
        start, end, text = touching[0]
        covers = start <= first and last <= end
        emptied = covers and ((start, end) != (first, last) or (enclosure.field and not text))
        if not (emptied or enclosure.computed):
            return hunks
        wide = TextHunk(min(start, enclosure.start), max(touching[-1].end, enclosure.end), text)
        inside = [hunk for hunk in hunks if hunk in touching or wide.start < hunk.start < wide.end]
        if inside != [wide]:
            self._parts[wide] = inside
        return sorted([*(hunk for hunk in hunks if hunk not in inside), wide])

    def _text_range(self, enclosure: InlineContainer) -> tuple[int, int] | None:
        raw = raw_text(span for _, span in self._spans.within(enclosure.start, enclosure.end))
        first, last = (
            enclosure.end - len(raw.lstrip(OBJECT_CHAR)),
            enclosure.start + len(raw.rstrip(OBJECT_CHAR)),
        )
        return (first, last) if first < last else None

    def _strike_attached(self, holder: Node) -> None:
        """A footnote or a text box goes with its anchor, and the lawyer should see that its text does."""
        for block in holder.blocks():
            end = length_of(block.spans)
            if block not in self._draft.text_claims:
                self._draft.claim_whole(block)
                self._draft.refuse_own(block, self._draft.own_within(block, 0, end))
                Redliner(self._draft, block).strike(
                    0, end, take_objects=True, take_ends=True, take_number=True
                )


def _with_only_its_look(span: Span) -> Span:
    change = find_suggestion(span, "format")
    if change and change.source != SuggestionSource.WORD_KEPT and change.revert(span.marks) != span.marks:
        return Span(span.text, span.marks, (change,))
    return Span(span.text, span.marks)
