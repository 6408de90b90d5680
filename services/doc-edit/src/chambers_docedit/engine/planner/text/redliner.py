"""Records tracked changes in one block: marks ranges as deleted, and inserts new text next to them."""

from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum

from chambers_docedit.engine.model import atoms, new_text
from chambers_docedit.engine.model.cells import cell_around
from chambers_docedit.engine.model.references import would_show
from chambers_docedit.engine.model.steps import InsertText, SetMarks
from chambers_docedit.engine.model.text import raw_text
from chambers_docedit.engine.model.word_diff import TextHunk
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import unsupported
from chambers_docedit.engine.planner.text import warnings
from chambers_word.document.text import SpanIndex, length_of
from chambers_word.markup.containers import check_box_characters
from chambers_word.markup.wml import parse_element
from chambers_word.tree import (
    OBJECT_CHAR,
    Node,
    Span,
    accepted_text,
    find_suggestion,
    format_changes,
    merge_spans,
)


class InsertOrder(IntEnum):
    """The order of the texts that several commands insert at the same position."""

    STARTS_BLOCK = -1
    ENDS_PRECEDING = 0
    AFTER_PRECEDING = 1
    BEFORE_FOLLOWING = 2
    STARTS_FOLLOWING = 3


class Redliner:
    def __init__(self, ctx: CommandContext, block: Node, spans: Sequence[Span] | None = None) -> None:
        """If given, `spans` are used instead of the block's own, and must have the same positions."""
        self._ctx = ctx
        self._block = block
        self._spans = ctx.batch.span_index(block) if spans is None else SpanIndex(spans)
        self._containers = atoms.find_containers(self._spans.spans)
        unhidden = new_text.unhide_spans(ctx.document.definitions.styles, block.attrs, self._spans.spans)
        self._formats = self._spans if unhidden is self._spans.spans else SpanIndex(unhidden)
        """The spans that new text inherits its formatting from."""
        self._merged: dict[TextHunk, list[TextHunk]] = {}
        """Maps each widened hunk to the hunks that it replaced."""

    def replace(self, hunks: list[TextHunk], *, target_start: int) -> None:
        """Replaces words. Pictures and footnotes among them stay, because the author could not see them."""
        orders = [InsertOrder.ENDS_PRECEDING] * len(hunks)
        if hunks and hunks[0].start == hunks[0].end == target_start:
            orders[0] = InsertOrder.STARTS_FOLLOWING
        self._apply(list(map(self._adjust_insertion, hunks, orders)), orders, with_objects=False)

    def insert(self, at: int, text: str, order: InsertOrder) -> None:
        self._apply([self._adjust_insertion(TextHunk(at, at, text), order)], [order], with_objects=False)

    def delete(self, ranges: list[tuple[int, int]]) -> None:
        hunks = [TextHunk(start, end, "") for start, end in ranges]
        self._apply(hunks, [InsertOrder.ENDS_PRECEDING] * len(hunks), with_objects=True)

    def mark_deleted(
        self, start: int, end: int, *, with_objects: bool, with_ends: bool = False, with_number: bool = False
    ) -> None:
        """Adds the steps that delete a range, without claiming or checking it.

        `with_ends` includes the ends of fields that continue in another deleted block. `with_number` includes
        a note's own number, which is deleted only with the note.
        """
        contained = [
            each
            for each in self._containers
            if start <= each.start and each.end <= end and (with_objects or self._text_range(each))
        ]
        deleted: list[tuple[int, Span]] = []
        for at, span in self._spans.within(start, end):
            if span.atom is not None:
                if span.is_anchor or (span.is_note_number and not with_number):
                    continue
                is_boundary = span.atom.role in atoms.BOUNDARY_ROLES
                included = with_ends if is_boundary else with_objects or span.plain_text.strip()
                if not included and not any(each.start <= at < each.end for each in contained):
                    continue
            if not find_suggestion(span, "delete"):
                deleted.append((at, span))
        deletion = self._ctx.suggest("delete", "".join(span.plain_text for _, span in deleted))
        for at, span in deleted:
            self._ctx.steps.append(SetMarks(self._block, at, (span.with_suggestions(deletion),)))
            for attachment in atoms.attached_nodes(self._ctx.document, span):
                self._delete_attachment(attachment)

    def insert_spans(self, at: int, spans: Sequence[Span], order: int = InsertOrder.ENDS_PRECEDING) -> None:
        """Adds the step that inserts spans. Text that inherits a pending format change joins that change."""
        insertion = self._ctx.suggest("insert", "".join(span.text for span in spans))
        warnings.check_fits(self._ctx, cell_around(self._ctx.document, self._block), insertion.text)
        inserted = tuple(
            Span(text, marks, (insertion, *[replace(each, text=text) for each in changes]))
            for text, marks, changes, _ in merge_spans(map(_keep_only_format, spans))
        )
        self._ctx.steps.append(InsertText(self._block, at, inserted, order))

    def spans_after(self, hunks: list[TextHunk], start: int, end: int) -> list[Span]:
        """The formatted text that this range would have with these changes."""
        spans: list[Span] = []
        for hunk in hunks:
            spans += self._visible_spans(start, hunk.start) + self._new_spans(hunk)
            start = hunk.end
        return spans + self._visible_spans(start, end)

    def _apply(self, hunks: list[TextHunk], orders: list[InsertOrder], *, with_objects: bool) -> None:
        order_at = {hunk.start: order for hunk, order in zip(hunks, orders, strict=True)}
        hunks = self._ctx.batch.tick_boxes.in_hunks(self._spans.spans, hunks)
        for container in self._containers:
            hunks = self._widen_to_container(container, hunks)
        if hunks:
            self._ctx.check_unlocked(self._block, [(hunk.start, hunk.end) for hunk in hunks])
            self._check_no_check_box(hunks)
        for hunk in hunks:
            start, end, _ = hunk
            self._ctx.claim_text(self._block, start, end)
            self._ctx.check_range_not_own(self._block, start, end)
            self.mark_deleted(start, end, with_objects=with_objects)
            if spans := self._new_spans(hunk):
                order = order_at.get(start, InsertOrder.ENDS_PRECEDING)
                if order != InsertOrder.ENDS_PRECEDING and self._visible_spans(start, end):
                    order = InsertOrder.ENDS_PRECEDING
                self.insert_spans(end, spans, order)

    def _check_no_check_box(self, hunks: list[TextHunk]) -> None:
        """A check box may be deleted whole. Its state is not tracked, so its character must not change."""
        controls = [each.attrs.get("word", "") for each in self._ctx.document.ancestors(self._block)]
        for start, end, xml, is_field in self._containers:
            touching = (hunk for hunk in hunks if hunk.start < end and start < hunk.end)
            if not is_field and any(start < hunk.start or hunk.end < end for hunk in touching):
                controls.append(xml)
        if any("checkbox" in xml and check_box_characters(parse_element(xml, "sdt")) for xml in controls):
            raise unsupported(
                "it is a check box, and Word cannot track whether one is ticked; ask the lawyer to click it"
            )

    def _new_spans(self, hunk: TextHunk) -> list[Span]:
        """The hunk's text, formatted. Text that a widened hunk only reinserts keeps its own formatting."""
        start, end, text = hunk
        if hunk in self._merged:
            return self.spans_after(self._merged[hunk], start, end)
        if not text:
            return []
        if replaced := [span for _, span in self._formats.within(start, end) if new_text.is_visible(span)]:
            spans = new_text.inherit_marks(text, replaced)
        else:
            attrs = new_text.unhide_paragraph_mark(self._ctx.document.definitions.styles, self._block.attrs)
            offset, nearby = self._formats.around(start, new_text.is_visible)
            spans = [new_text.inherit_adjacent_marks(text, nearby, start - offset, attrs)]
        batch = self._ctx.batch
        return batch.tick_boxes.with_font(batch.terms.apply_in_block(self._block, self._formats, hunk, spans))

    def _visible_spans(self, start: int, end: int) -> list[Span]:
        return [span for _, span in self._spans.within(start, end) if new_text.is_visible(span)]

    def _adjust_insertion(self, hunk: TextHunk, order: InsertOrder) -> TextHunk:
        if hunk.start < hunk.end:
            return hunk
        offset, nearby = self._spans.around(hunk.start, new_text.is_visible)
        with_following = order >= InsertOrder.BEFORE_FOLLOWING
        at = offset + new_text.insertion_point(nearby, hunk.start - offset, with_following=with_following)
        return TextHunk(at, at, hunk.text)

    def _widen_to_container(self, container: atoms.InlineContainer, hunks: list[TextHunk]) -> list[TextHunk]:
        """Widens hunks that would leave an empty field, or a change that Word's next update would undo."""
        first, last = self._text_range(container) or (0, 0)
        touching = [hunk for hunk in hunks if hunk.start < last and first < hunk.end]
        if not touching:
            return hunks
        start, end, text = touching[0]
        covers = start <= first and last <= end
        emptied = covers and ((start, end) != (first, last) or (container.field and not text))
        if not emptied and (not container.computed or self._updates_field(container, touching, first, last)):
            return hunks
        if container.computed and not (covers and not text):
            shown = accepted_text(self._visible_spans(first, last))
            warnings.note_field_replaced(self._ctx, shown)
        wide = TextHunk(min(start, container.start), max(touching[-1].end, container.end), text)
        inside = [hunk for hunk in hunks if hunk in touching or wide.start < hunk.start < wide.end]
        if inside != [wide]:
            self._merged[wide] = inside
        return sorted([*(hunk for hunk in hunks if hunk not in inside), wide])

    def _updates_field(
        self, field: atoms.InlineContainer, hunks: list[TextHunk], start: int, end: int
    ) -> bool:
        """Whether the hunks only give a cross-reference the number that Word's next update would give it."""
        if hunks[0].start < start or end < hunks[-1].end:
            return False
        text = ""
        for hunk in hunks:
            text += accepted_text(self._visible_spans(start, hunk.start)) + hunk.text
            start = hunk.end
        text += accepted_text(self._visible_spans(start, end))
        return would_show(self._ctx.document, self._ctx.batch.bookmarked_clauses, field, text)

    def _text_range(self, container: atoms.InlineContainer) -> tuple[int, int] | None:
        raw = raw_text(span for _, span in self._spans.within(container.start, container.end))
        first = container.end - len(raw.lstrip(OBJECT_CHAR))
        last = container.start + len(raw.rstrip(OBJECT_CHAR))
        return (first, last) if first < last else None

    def _delete_attachment(self, attachment: Node) -> None:
        """A footnote or a text box is deleted with its anchor, so the lawyer should see its text deleted."""
        for block in attachment.blocks():
            end = length_of(block.spans)
            if block not in self._ctx.text_claims:
                self._ctx.claim_subtree(block)
                self._ctx.check_range_not_own(block, 0, end)
                redliner = Redliner(self._ctx, block)
                redliner.mark_deleted(0, end, with_objects=True, with_ends=True, with_number=True)


def _keep_only_format(span: Span) -> Span:
    """Drops a span's suggestions, except the pending format changes that its marks depend on."""
    changes = format_changes(span)
    if any(change.revert(span.marks) != span.marks for change in changes):
        return Span(span.text, span.marks, tuple(changes))
    return Span(span.text, span.marks)
