"""`format`."""

from typing import Any

from chambers_docedit.engine.model.atoms import find_containers
from chambers_docedit.engine.model.steps import SetMarks
from chambers_docedit.engine.planner.commands.formats import Format, Mark
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.matching import Match
from chambers_docedit.engine.planner.results import format_already_pending, unsupported
from chambers_docedit.engine.planner.text.new_text import is_visible
from chambers_docedit.engine.planner.text.occurrences import targets_of
from chambers_docedit.engine.planner.text.redliner import Redliner
from chambers_word.document.spans import length_of, spans_between
from chambers_word.formatting.runs import (
    HIGHLIGHTS,
    PROPERTY_OF_MARK,
    character_style,
    has_direct_property,
    remove_character_style,
    turn_off_mark,
)
from chambers_word.formatting.styles import Styles
from chambers_word.tree import AtomRole, Marks, Span, find_suggestion, merge_attrs

_RIVALS = {"subscript": "superscript", "superscript": "subscript"}
_DECORATIONS = {"underline": "underline", "line-through": "strike"}


def format_text(draft: CommandContext, command: Format) -> None:
    for match in targets_of(draft, command):
        block, _, start, end = match
        draft.refuse_own(block, draft.own_within(block, start, end))
        draft.claim_text(block, start, end)
        dresser = _Dresser(draft.document.definitions.styles, block.attrs.get("styleId"), command)
        pieces = [
            (at, span, dresser.changed(span.marks))
            for at, span in draft.batch.ruler(block).within(start, end)
            if is_visible(span)
        ]
        # A stock editor keeps no formatting on its inline nodes.
        changing = [
            (at, span, marks)
            for at, span, marks in pieces
            if marks != span.marks and not (span.atom and span.atom.role == AtomRole.FOREIGN)
        ]
        draft.refuse_locked(block, [(at, at + len(span.text)) for at, span, _ in changing])
        if any(
            "link" in span.marks and span.marks["link"] != marks.get("link") for _, span, marks in changing
        ):
            _retype(draft, match, pieces)
            continue
        for at, span, marks in changing:
            if other := find_suggestion(span, "format"):
                raise format_already_pending(other.author)
            suggestion = draft.suggest("format", span.text).as_format_change(span.marks, marks)
            draft.steps.append(
                SetMarks(block, at, (span._replace(marks=marks).with_suggestions(suggestion),))
            )


def _retype(draft: CommandContext, match: Match, pieces: list[tuple[int, Span, Marks]]) -> None:
    """Word cannot track a change to a link, so its text is deleted and typed again."""
    block, _, start, end = match
    for field in find_containers(block.spans):
        if field.field and field.start < end and start < field.end:
            start, end = min(start, field.start), max(end, field.end)
    if length_of(span for _, span in spans_between(block.spans, start, end) if is_visible(span)) > length_of(
        span for _, span, _ in pieces
    ):
        raise unsupported("it is part of a longer link; take the link's whole text")
    draft.claim_text(block, start, end)
    redliner = Redliner(draft, block)
    redliner.strike(start, end, take_objects=False)
    redliner.put(end, [Span(span.text, marks) for _, span, marks in pieces])


class _Dresser:
    def __init__(self, styles: Styles, paragraph_style: str | None, command: Format) -> None:
        self._styles = styles
        self._paragraph_style = paragraph_style
        self._command = command

    def changed(self, marks: Marks) -> Marks:
        for kind in self._command.remove_marks or ():
            marks = self._without(marks, kind)
        for mark in self._command.add_marks or ():
            marks = self._with(marks, mark)
        return marks

    def _with(self, marks: Marks, mark: Mark) -> Marks:
        given = mark.given
        decoration = given.pop("textDecorationLine", None)
        match mark.kind:
            case "textStyle":
                marks = _styled(marks, given)
            case "highlight":
                colour = given.get("highlightColor") or given.get("color") or HIGHLIGHTS["yellow"]
                marks = {**marks, "highlight": {"color": colour}}
            case "link":
                now = marks.get("link", {})
                marks = (
                    marks if all(now.get(name) == given[name] for name in given) else {**marks, "link": given}
                )
            case kind:
                marks = self._switched_on(marks, kind)
        if decoration == "none":
            return self._without(self._without(marks, "underline"), "strike")
        return self._switched_on(marks, _DECORATIONS[decoration]) if decoration else marks

    def _switched_on(self, marks: Marks, kind: str) -> Marks:
        return (
            marks if self._shows(marks, kind) else merge_attrs(marks, {kind: {}, _RIVALS.get(kind, ""): None})
        )

    def _without(self, marks: Marks, kind: str) -> Marks:
        if not self._shows(marks, kind):
            return marks
        if self._supplied(marks, kind):
            return turn_off_mark(marks, kind)
        marks = merge_attrs(marks, {kind: None})
        return remove_character_style(marks) if kind == "link" and character_style(marks) else marks

    def _shows(self, marks: Marks, kind: str) -> bool:
        return kind in marks or (self._supplied(marks, kind) and not has_direct_property(marks, kind))

    def _supplied(self, marks: Marks, kind: str) -> bool:
        if kind not in PROPERTY_OF_MARK:
            return False
        setting = self._styles.run_property(
            PROPERTY_OF_MARK[kind], self._paragraph_style, character_style(marks)
        )
        return setting == kind if kind in _RIVALS else bool(setting)


def _styled(marks: Marks, given: dict[str, Any]) -> Marks:
    if "fontSize" in given:
        given["fontSize"] = f"{round(given['fontSize'] * 2) / 2:g}pt"
    style = {**marks.get("textStyle", {}), **given}
    return merge_attrs(
        marks, {"textStyle": style or None, **({"code": None} if "fontFamily" in given else {})}
    )
