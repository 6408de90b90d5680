"""The commands that change how text and paragraphs look."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictInt, model_validator

from chambers_docedit.engine.planner.results import invalid
from chambers_docedit.engine.planner.schema import (
    FontSize,
    HighlightColour,
    Href,
    Indent,
    MultiMatchCommand,
    ShortText,
    Space,
    StrictModel,
    TargetedCommand,
    TextColour,
)

MarkKind = Literal[
    "bold",
    "italic",
    "underline",
    "strike",
    "subscript",
    "superscript",
    "code",
    "textStyle",
    "highlight",
    "link",
]
_ATTRS_OF_MARK = {
    "textStyle": {"fontFamily", "fontSize", "color", "textDecorationLine"},
    "underline": {"textDecorationLine"},
    "strike": {"textDecorationLine"},
    "highlight": {"highlightColor", "color"},
    "link": {"href", "target"},
}


class MarkAttrs(StrictModel):
    fontFamily: Annotated[ShortText, Field(max_length=31)] | None = None
    """For textStyle."""
    fontSize: FontSize | None = None
    """For textStyle, in points."""
    color: TextColour | None = None
    """For textStyle, as #RRGGBB."""
    textDecorationLine: Literal["underline", "line-through", "none"] | None = None
    """For textStyle."""
    highlightColor: HighlightColour | None = None
    """For highlight, as #RRGGBB. Yellow if absent."""
    href: Href | None = None
    """For link: starts with http://, https:// or mailto:."""
    target: Literal["_blank", "_self"] | None = None
    """For link."""


class Mark(StrictModel):
    kind: MarkKind
    attrs: MarkAttrs | None = None

    @property
    def given(self) -> dict[str, Any]:
        return self.attrs.model_dump(exclude_none=True) if self.attrs else {}

    @model_validator(mode="after")
    def _attrs_fit(self) -> Self:
        for name in self.given.keys() - _ATTRS_OF_MARK.get(self.kind, set()):
            home = next(kind for kind, names in _ATTRS_OF_MARK.items() if name in names)
            raise invalid("add_marks", f"{name} belongs to a {home} mark, not to {self.kind}")
        if self.kind == "link" and "href" not in self.given:
            raise invalid("add_marks", "a link needs attrs.href")
        if self.kind == "textStyle" and not self.given:
            raise invalid("add_marks", "a textStyle needs attrs, such as fontSize")
        return self


class Format(MultiMatchCommand):
    """Change these marks of the target and no others. Put all the changes to one text in one command."""

    type: Literal["format"]
    add_marks: Annotated[list[Mark], Field(max_length=20)] | None = None
    remove_marks: Annotated[list[MarkKind], Field(max_length=20)] | None = None

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        added = {mark.kind for mark in self.add_marks or ()}
        if not added and not self.remove_marks:
            raise invalid("add_marks", "give add_marks, remove_marks or both")
        if {"subscript", "superscript"} <= added:
            raise invalid("add_marks", "text cannot be both subscript and superscript")
        for kind in added.intersection(self.remove_marks or ()) - {"textStyle", "highlight", "link"}:
            raise invalid("remove_marks", f"{kind} is both added and removed")
        return self


class BlockAttrs(StrictModel):
    level: Annotated[StrictInt, Field(ge=1, le=6)] | None = None
    """Of a heading. Changing it promotes or demotes a clause that the map calls a heading, which takes the
    number and indents of that level."""
    textAlign: Literal["left", "center", "right", "justify"] | None = None
    indentLeft: Indent | None = None
    """In points, as are all lengths."""
    indentRight: Indent | None = None
    indentFirstLine: Indent | None = None
    """Below zero for a hanging indent."""
    lineSpacing: Annotated[float, Field(ge=0.06, le=132, strict=True)] | None = None
    """A multiple, such as 1.5."""
    spaceBefore: Space | None = None
    spaceAfter: Space | None = None
    styleId: ShortText | None = None
    """One of the document's paragraph styles."""


class SetBlock(TargetedCommand):
    """Change a block's kind or paragraph format."""

    type: Literal["set_block"]
    kind: Literal["paragraph", "heading", "blockquote", "codeBlock"] | None = None
    attrs: BlockAttrs | None = None

    @property
    def given(self) -> dict[str, Any]:
        return self.attrs.model_dump(exclude_none=True) if self.attrs else {}

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if not self.kind and not self.given:
            raise invalid("kind", "give kind, attrs or both")
        if "level" in self.given and self.kind not in (None, "heading"):
            raise invalid("attrs.level", "only a heading has a level")
        return self


class ListOp(TargetedCommand):
    """Put blocks in a list, take them out, or `convert` bullets to numbers and back."""

    type: Literal["list_op"]
    op: Literal["wrap_bullet", "wrap_ordered", "unwrap", "convert"]
    through_block_id: ShortText | None = None
    """The last block of a range."""
