"""The edit language. These models validate it, and their docstrings teach it to a model."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, StrictInt, model_validator

from chambers_docedit.planner.results import invalid
from chambers_docedit.planner.values import (
    Explanation,
    FontSize,
    Href,
    Indent,
    Ink,
    Name,
    Pen,
    Space,
    Strict,
    Text,
    Words,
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
_Nth = Annotated[StrictInt, Field(ge=1)]
_ATTRS_OF_MARK = {
    "textStyle": {"fontFamily", "fontSize", "color", "textDecorationLine"},
    "underline": {"textDecorationLine"},
    "strike": {"textDecorationLine"},
    "highlight": {"highlightColor", "color"},
    "link": {"href", "target"},
}


class Command(Strict):
    explanation: Explanation
    """Why, in one sentence for the lawyer. It shows on the suggestion's card."""
    group: Name | None = None
    """Commands with the same group apply together or not at all, and are reviewed together."""


class Targeted(Command):
    block_id: Name | None = None
    """From the map. Without it, `find` searches the section or the whole document."""
    find: Words | None = None
    """Plain text within one block, as the map shows it, without the label. Without it, the target is the
    whole block. Case counts; the kind of space, quote or dash does not. Give numbers whole."""
    context_before: Text | None = None
    """Text that must stand directly before the match. It is not changed."""
    context_after: Text | None = None
    """Likewise, directly after."""
    occurrence: _Nth | None = None
    """Which match, from 1, when there are several."""
    expected_block_hash: Annotated[str, Field(pattern="^[0-9a-fA-F]{8,64}$")] | None = None
    """The block's hash from the map, so that nothing lands if the block has changed."""

    @property
    def needs_target(self) -> bool:
        return True

    @model_validator(mode="after")
    def _has_target(self) -> Self:
        if self.find is None:
            if self.block_id is None and self.needs_target:
                raise invalid("block_id", "give block_id, find, or both")
            for name in ("context_before", "context_after", "occurrence"):
                if getattr(self, name) not in (None, "", 1):
                    raise invalid(name, "it narrows `find`, so give `find` too or leave it out")
        return self


class Sweeping(Targeted):
    occurrence: _Nth | Literal["all"] | None = None  # type: ignore[assignment]
    """`"all"` takes every whole-word match, in headers and notes too, and reports in `left` what it did not
    take, such as plurals and other letter cases. Use it to rename a term."""
    excepted: Annotated[list[Words], Field(max_length=100)] | None = Field(None, alias="except")
    """With `"all"`: longer phrases, in any letter case, whose matches must stay."""

    @model_validator(mode="after")
    def _sweeps_soundly(self) -> Self:
        if self.excepted and self.occurrence != "all":
            raise invalid("except", 'it goes only with "occurrence": "all"')
        if self.occurrence == "all" and self.expected_block_hash and not self.block_id:
            raise invalid("expected_block_hash", 'it names one block, so with "all" it needs block_id')
        return self


class Edit(Sweeping):
    """Replace the target. Only the words that differ are marked, so a long `find` costs nothing. To answer
    the other side's insertion, edit its text."""

    type: Literal["edit"]
    replace: Text
    """Plain text, never Markdown: all that the target should say. \\n is a line break and \\t a tab."""


class Insert(Targeted):
    """Add `text` inside a block, or `markdown` as new blocks."""

    type: Literal["insert"]
    position: Literal["before", "after"]
    text: Text | None = None
    """Plain text, put beside the match or at the block's start or end. Include the spaces that it needs."""
    markdown: Words | None = None
    """New paragraphs, headings, lists or tables, in the style and list level of the target. They are numbered
    for you, so type no label. A clause inserted after a clause goes after its sub-clauses. A list that
    follows a paragraph in your Markdown becomes its sub-clauses."""
    like_block_id: Name | None = None
    """With `markdown`: take this block's style and list level in place of the target's."""

    @model_validator(mode="after")
    def _has_one_content(self) -> Self:
        if (self.text is None) == (self.markdown is None):
            raise invalid("text", "give either text or markdown")
        if self.like_block_id and self.markdown is None:
            raise invalid("like_block_id", "it goes only with markdown")
        return self


class Delete(Sweeping):
    """Delete the match, or else the whole block or table. Sub-clauses go only if `through_block_id` takes
    them in."""

    type: Literal["delete"]
    through_block_id: Name | None = None
    """Delete whole blocks, from block_id on to this one. Table rows that lie wholly within go too."""

    @model_validator(mode="after")
    def _is_text_or_blocks(self) -> Self:
        if self.through_block_id and self.find:
            raise invalid("through_block_id", "it deletes whole blocks, so give block_id and no find")
        return self


