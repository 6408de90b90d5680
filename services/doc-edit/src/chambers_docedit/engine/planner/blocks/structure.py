"""`set_block` and `list_op`. Both change only a paragraph's attributes."""

from typing import Any

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.steps import UpdateNode
from chambers_docedit.engine.planner.blocks.templates import Exemplars
from chambers_docedit.engine.planner.commands.formats import ListOp, SetBlock
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import format_already_pending, invalid, unsupported
from chambers_word.document.text import heading_level, kind_of, text_of
from chambers_word.formatting.definitions import NO_LIST, Definitions, new_list_id
from chambers_word.tree import Attrs, Node, SuggestionSource, find_suggestion, merge_attrs

_HANGING = 18.0


def set_block(draft: CommandContext, command: SetBlock) -> None:
    block = draft.block = draft.targets.block(command)
    definitions, changes = draft.document.definitions, command.given
    kind = command.kind or ("heading" if "level" in changes else None)
    level = changes.pop("level", heading_level(block) or 1) if kind == "heading" else None
    if "styleId" in changes:
        changes |= definitions.style_attrs(_known_style(definitions, changes["styleId"]))
    elif kind and (kind, level or 0) != (kind_of(block), heading_level(block)):
        changes |= _restyled(definitions, block.attrs, kind, _style_for(draft.document, block, kind, level))
        if level and heading_level(block):
            changes = {**changes, **_at_level(draft.document, block, level), **command.given}
    if kind:
        changes |= {"kind": None if kind == "paragraph" else kind, "level": level}
    _amend(draft, block, changes)


def list_op(draft: CommandContext, command: ListOp) -> None:
    first = draft.block = draft.targets.block(command)
    blocks = draft.targets.through(first, command.through_block_id)
    definitions = draft.document.definitions
    lists: dict[bool, int | str] = {}
    for block in blocks:
        place = draft.document.list_position(block)
        if len(blocks) > 1 and not place and not text_of(block):
            continue
        if command.op == "unwrap":
            _amend(draft, block, _unlisted(definitions, block.attrs) if place else {})
            continue
        bullet = bool(place and not place.bullet) if command.op == "convert" else command.op == "wrap_bullet"
        if (place and place.bullet == bullet) or (not place and command.op == "convert"):
            continue
        if bullet not in lists:
            unique = f"{draft.batch.revision_id}.{draft.document.id_of(block)}"
            around = _list_around(draft.document, block, place.level) if place and not bullet else None
            lists[bullet] = (
                around or _list_beside(draft, block, bullet=bullet) or new_list_id(unique, bullet=bullet)
            )
        changes = {"listId": lists[bullet], "listLevel": place.level if place else 0}
        _amend(draft, block, changes if place else {**changes, **_hung(definitions.indent(block.attrs))})
    if command.op == "convert" and not draft.steps:
        raise invalid("op", "there is no list here to convert; use wrap_bullet or wrap_ordered")


def _amend(draft: CommandContext, block: Node, wanted: Attrs) -> None:
    changes = {name: value for name, value in wanted.items() if block.attrs.get(name) != value}
    if not changes:
        return
    refuse_foreign(draft.document, block)
    draft.refuse_locked(block)
    draft.refuse_deleted(block)
    # Joined, it would take the next paragraph's format.
    draft.refuse_breaks(block if find_suggestion(block, "delete") else None)
    draft.claim_attrs(block, changes)
    if draft.batch.direct_structure:
        draft.suggestion_id = None
    reformat(draft, block, changes)


def refuse_foreign(document: EditableDocument, node: Node) -> None:
    if node.type not in ("paragraph", "table") or document.parent(node).type == "listItem":
        raise unsupported("the editor that made it keeps headings and lists in nodes of its own")


def reformat(draft: CommandContext, block: Node, changes: Attrs) -> None:
    """As part of the command's suggestion, or at once if it makes none."""
    for other in block.suggestions:
        if other.kind == "format" and other.source != SuggestionSource.WORD_KEPT:
            if not draft.is_own(other):
                raise format_already_pending(other.author)
            draft.refuse_own(
                block, None if changes.keys().isdisjoint({*other.added, *other.removed}) else other
            )
    suggestion = draft.suggest("format").as_format_change(block.attrs, merge_attrs(block.attrs, changes))
    draft.steps.append(UpdateNode(block, changes, (suggestion,) if draft.suggestion_id else ()))


