"""The `format` command."""

from functools import partial
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from chambers_docedit.engine.model.atoms import find_containers
from chambers_docedit.engine.model.new_text import is_visible
from chambers_docedit.engine.model.steps import InsertText, SetMarks
from chambers_docedit.engine.model.text import slice_spans
from chambers_docedit.engine.planner import schema
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.matching import Match
from chambers_docedit.engine.planner.results import format_already_pending, invalid, unsupported
from chambers_docedit.engine.planner.text.occurrences import find_matches
from chambers_docedit.engine.planner.text.redliner import InsertOrder, Redliner
from chambers_word.document.text import length_of
from chambers_word.formatting import runs
from chambers_word.formatting.styles import Styles
from chambers_word.tree import AtomRole, Marks, Span, Suggestion, merge_attrs

_OnOffKind = Literal["bold", "italic", "underline", "strike", "subscript", "superscript", "code"]
MarkKind = Literal[_OnOffKind, "textStyle", "highlight", "link"]
_ATTRS_OF_MARK = {
    "textStyle": {"fontFamily", "fontSize", "color", "textDecorationLine"},
    "underline": {"textDecorationLine"},
    "strike": {"textDecorationLine"},
    "highlight": {"highlightColor", "color"},
    "link": {"href", "target"},
}
_OPPOSITES = {"subscript": "superscript", "superscript": "subscript"}
_DECORATIONS = {"underline": "underline", "line-through": "strike"}


class MarkAttrs(schema.StrictModel):
    fontFamily: Annotated[schema.ShortText, Field(max_length=31)] | None = None
    """For textStyle."""
    fontSize: schema.FontSize | None = None
    """For textStyle, in points."""
    color: schema.TextColour | None = None
    """For textStyle, as #RRGGBB."""
    textDecorationLine: Literal["underline", "line-through", "none"] | None = None
    """For textStyle."""
    highlightColor: schema.HighlightColour | None = None
    """For highlight, as #RRGGBB. Yellow if absent."""
    href: schema.Href | None = None
    """For link: starts with http://, https:// or mailto:."""
    target: Literal["_blank", "_self"] | None = None
    """For link."""


class Mark(schema.StrictModel):
    kind: MarkKind
    attrs: MarkAttrs | None = None

    @property
    def attr_values(self) -> dict[str, Any]:
        return self.attrs.model_dump(exclude_none=True) if self.attrs else {}

    @model_validator(mode="after")
    def _check_attrs(self) -> Self:
        for name in self.attr_values.keys() - _ATTRS_OF_MARK.get(self.kind, set()):
            owner = next(kind for kind, names in _ATTRS_OF_MARK.items() if name in names)
            raise invalid("add_marks", f"{name} belongs to a {owner} mark, not to {self.kind}")
        if self.kind == "link" and "href" not in self.attr_values:
            raise invalid("add_marks", "a link needs attrs.href")
        if self.kind == "textStyle" and not self.attr_values:
            raise invalid("add_marks", "a textStyle needs attrs, such as fontSize")
        return self


class Format(schema.MultiMatchCommand):
    """Change these marks of the target and no others. Put all the changes to one text in one command."""

    type: Literal["format"]
    add_marks: Annotated[list[Mark], Field(max_length=20)] | None = None
    remove_marks: Annotated[list[MarkKind], Field(max_length=20)] | None = None

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        added = {mark.kind for mark in self.add_marks or ()}
        if not added and not self.remove_marks:
            raise invalid("add_marks", "give add_marks, remove_marks or both")
        if {"subscript", "superscript"} <= added:
            raise invalid("add_marks", "text cannot be both subscript and superscript")
        for kind in added.intersection(self.remove_marks or ()) - {"textStyle", "highlight", "link"}:
            raise invalid("remove_marks", f"{kind} is both added and removed")
        return self


def plan_format(ctx: CommandContext, command: Format) -> None:
    ctx.formats_text = partial(_format_insertion, command)
    for match in find_matches(ctx, command):
        block, _, start, end = match
        ctx.claim_text(block, start, end)
        editor = _MarkEditor(ctx.document.definitions.styles, block.attrs.get("styleId"))
        formatted = [
            (at, span, editor.apply(span.marks, command))
            for at, span in ctx.batch.span_index(block).within(start, end)
            if is_visible(span)
        ]
        # A stock editor keeps no formatting on its inline nodes.
        changed = [
            (at, span, marks)
            for at, span, marks in formatted
            if marks != span.marks and not (span.atom and span.atom.role == AtomRole.FOREIGN)
        ]
        ctx.check_unlocked(block, [(at, at + len(span.text)) for at, span, _ in changed])
        if any(span.marks["link"] != marks.get("link") for _, span, marks in changed if "link" in span.marks):
            _replace_link(ctx, match, [Span(span.text, marks) for _, span, marks in formatted])
            continue
        for at, span, marks in changed:
            if other := _format_by_another(ctx, span):
                raise format_already_pending(other.author)
            ctx.steps.append(SetMarks(block, at, (_with_marks(ctx, span, marks),)))


