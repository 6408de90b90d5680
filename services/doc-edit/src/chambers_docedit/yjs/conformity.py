"""Holds what a push has changed to the schema. What was there before is not judged again."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from chambers_core.errors import Invalid
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.steps import TOMBSTONE
from chambers_docedit.yjs.encoding import schema_error
from chambers_docedit.yjs.schema import MARKS, NODES, mark_name
from chambers_word.markup.elements import ILLEGAL_XML_CHARS
from chambers_word.tree import DEFINITIONS, AtomRole, Attrs, Node, Span, Suggestion, diff_attrs

DEEPEST = 60

_FLOW = {"paragraph", "table", "contentControl", "wordBlock"}
_HELD = {
    "table": {"tableRow", "contentControl", "wordBlock"},
    "tableRow": {"tableCell", "contentControl", "wordBlock"},
}
_LENGTHS = ("indentLeft", "indentRight", "indentFirstLine", "spaceBefore", "spaceAfter", "lineSpacing")
_ROLES = set(AtomRole) - {AtomRole.FOREIGN}


def check(document: EditableDocument, earlier: Mapping[Node, Node]) -> list[Node]:
    """`earlier` has each node that was touched, as it was. Returns those and the new ones."""
    changed = []
    for node, was in earlier.items():
        if document.story_of(node).attrs["id"] == DEFINITIONS:
            raise schema_error("a change to the styles or lists")
        added = [inner for child in set(node.children) - set(was.children) for inner in child.walk()]
        for each in added:
            _check_place(document, each)
        for each, before in [(node, was), *((each, Node("", {})) for each in added)]:
            _check_attrs(each.type, diff_attrs(each.attrs, before.attrs))
            _check_suggestions(set(each.suggestions) - set(before.suggestions), of_node=True)
            for span in each.spans:
                _check_span(span)
        changed += [node, *added]
    return changed


def _check_place(document: EditableDocument, node: Node) -> None:
    around = list(document.ancestors(node))
    holder = next(each for each in around if each.type != "contentControl")
    allowed = _HELD.get(holder.type, _FLOW)
    if holder.type == "doc":
        # Undoing the deletion of a note puts it back.
        allowed = allowed | {"note", "textBox"}
    if len(around) > DEEPEST:
        raise Invalid(f"The schema lets blocks nest only {DEEPEST} deep; move the inner ones out.")
    if node.type not in (*allowed, TOMBSTONE) or around[0].type == "wordBlock":
        raise schema_error("a node where it cannot stand")


def _check_span(span: Span) -> None:
    if span.atom and not (
        span.atom.role in _ROLES and all(map(_is_text, (span.atom.xml, *span.atom.attached)))
    ):
        raise schema_error("an inline node that is not one of Word's")
    _check_marks(span.marks)
    _check_suggestions(span.suggestions, of_node=False)


def _check_marks(marks: Attrs) -> None:
    for key, attrs in marks.items():
        declared = MARKS.get(mark_name(key).partition(":")[0])
        if not declared or not all(name in declared.attrs and _is_text(attrs[name]) for name in attrs):
            raise schema_error("a mark with an unknown or malformed attribute")


def _check_suggestions(suggestions: Iterable[Suggestion], *, of_node: bool) -> None:
    for each in suggestions:
        texts = (each.id, each.author, each.date, each.source, each.revision_id, each.text, each.comment)
        if each.kind not in ("insert", "delete", "format") or not each.id or not all(map(_is_text, texts)):
            raise schema_error("a malformed suggestion")
        for change in (each.added, each.removed):
            _check_attrs("paragraph", change) if of_node else _check_marks(change)


def _check_attrs(node_type: str, attrs: Attrs) -> None:
    for name, value in attrs.items():
        if (
            node_type not in NODES
            or name not in NODES[node_type].attrs
            or not _FITS.get(name, _is_text)(value)
        ):
            raise schema_error("a node with an unknown or malformed attribute")


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and not ILLEGAL_XML_CHARS.search(value)


def _between(least: float, most: float) -> Callable[[Any], bool]:
    return lambda value: type(value) in (int, float) and least <= value <= most


_FITS: dict[str, Callable[[Any], bool]] = {
    **dict.fromkeys(_LENGTHS, _between(-1e6, 1e6)),
    "kind": ("paragraph", "heading", "blockquote", "codeBlock").__contains__,
    "level": _between(1, 9),
    "listLevel": _between(0, 99),
    "listId": lambda value: _is_text(value) or _between(0, 2**31)(value),
    "textAlign": ("left", "center", "right", "justify").__contains__,
    TOMBSTONE: lambda value: value is True,
}