def _known_style(definitions: Definitions, given: str) -> str:
    offered = definitions.paragraph_styles()
    style_id = given if given in offered else definitions.styles.id_of(given) or given.replace(" ", "")
    if style_id not in offered:
        raise invalid("attrs.styleId", f"the document's paragraph styles are {', '.join(offered[:60])}")
    return style_id


def _style_for(document: EditableDocument, block: Node, kind: str, level: int | None) -> str | None:
    """The style that the document already uses for this kind of block, or else Word's own."""
    definitions = document.definitions
    if kind != "paragraph":
        in_use: str | None = (
            Exemplars(document, block, exactly=True).of_kind(kind, level).attrs.get("styleId")
        )
        gives = definitions.style_attrs(in_use)
        if (gives["kind"], gives["level"]) == (kind, level):
            return in_use
    return definitions.style_for(kind, level)


def _restyled(definitions: Definitions, attrs: Attrs, kind: str, style_id: str | None) -> Attrs:
    """A clause that becomes a heading, or stops being one, keeps its number."""
    changes: dict[str, Any] = {"styleId": style_id}
    was, now = definitions.list_position(attrs), definitions.list_position(merge_attrs(attrs, changes))
    stays_heading = kind == attrs.get("kind")
    if was and was != now and not (stays_heading and now):
        changes |= {"listId": attrs.get("listId", was.num_id), "listLevel": was.level}
    return changes


def _at_level(document: EditableDocument, block: Node, level: int) -> Attrs:
    """A heading that changes level lines up with, and is numbered among, the others of that level."""
    peer = Exemplars(document, block, exactly=True).of_kind("heading", level)
    changes = {name: peer.attrs.get(name) for name in ("indentLeft", "indentFirstLine")}
    ours, theirs = document.list_position(block), document.list_position(peer)
    if ours and theirs and ours.family == theirs.family and "listLevel" in block.attrs:
        changes["listLevel"] = theirs.level
    return changes


def _list_beside(draft: CommandContext, block: Node, *, bullet: bool) -> int | str | None:
    """The list to join, so that paragraphs wrapped one by one count 1, 2, 3. Never a contract's clauses."""
    for side in (draft.document.before(block), draft.document.after(block)):
        neighbour = next((each for each in side if not find_suggestion(each, "delete")), None)
        if neighbour is None or neighbour.content is None:
            continue
        attrs = neighbour.attrs
        for earlier in draft.batch.earlier.get(neighbour, ()):
            attrs = merge_attrs(attrs, earlier.attr_claims.get(neighbour, {}))
        place = draft.document.definitions.list_position(attrs)
        alike = attrs.get("styleId") == block.attrs.get("styleId") and "kind" not in attrs
        if place and (place.bullet, place.level) == (bullet, 0) and alike and "listId" in attrs:
            list_id: int | str = attrs["listId"]
            return list_id
    return None


def _list_around(document: EditableDocument, block: Node, level: int) -> int | str | None:
    """Bullets under a clause that become numbers are its sub-clauses."""
    for node in document.before(block) if level else ():
        if (place := document.list_position(node)) is None:
            return None
        if place.level < level:
            list_id: int | str = node.attrs.get("listId", place.num_id)
            under = document.definitions.list_position({"listId": list_id, "listLevel": level})
            return list_id if under and not under.bullet else None
    return None


def _hung(indent: float) -> Attrs:
    """The list's own indents, unless the paragraph already stands further in."""
    if indent > _HANGING:
        return {"indentLeft": indent + _HANGING, "indentFirstLine": -_HANGING}
    return {"indentLeft": None, "indentFirstLine": None}


def _unlisted(definitions: Definitions, attrs: Attrs) -> Attrs:
    changes: dict[str, Any] = {"listId": None, "listLevel": None}
    if attrs.get("indentFirstLine", 0) < 0:
        changes |= {"indentLeft": None, "indentFirstLine": None}
    if any(style.name.startswith("list") for style in definitions.styles.chain(attrs.get("styleId"))[:1]):
        changes["styleId"] = None
    if definitions.list_position(merge_attrs(attrs, changes)):
        changes["listId"] = NO_LIST
    return changes
