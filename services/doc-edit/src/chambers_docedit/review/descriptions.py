"""Words for the changes that cannot be shown as struck and added text."""

from collections.abc import Iterator

from chambers_word.definitions import NO_LIST
from chambers_word.tree import Attrs, Node, Role, Source, Span, Suggestion

_NODES = {
    "paragraph": "paragraph", "table": "table", "tableRow": "table row", "tableCell": "table cell",
    "contentControl": "content control",
}  # fmt: skip
_DONE = {"insert": "inserted", "delete": "deleted", "format": "format changed"}
_SETTINGS = {
    "styleId": "style {}", "textAlign": "aligned {}", "indentLeft": "left indent {:g} pt",
    "indentRight": "right indent {:g} pt", "indentFirstLine": "first line {:g} pt",
    "lineSpacing": "line spacing {:g}", "spaceBefore": "{:g} pt before", "spaceAfter": "{:g} pt after",
}  # fmt: skip


def of_span(span: Span, suggestion: Suggestion) -> list[str]:
    if suggestion.source == Source.WORD_MOVE:
        return ["moved"]
    if span.anchor:
        return []
    if suggestion.kind == "format":
        return list(_marks(suggestion.added, suggestion.removed)) or ["formatting changed"]
    if span.atom and span.atom.role in (Role.OBJECT, Role.INLINE) and not span.words:
        what = span.atom.attached[0].partition("-")[0] if span.atom.attached else "picture or object"
        return [f"{'text box' if what == 'box' else what} {_DONE[suggestion.kind]}"]
    return []


def of_node(node: Node, suggestion: Suggestion) -> list[str]:
    if node.type == "wordBlock":
        return [] if "Range" in node.attrs.get("word", "")[:40] else ["style, list or page setup changed"]
    if suggestion.source == Source.WORD_MOVE:
        return ["moved"]
    details = list(_attrs(suggestion.added, suggestion.removed))
    return details or [f"{_NODES.get(node.type, 'block')} {_DONE[suggestion.kind]}"]


def _marks(added: Attrs, removed: Attrs) -> Iterator[str]:
    for name in sorted({*added, *removed} - {"word"}):
        before = removed.get(name, {})
        values = [
            str(value) for key, value in sorted(added.get(name, {}).items()) if before.get(key) != value
        ]
        if name == "textStyle":
            yield from values or ["font reset"]
        else:
            yield " ".join([name, *values]) if name in added else f"{name} removed"


def _attrs(added: Attrs, removed: Attrs) -> Iterator[str]:
    if "level" in added:
        yield f"heading {added['level']:g}"
    elif "kind" in added or "kind" in removed:
        yield str(added.get("kind", "plain paragraph"))
    if added.get("listId", NO_LIST) != NO_LIST:
        yield "bulleted" if str(added["listId"]).startswith("bullet") else "put in a list"
    elif "listId" in added or "listId" in removed:
        yield "taken out of its list"
    restyled_by_kind = "level" in added or "kind" in added
    for name, phrase in _SETTINGS.items():
        if name in added and not (name == "styleId" and restyled_by_kind):
            yield phrase.format(added[name])