class MarkAttrs(Strict):
    fontFamily: Annotated[Name, Field(max_length=31)] | None = None
    """For textStyle."""
    fontSize: FontSize | None = None
    """For textStyle, in points."""
    color: Ink | None = None
    """For textStyle, as #RRGGBB."""
    textDecorationLine: Literal["underline", "line-through", "none"] | None = None
    """For textStyle."""
    highlightColor: Pen | None = None
    """For highlight, as #RRGGBB. Yellow if absent."""
    href: Href | None = None
    """For link: starts with http://, https:// or mailto:."""
    target: Literal["_blank", "_self"] | None = None
    """For link."""


class Mark(Strict):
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


class Format(Sweeping):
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


class Refine(Command):
    """Change what one of your own pending suggestions proposes, where it changes one stretch of text. It
    keeps its id."""

    type: Literal["refine"]
    suggestion_id: Name
    replace: Text
    """Plain text, in place of the text that the suggestion now proposes, without the words around it."""


class Withdraw(Command):
    """Take back one of your own pending suggestions or comments, with the rest of its group. Send any command
    that takes its place in a later batch."""

    type: Literal["withdraw"]
    suggestion_id: Name
    """Or a comment's id, or the suggestion on which you take back a `respond`."""


class BlockAttrs(Strict):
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
    styleId: Name | None = None
    """One of the document's paragraph styles."""


class SetBlock(Targeted):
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


class ListOp(Targeted):
    """Put blocks in a list, take them out, or `convert` bullets to numbers and back."""

    type: Literal["list_op"]
    op: Literal["wrap_bullet", "wrap_ordered", "unwrap", "convert"]
    through_block_id: Name | None = None
    """The last block of a range."""


class Move(Targeted):
    """Move the target block, with its sub-clauses, formatting and bookmarks, as one suggestion. It keeps its
    level. Its text cannot be changed until a lawyer has decided the move."""

    type: Literal["move"]
    to_block_id: Name
    """A clause moved after a clause goes after its sub-clauses."""
    position: Literal["before", "after"]


class Split(Targeted):
    """Break the block before the match. Both parts keep its format, so a clause becomes two clauses."""

    type: Literal["split"]

    @model_validator(mode="after")
    def _has_match(self) -> Self:
        if self.find is None:
            raise invalid("find", "give the words that are to open the second block")
        return self


class Join(Targeted):
    """Join the next block on to the target, with a space if they need one. The target's format stays."""

    type: Literal["join"]


class TableOp(Targeted):
    """Add a row beside the one that the target is in, in that row's format, or delete that row."""

    type: Literal["table_op"]
    op: Literal["insert_row_before", "insert_row_after", "delete_row"]
    cells: Annotated[list[Text], Field(max_length=63)] | None = None
    """Plain text for each cell of the new row. Without it, they are empty."""

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.cells and self.op == "delete_row":
            raise invalid("cells", "it goes only with a new row")
        return self


class Comment(Targeted):
    """Add a comment in the margin beside the target, or reply to one. It may be on text that another command
    changes. The result has its comment_id."""

    type: Literal["comment"]
    text: Annotated[Words, Field(max_length=10_000)]
    """Plain text."""
    audience: Literal["internal", "external"] = "internal"
    """`internal` unless you say otherwise, and then no export shows it. The other side will read an
    `external` one, so it must give away no advice or fallback."""
    reply_to: Name | None = None
    """A comment's id, in place of a target."""

    @property
    def needs_target(self) -> bool:
        return self.reply_to is None

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if self.reply_to and (self.block_id or self.find):
            raise invalid("reply_to", "a reply stands with its thread, so give no block_id or find")
        return self


class Respond(Command):
    """Recommend that the lawyer accept or reject someone else's suggestion, for the reason in `explanation`.
    It stays pending until they confirm. The other side never sees this. To counter, `edit` their text."""

    type: Literal["respond"]
    suggestion_id: Name
    decision: Literal["accept", "reject"]


AnyCommand = (
    Edit | Insert | Delete | Format | Refine | Withdraw | SetBlock | ListOp
    | Move | Split | Join | TableOp | Comment | Respond
)  # fmt: skip
COMMANDS: dict[str, type[AnyCommand]] = {
    get_args(model.model_fields["type"].annotation)[0]: model for model in get_args(AnyCommand)
}
