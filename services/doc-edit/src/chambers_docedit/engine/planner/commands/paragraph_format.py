"""The `set_block` and `list_op` commands, which change a paragraph's kind, format or list."""

from itertools import filterfalse
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictInt, model_validator

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.new_text import EMPHASIS
from chambers_docedit.engine.model.sections import is_caption, looks_like_title
from chambers_docedit.engine.planner.blocks.operations import set_block_attrs
from chambers_docedit.engine.planner.blocks.templates import TemplateFinder, dominant_marks
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import invalid
from chambers_docedit.engine.planner.schema import Indent, ShortText, Space, StrictModel, TargetedCommand
from chambers_word.document.text import heading_level, kind_of, text_of
from chambers_word.formatting.definitions import NO_LIST, Definitions, ListPosition, new_list_id
from chambers_word.tree import Attrs, Node, format_changes, merge_attrs

_HANGING_INDENT = 18.0
_INDENTS = frozenset({"indentLeft", "indentFirstLine"})
_WRAP_OPS = {
    "bullet": "wrap_bullet",
    "lowerLetter": "wrap_lettered",
    "upperLetter": "wrap_lettered",
    "none": None,
}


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
    def attr_values(self) -> dict[str, Any]:
        return self.attrs.model_dump(exclude_none=True) if self.attrs else {}

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        if not self.kind and not self.attr_values:
            raise invalid("kind", "give kind, attrs or both")
        if "level" in self.attr_values and self.kind not in (None, "heading"):
            raise invalid("attrs.level", "only a heading has a level")
        return self


def plan_set_block(ctx: CommandContext, command: SetBlock) -> None:
    block = ctx.block = ctx.targets.block(command)
    definitions, changes = ctx.document.definitions, command.attr_values
    kind = command.kind or ("heading" if "level" in changes else None)
    level = changes.pop("level", heading_level(block) or 1) if kind == "heading" else None
    if "styleId" in changes:
        changes |= definitions.style_attrs(_resolve_style(definitions, changes["styleId"]))
    elif kind and (kind, level or 0) != (kind_of(block), heading_level(block)):
        style_id = _style_for(ctx.document, block, kind, level)
        changes |= _style_changes(definitions, block.attrs, kind, style_id)
        if level and heading_level(block):
            changes = {**changes, **_level_changes(ctx.document, block, level), **command.attr_values}
    if kind:
        changes |= {"kind": None if kind == "paragraph" else kind, "level": level}
    set_block_attrs(ctx, block, changes)


def _resolve_style(definitions: Definitions, name: str) -> str:
    available = definitions.paragraph_styles()
    style_id = name if name in available else definitions.styles.id_of(name) or name.replace(" ", "")
    if style_id not in available:
        raise invalid("attrs.styleId", f"the document's paragraph styles are {', '.join(available[:60])}")
    return style_id


def _style_for(document: EditableDocument, block: Node, kind: str, level: int | None) -> str | None:
    """The style that the document already uses for this kind of block, or else Word's own."""
    definitions = document.definitions
    if kind != "paragraph":
        template = TemplateFinder(document, block, exactly=True).of_kind(kind, level)
        in_use: str | None = template.attrs.get("styleId")
        attrs = definitions.style_attrs(in_use)
        if (attrs["kind"], attrs["level"]) == (kind, level):
            return in_use
    return definitions.style_for(kind, level)


def _style_changes(definitions: Definitions, attrs: Attrs, kind: str, style_id: str | None) -> Attrs:
    """A clause that becomes a heading, or stops being one, keeps its number."""
    changes: dict[str, Any] = {"styleId": style_id}
    old, new = definitions.list_position(attrs), definitions.list_position(merge_attrs(attrs, changes))
    stays_heading = kind == attrs.get("kind")
    if old and old != new and not (stays_heading and new):
        changes |= {"listId": attrs.get("listId", old.num_id), "listLevel": old.level}
    return changes


def _level_changes(document: EditableDocument, block: Node, level: int) -> Attrs:
    """A heading that changes level gets the indents and numbering of the other headings at that level."""
    peer = TemplateFinder(document, block, exactly=True).of_kind("heading", level)
    changes = {name: peer.attrs.get(name) for name in ("indentLeft", "indentFirstLine")}
    ours, theirs = document.list_position(block), document.list_position(peer)
    if ours and theirs and ours.family == theirs.family and "listLevel" in block.attrs:
        changes["listLevel"] = theirs.level
    return changes


class ListOp(TargetedCommand):
    """Put blocks in a list, take them out, or `convert` bullets to numbers and back."""

    type: Literal["list_op"]
    op: Literal["wrap_bullet", "wrap_ordered", "wrap_lettered", "unwrap", "convert"]
    through_block_id: ShortText | None = None
    """The last block of a range."""


