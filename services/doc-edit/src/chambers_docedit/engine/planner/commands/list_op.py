"""The `list_op` command."""

from typing import Any, Literal

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.planner.blocks.operations import set_block_attrs
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import invalid
from chambers_docedit.engine.planner.schema import ShortText, TargetedCommand
from chambers_word.document.text import text_of
from chambers_word.formatting.definitions import NO_LIST, Definitions, new_list_id
from chambers_word.tree import Attrs, Node, find_suggestion, merge_attrs

_HANGING_INDENT = 18.0


class ListOp(TargetedCommand):
    """Put blocks in a list, take them out, or `convert` bullets to numbers and back."""

    type: Literal["list_op"]
    op: Literal["wrap_bullet", "wrap_ordered", "unwrap", "convert"]
    through_block_id: ShortText | None = None
    """The last block of a range."""


def plan_list_op(ctx: CommandContext, command: ListOp) -> None:
    first = ctx.block = ctx.targets.block(command)
    blocks = ctx.targets.block_range(first, command.through_block_id)
    document, definitions, convert = ctx.document, ctx.document.definitions, command.op == "convert"
    list_ids: dict[bool, int | str] = {}
    for block in blocks:
        position = document.list_position(block)
        if len(blocks) > 1 and not position and not text_of(block):
            continue
        if command.op == "unwrap":
            set_block_attrs(ctx, block, _unwrap_changes(definitions, block.attrs) if position else {})
            continue
        bullet = bool(position and not position.bullet) if convert else command.op == "wrap_bullet"
        if (position and position.bullet == bullet) or (not position and convert):
            continue
        if bullet not in list_ids:
            key = f"{ctx.batch.revision_id}.{document.id_of(block)}"
            parent = _parent_list(document, block, position.level) if position and not bullet else None
            list_ids[bullet] = (
                parent or _adjacent_list(ctx, block, bullet=bullet) or new_list_id(key, bullet=bullet)
            )
        indents = {} if position else _item_indents(definitions.indent(block.attrs))
        level = position.level if position else 0
        set_block_attrs(ctx, block, {"listId": list_ids[bullet], "listLevel": level, **indents})
    if convert and not ctx.steps:
        raise invalid("op", "there is no list here to convert; use wrap_bullet or wrap_ordered")


def _adjacent_list(ctx: CommandContext, block: Node, *, bullet: bool) -> int | str | None:
    """The list to join, so that paragraphs wrapped one by one count 1, 2, 3. Never a contract's clauses."""
    for side in (ctx.document.before(block), ctx.document.after(block)):
        neighbour = next((each for each in side if not find_suggestion(each, "delete")), None)
        if neighbour is None or neighbour.content is None:
            continue
        attrs = neighbour.attrs
        for earlier in ctx.batch.claimants.get(neighbour, ()):
            attrs = merge_attrs(attrs, earlier.attr_claims.get(neighbour, {}))
        position = ctx.document.definitions.list_position(attrs)
        same_style = attrs.get("styleId") == block.attrs.get("styleId") and "kind" not in attrs
        if position and (position.bullet, position.level) == (bullet, 0) and same_style and "listId" in attrs:
            list_id: int | str = attrs["listId"]
            return list_id
    return None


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