def format_new_text(planned: list[CommandContext]) -> None:
    """Words that a batch adds to text that it also formats get that format, whichever command is first."""
    for ctx, other in product(planned, repeat=2):
        if ctx.formats_text and other.changes_text:
            other.steps = [ctx.formats_text(ctx, s) if isinstance(s, InsertText) else s for s in other.steps]


def _format_insertion(command: Format, ctx: CommandContext, step: InsertText) -> InsertText:
    block, at = step.block, step.at
    follows, whole = step.order == InsertOrder.ENDS_PRECEDING, command.find is None
    claims = ctx.text_claims.get(block, ())
    if not any(whole or start < at < end or (follows and at == end) for start, end in claims):
        return step
    editor = _MarkEditor(ctx.document.definitions.styles, block.attrs.get("styleId"))
    spans = (
        span if _format_by_another(ctx, span) else _with_marks(ctx, span, editor.apply(span.marks, command))
        for span in step.spans
    )
    return step._replace(spans=tuple(spans))


def _format_by_another(ctx: CommandContext, span: Span) -> Suggestion | None:
    """Word records one format change on a run, so only one author's changes can be combined in it."""
    pending = (each for each in span.suggestions if each.id in ctx.document.suggestion_ids)
    return next((s for s in pending if s.kind == "format" and (s.embedded or not ctx.is_own(s))), None)


def _with_marks(ctx: CommandContext, span: Span, marks: Marks) -> Span:
    if marks == span.marks:
        return span
    change = ctx.suggest("format", span.text).as_format_change(span.marks, marks)
    return span._replace(marks=marks).with_suggestions(change)


def _replace_link(ctx: CommandContext, match: Match, new: list[Span]) -> None:
    """Word cannot track a change to a link, so its text is deleted and inserted again."""
    block, _, start, end = match
    for container in find_containers(block.spans):
        if container.field and container.start < end and start < container.end:
            start, end = min(start, container.start), max(end, container.end)
    if length_of(filter(is_visible, slice_spans(block.spans, start, end))) > length_of(new):
        raise unsupported("it is part of a longer link; target the link's whole text")
    ctx.formats_text = None
    ctx.claim_text(block, start, end)
    redliner = Redliner(ctx, block)
    redliner.mark_deleted(start, end, with_objects=False)
    redliner.insert_spans(end, new)


class _MarkEditor:
    """Adds and removes marks, taking account of the formatting that styles supply."""

    def __init__(self, styles: Styles, paragraph_style: str | None) -> None:
        self._styles = styles
        self._paragraph_style = paragraph_style

    def apply(self, marks: Marks, command: Format) -> Marks:
        for kind in command.remove_marks or ():
            marks = self._turn_off(marks, kind)
        for mark in command.add_marks or ():
            marks = self._add(marks, mark)
        return marks

    def _add(self, marks: Marks, mark: Mark) -> Marks:
        attrs = mark.attr_values
        decoration = attrs.pop("textDecorationLine", None)
        match mark.kind:
            case "textStyle":
                marks = _set_text_style(marks, attrs)
            case "highlight":
                colour = attrs.get("highlightColor") or attrs.get("color") or runs.HIGHLIGHTS["yellow"]
                marks = {**marks, "highlight": {"color": colour}}
            case "link":
                if any(marks.get("link", {}).get(name) != value for name, value in attrs.items()):
                    marks = {**marks, "link": attrs}
            case kind:
                marks = self._turn_on(marks, kind)
        if decoration == "none":
            return self._turn_off(self._turn_off(marks, "underline"), "strike")
        return self._turn_on(marks, _DECORATIONS[decoration]) if decoration else marks

    def _turn_on(self, marks: Marks, kind: str) -> Marks:
        if self._is_on(marks, kind):
            return marks
        return merge_attrs(marks, {kind: {}, _OPPOSITES.get(kind, ""): None})

    def _turn_off(self, marks: Marks, kind: str) -> Marks:
        if not self._is_on(marks, kind):
            return marks
        if self._comes_from_style(marks, kind):
            return runs.turn_off_mark(marks, kind)
        marks = merge_attrs(marks, {kind: None})
        return runs.remove_character_style(marks) if kind == "link" and runs.character_style(marks) else marks

    def _is_on(self, marks: Marks, kind: str) -> bool:
        return kind in marks or (
            self._comes_from_style(marks, kind) and not runs.has_direct_property(marks, kind)
        )

    def _comes_from_style(self, marks: Marks, kind: str) -> bool:
        if kind not in runs.PROPERTY_OF_MARK:
            return False
        setting = self._styles.run_property(
            runs.PROPERTY_OF_MARK[kind], self._paragraph_style, runs.character_style(marks)
        )
        return setting == kind if kind in _OPPOSITES else bool(setting)


def _set_text_style(marks: Marks, attrs: dict[str, Any]) -> Marks:
    if "fontSize" in attrs:
        attrs["fontSize"] = f"{round(attrs['fontSize'] * 2) / 2:g}pt"
    style = {**marks.get("textStyle", {}), **attrs}
    drop_code = {"code": None} if "fontFamily" in attrs else {}
    return merge_attrs(marks, {"textStyle": style or None, **drop_code})