def plan_list_op(ctx: CommandContext, command: ListOp) -> None:
    first = ctx.block = ctx.targets.block(command)
    blocks = ctx.targets.block_range(first, command.through_block_id)
    document, definitions, convert = ctx.document, ctx.document.definitions, command.op == "convert"
    lettered = command.op == "wrap_lettered"
    list_ids: dict[bool, int | str] = {}
    ctx.default_attrs = _INDENTS
    for block in blocks:
        position = document.list_position(block)
        if len(blocks) > 1 and (ctx.batch.will_delete(block) or not (position or text_of(block))):
            continue
        if command.op == "unwrap":
            _set_list_attrs(ctx, block, _unwrap_changes(definitions, block.attrs) if position else {})
            continue
        bullet = bool(position and not position.bullet) if convert else command.op == "wrap_bullet"
        if lettered and position:
            raise invalid("op", "wrap_lettered is for blocks that are not yet in a list")
        if (
            position
            and command.op == "wrap_ordered"
            and _wrap_op_of(definitions, position) == "wrap_lettered"
        ):
            ctx.notes = ["A lettered item keeps its letter. To number it, unwrap it first."]
        if (position and position.bullet == bullet) or (not position and convert):
            continue
        if bullet not in list_ids:
            key = f"{ctx.batch.revision_id}.{document.id_of(block)}"
            parent = _parent_list(document, block, position.level) if position and not bullet else None
            new_list = new_list_id(key, bullet=bullet, lettered=lettered)
            op = "wrap_bullet" if bullet else "wrap_lettered" if lettered else "wrap_ordered"
            list_ids[bullet] = parent or _adjacent_list(ctx, block, op) or new_list
        indents = {} if position else _item_indents(definitions.indent(block.attrs))
        level = position.level if position else 0
        _set_list_attrs(ctx, block, {"listId": list_ids[bullet], "listLevel": level, **indents})
    if convert and not ctx.steps:
        raise invalid("op", "there is no list here to convert; use wrap_bullet or wrap_ordered")


def _set_list_attrs(ctx: CommandContext, block: Node, attrs: Attrs) -> None:
    """Keeps the indents that the author has chosen with `set_block`, in this batch or an earlier one."""
    chosen = [each.attr_claims.get(block, {}) for each in ctx.batch.claimants.get(block, ())]
    chosen += [{**each.removed, **each.added} for each in format_changes(block) if ctx.is_own(each)]
    kept = {name for each in chosen if "listId" not in each for name in _INDENTS.intersection(each)}
    set_block_attrs(ctx, block, {name: value for name, value in attrs.items() if name not in kept})


def _adjacent_list(ctx: CommandContext, block: Node, op: str) -> int | str | None:
    """The list to join, so that paragraphs wrapped one by one count 1, 2, 3. Never a contract's clauses."""
    for side in (ctx.document.before(block), ctx.document.after(block)):
        printed = (each for each in side if each.content != () or ctx.document.list_position(each))
        neighbour = next(filterfalse(ctx.batch.will_delete, printed), None)
        if neighbour is None or neighbour.content is None:
            continue
        attrs = neighbour.attrs
        for earlier in ctx.batch.claimants.get(neighbour, ()):
            attrs = merge_attrs(attrs, earlier.attr_claims.get(neighbour, {}))
        position = ctx.document.definitions.list_position(attrs)
        same_style = attrs.get("styleId") == block.attrs.get("styleId") and "kind" not in attrs
        if not (position and same_style and "listId" in attrs) or position.level:
            continue
        list_id: int | str = attrs["listId"]
        is_clause = not (position.bullet or isinstance(list_id, str)) and _is_title_beside(neighbour, block)
        if _wrap_op_of(ctx.document.definitions, position) == op and not is_clause:
            return list_id
    return None


def _wrap_op_of(definitions: Definitions, position: ListPosition) -> str | None:
    """The op that names this kind of label."""
    number_format = definitions.numbering.definition(position.num_id, position.level).format
    return _WRAP_OPS.get(number_format, "wrap_ordered")


def _is_title_beside(item: Node, block: Node) -> bool:
    """Whether the item is a clause's title and the block is its text, though they share a style."""
    if is_caption(text_of(item)) and not (is_caption(text_of(block)) or looks_like_title(block)):
        return True
    return looks_like_title(item) and bool(EMPHASIS & (dominant_marks(item).keys() - dominant_marks(block)))


def _parent_list(document: EditableDocument, block: Node, level: int) -> int | str | None:
    """Bullets under a clause become its sub-clauses when they are converted to numbers."""
    for node in document.before(block) if level else ():
        if (position := document.list_position(node)) is None:
            return None
        if position.level < level:
            list_id: int | str = node.attrs.get("listId", position.num_id)
            nested = document.definitions.list_position({"listId": list_id, "listLevel": level})
            return list_id if nested and not nested.bullet else None
    return None


def _item_indents(indent: float) -> Attrs:
    """A new item uses the list's own indents, unless the paragraph is already indented further."""
    if indent > _HANGING_INDENT:
        return {"indentLeft": indent + _HANGING_INDENT, "indentFirstLine": -_HANGING_INDENT}
    return {"indentLeft": None, "indentFirstLine": None}


def _unwrap_changes(definitions: Definitions, attrs: Attrs) -> Attrs:
    changes: dict[str, Any] = {"listId": None, "listLevel": None}
    if attrs.get("indentFirstLine", 0) < 0:
        changes |= {"indentLeft": None, "indentFirstLine": None}
    if any(style.name.startswith("list") for style in definitions.styles.chain(attrs.get("styleId"))[:1]):
        changes["styleId"] = None
    if definitions.list_position(merge_attrs(attrs, changes)):
        changes["listId"] = NO_LIST
    return changes
